"""The examples of the archive, built as their heads say."""

import itertools
import math
import shutil

import numpy as np
import pytest

from user import MPIRUN, PYTHON, TOOLS, needs

STRICT = ["-Wall", "-Wextra", "-Werror", "-O1"]


def triples_of_the_mini_app(no=2, nv=3):
    """docs/triples-api.md, term by term."""

    def wavy(*shape):
        return np.sin(np.arange(1, math.prod(shape) + 1)).reshape(shape, order="F")

    ei, ea, t1 = np.array([-2, -1]), np.array([1, 2, 3]), wavy(nv, no)
    t2 = v = np.full((nv, nv, no, no), 0.5)
    x = np.einsum("xepq,yzer->xyzpqr", t2, wavy(nv, nv, nv, no))
    x -= np.einsum("xypl,qrlz->xyzpqr", t2, wavy(no, no, no, nv))
    w = sum(x.transpose(*p, *(3 + i for i in p)) for p in itertools.permutations(range(3)))
    z = w + sum(np.einsum(f"{s}->abcijk", t1, v) for s in ("ai,bcjk", "bj,acik", "ck,abij"))
    weights = {"ijk": 4, "jki": 1, "kij": 1, "ikj": -2, "jik": -2, "kji": -2}
    r = sum(weight * np.einsum(f"abc{order}->abcijk", z) for order, weight in weights.items())
    gaps = sum(np.ix_(-ea, -ea, -ea, ei, ei, ei))
    tuples = itertools.combinations_with_replacement(range(nv), 3)
    return sum((len(set(t)) - 1) * (w * r / gaps)[t].sum() for t in tuples)


def assert_right(outcome):
    distances = np.subtract.outer(range(0, 8, 2), range(0, 8, 2))
    matrix = np.arange(1, 17).reshape(2, 8, order="F")
    assert {name: float(value) for name, value in map(str.split, outcome.stdout.splitlines())} == {
        "charge": pytest.approx(4 * math.pi**1.5, abs=1e-9),
        "overlap": pytest.approx(
            (math.pi / 2) ** 1.5 * np.exp(-(distances**2) / 2).sum(), abs=1e-9
        ),
        "product": (matrix @ matrix.T).sum(),
        "triples": pytest.approx(triples_of_the_mini_app(), abs=1e-9),
    }


@needs("cc", "c++", "pkg-config")
@pytest.mark.parametrize(
    ("compiler", "source"),
    [(["mpicc", "-std=c99"], "mini_app.c"), (["mpicxx", "-std=c++20"], "mini_app.cc")],
    ids=["c", "c++"],
)
def test_mpi_with_pkg_config(user, compiler, source):
    flags = [*STRICT, "-Wno-missing-field-initializers", "-DOMPI_SKIP_MPICXX"]
    libraries = [*user.pkg_config("--cflags", "--libs", "rankmux"), "-lm"]
    user.run(TOOLS / "bin" / compiler[0], compiler[1], *flags, user.examples / source, *libraries)
    assert_right(user.run(user.rankmux, "run", "--", *MPIRUN, 1, "./a.out"))
    assert_right(user.run(*MPIRUN, 5, user.rankmux, "run", "--", "./a.out"))


@needs("gfortran", "pkg-config")
def test_fortran_with_pkg_config(user):
    sources = [*user.pkg_config("--variable=fortran_module", "rankmux")]
    sources.append(user.examples / "mini_app.f90")
    user.run("gfortran", "-std=f2018", *STRICT, *sources, *user.pkg_config("--libs", "rankmux"))
    assert "rankmux: no daemon answers" in user.run("./a.out", status=1).stderr
    assert_right(user.run(user.rankmux, "run", "--", "./a.out"))


@needs("cmake", "make", "cc", "c++", "gfortran")
def test_all_with_cmake(user):
    path = f"{user.prefix}/bin:{user.environment['PATH']}"
    user.run("cmake", "-S", user.examples, "-B", "build", f"-DMPI_HOME={TOOLS}", PATH=path)
    user.run("cmake", "--build", "build", "-j2")
    launcher = [user.rankmux, "run", "--"]
    for program in ("mini_app_c", "mini_app_cxx"):
        assert_right(user.run(*launcher, *MPIRUN, 2, "build/" + program))
    assert_right(user.run(*launcher, "build/mini_app_fortran"))
    water = user.run(*launcher, *MPIRUN, 2, "build/triples_mpi", 5, 19, "real", "data/h2o_ccpvdz")
    assert water.stdout.startswith("Energy: -0.0030587074")


@needs("cmake", "make", "c++", "pkg-config")
def test_the_grpc_library_links_in_both_ways(user):
    (user.home / "ping.cc").write_text(
        "#include <rankmux/grpc.h>\nint main() { rankmux::ConnectGrpc().Ping(); }"
    )
    (user.home / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(ping CXX)
        find_package(rankmux REQUIRED)
        add_executable(ping ping.cc)
        target_link_libraries(ping rankmux::grpc)""")
    user.run("cmake", ".", "-DCMAKE_CXX_STANDARD=20", CMAKE_PREFIX_PATH=user.prefix)
    user.run("make")
    user.run("c++", "-std=c++20", "ping.cc", *user.pkg_config("--cflags", "--libs", "rankmux-grpc"))
    with user.daemon() as status:
        user.run("./ping")
        user.run("./a.out")
        assert status()["usage"]["ping"]["calls"] == 2


def test_python(user):
    outcome = user.run(PYTHON, user.examples / "mini_app.py")
    assert_right(outcome)
    assert outcome.stderr == ""


@pytest.mark.parametrize("launcher", [[], [*MPIRUN, 3]], ids=["alone", "mpirun"])
def test_pyscf(user, launcher):
    output = user.run(*launcher, PYTHON, user.examples / "pyscf_water.py").stdout
    assert float(output.split()[-1]) == pytest.approx(-76.2410, abs=1e-4)
    assert "CCSD(T) correction = -0.0030" in output


def test_the_atomisation_energy_of_water(user):
    outcome = user.run(PYTHON, user.examples / "pyscf_atomisation.py")
    assert (outcome.stdout, outcome.stderr) == ("Atomisation energy: 208.67 kcal/mol\n", "")


def test_a_stock_grpc_client_multiplies(user):
    generate = [PYTHON, "-m", "grpc_tools.protoc", "--python_out=.", "--grpc_python_out=."]
    user.run(*generate, "-I", user.prefix / "share/rankmux/proto", "rankmux.proto")
    shutil.copy(user.examples / "grpc_multiply.py", user.home)
    with user.daemon() as status:
        output = user.run(TOOLS / "bin/python", "grpc_multiply.py", status()["grpc_address"]).stdout
    assert output == "6.0 8.0 8.0 10.0\n"


def test_grpcurl_lists_and_calls_the_service(user):
    with user.daemon() as status:
        grpcurl = [TOOLS / "bin/grpcurl", "-plaintext", status()["grpc_address"]]
        assert "rankmux.v1.Rankmux" in user.run(*grpcurl, "list").stdout.split()
        answer = user.run(*grpcurl, "rankmux.v1.Rankmux/Status").stdout
        assert f'"pid": {status()["pid"]}' in answer
