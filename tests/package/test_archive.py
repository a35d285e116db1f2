"""The archive, and the other ways to the same installation."""

import importlib.metadata
import json
import os
import platform
import re
import shutil
import stat
from pathlib import Path

import pytest

import rankmux
from cases import WATER
from user import ARCHIVE, CHECKOUT, MPIRUN, PYTHON, TOOLCHAIN, TOOLS, needs, run


def main_job(start, rankmux_path, data):
    """What `./dev demo` runs."""
    captures = [data / path.name for path in CHECKOUT.glob("tests/data/*.safetensors")]
    start(rankmux_path, "replay", *captures)
    start(rankmux_path, "replay", data / "sparse/linear_scaling.safetensors")
    files = [f"--{name}={data}/h2o_ccpvdz/{file}" for name, file in WATER["files"].items()]
    output = start(rankmux_path, "triples", "--no=5", "--nv=19", "--nocheckpoint", *files).stdout
    return float(output.split()[-1])


def contents(prefix):
    return {
        path.relative_to(prefix): (path.read_bytes(), path.stat().st_mode & stat.S_IXUSR)
        for path in prefix.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def assert_same(installation, prefix):
    ours, theirs = contents(installation), contents(prefix)
    assert [path for path in ours | theirs if ours.get(path) != theirs.get(path)] == []


LIBRARIES = {
    "cublas": "libcublas.so.12",
    "cufft": "libcufft.so.11",
    "cusolver": "libcusolver.so.11",
}


def libraries_of(prefix):
    listed = run(prefix / "bin/rankmuxd", "--list-libraries", "--backend=cuda").stdout
    return {library["name"].lower(): library["path"] for library in json.loads(listed)}


@pytest.fixture(scope="module")
def full_prefix(prefix, tmp_path_factory):
    """The archive with NVIDIA's libraries, or the small one if they were left out."""
    if os.environ.get("RANKMUX_NVIDIA_LIBRARIES") == "no":
        return prefix
    folder = tmp_path_factory.mktemp("full")
    run(
        "tar",
        "-xf",
        str(ARCHIVE).replace(".tar", "-cuda.tar"),
        "-C",
        folder,
        "--strip-components=1",
    )
    return folder


def test_the_second_archive_adds_nvidias_libraries(prefix, full_prefix):
    if full_prefix == prefix:
        pytest.skip("RANKMUX_NVIDIA_LIBRARIES is no")
    assert libraries_of(full_prefix) == {
        name: f"{full_prefix}/lib/rankmux/{file}" for name, file in LIBRARIES.items()
    }
    assert contents(prefix).keys() < contents(full_prefix).keys()
    for name in LIBRARIES:
        run("grep", "-r", "NVIDIA", full_prefix / f"share/rankmux/licences/lib{name}")


def test_the_wheel_finds_the_libraries_of_its_extra(prefix, tmp_path):
    pins = re.findall(r"- lib(\w+)=(\S+)", (CHECKOUT / "deploy/package/nvidia.yml").read_text())
    assert {f"nvidia-{name}-cu12=={version}; extra == 'cuda'" for name, version in pins} == {
        each for each in importlib.metadata.requires("rankmux") if "'cuda'" in each
    }

    shutil.copytree(rankmux.PREFIX.parent, tmp_path / "rankmux")
    stand_ins = {name: tmp_path / f"nvidia/{name}/lib/{file}" for name, file in LIBRARIES.items()}
    for stand_in in stand_ins.values():
        stand_in.parent.mkdir(parents=True)
        shutil.copy(prefix / "lib/rankmux/libz.so.1", stand_in)
    assert libraries_of(tmp_path / "rankmux/_installation") == {
        name: str(path) for name, path in stand_ins.items()
    }


def test_it_is_under_60_mb():
    assert ARCHIVE.stat().st_size < 60e6


def test_the_main_job_runs_without_the_toolchain(user):
    assert user.run("ls", "-A", TOOLCHAIN, CHECKOUT).stdout.count("\n") == 3  # Their names.
    assert main_job(user.run, user.rankmux, user.data) == pytest.approx(WATER["energy"], abs=1e-11)


def test_the_main_job_needs_only_glibc_2_28_and_no_variable(prefix):
    glibc = TOOLCHAIN / f"{platform.machine()}-conda-linux-gnu/sysroot/lib64"
    assert (glibc / "libc-2.28.so").exists()
    sandbox = [TOOLS / "bin/bwrap", "--unshare-user", "--uid", "1000", "--clearenv"]
    sandbox += ["--bind", "/proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for outside, inside in ((glibc, "/lib64"), (prefix, "/a b"), (CHECKOUT / "tests", "/tests")):
        sandbox += ["--ro-bind", outside, inside]
    data = Path("/tests/data")
    energy = main_job(lambda *command: run(*sandbox, *command), "/a b/bin/rankmux", data)
    assert energy == pytest.approx(WATER["energy"], abs=1e-11)


@needs("objdump")
def test_no_binary_asks_for_a_later_glibc(prefix):
    binaries = [*prefix.glob("bin/*"), *prefix.glob("lib/**/*.so*")]
    assert prefix / "lib/rankmux/librankmux_cuda.so" in binaries
    headers = run("objdump", "-p", *binaries).stdout
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    assert str(TOOLCHAIN) not in headers
    assert re.search(r"SONAME +librankmux\.so\.1\n", headers)


def test_nothing_names_the_build_machine(prefix):
    paths = [os.fsencode(path) for path in (CHECKOUT, os.environ["RANKMUX_CACHE"])]
    files = contents(prefix)
    assert [name for name, (data, _) in files.items() if any(path in data for path in paths)] == []


def test_it_has_the_python_package(user):
    script = "import rankmux; print(rankmux.PREFIX, rankmux.connect().pack([7]).read())"
    output = user.run(TOOLS / "bin/python", "-Bc", script, PYTHONPATH=user.prefix / "lib/python")
    assert output.stdout == f"{user.prefix} [7.]\n"


@needs("hipcc")
def test_a_site_builds_the_hip_plug_in(user):
    site = shutil.copytree(user.prefix, user.home / "our site", symlinks=True)
    (site / "lib/rankmux/librankmux_hip.so").unlink(missing_ok=True)
    survey = [site / "bin/rankmuxd", "--list-devices", "--backend=hip"]
    build = site / "share/rankmux/hip/build.sh"
    assert str(build) in user.run(*survey, status=1).stderr
    assert "no target" in user.run(build, "MI250", status=2).stderr
    user.run(build, "gfx90a", timeout=1800)
    assert "HIP finds no GPU" in user.run(*survey, status=1).stderr


@needs("pkg-config", "cc", "ar")
@pytest.mark.parametrize("order", [1, -1], ids=["flags first", "archive first"])
def test_the_relinking_recipe_finds_the_originals(user, order):
    (user.home / "main.c").write_text("void grid_library_init(); int main() {grid_library_init();}")
    (user.home / "grid.c").write_text('int puts(); void grid_library_init() { puts("original"); }')
    user.run("cc", "-c", "grid.c")
    user.run("ar", "rc", "libcp2k.a", "grid.o")
    parts = [user.pkg_config("--libs", "rankmux-cp2k"), ["main.c", "libcp2k.a"]][::order]
    user.run("cc", "-Wl,--as-needed", *parts[0], *parts[1], "-o", "cp2k.psmp")
    outcome = user.run(user.rankmux, "run", "--cp2k", "--backend=cpu", "--", "./cp2k.psmp")
    assert outcome.stdout == "original\n"
    assert "a CP2K that tells no version" in outcome.stderr  # So the call went through the shim.


@pytest.mark.skipif("RANKMUX_TEST_DATA" not in os.environ, reason="there is no input for CP2K")
def test_it_serves_cp2k(user):
    shutil.copy(os.environ["RANKMUX_TEST_DATA"] + "/grid/empty_rank.inp", user.home)
    launcher = [user.rankmux, "run", "--cp2k", "--strict", "--backend=cpu", "--"]
    cp2k = [TOOLS / "bin/cp2k.psmp", "-i", "empty_rank.inp"]
    outcome = user.run(*launcher, *MPIRUN, 2, *cp2k, CP2K_DATA_DIR=TOOLS / "share/cp2k/data")
    assert re.search(r"served [1-9]\d* calls.*; 0 left to the CPU", outcome.stderr)


@needs("pkg-config")
def test_all_parts_have_one_version(user):
    version = rankmux.__version__
    assert ARCHIVE.name == f"rankmux-{version}-linux-{platform.machine()}.tar.xz"
    assert user.pkg_config("--modversion", "rankmux") == [version]
    for command in ("rankmux", "rankmuxd"):
        for folder in (user.prefix / "bin", os.path.dirname(PYTHON)):
            assert user.run(f"{folder}/{command}", "--version").stdout == f"{command} {version}\n"


def test_it_has_the_licences_and_the_site_files(prefix):
    share = prefix / "share/rankmux"
    assert (share / "deploy/slurm/one-node.sh").exists()
    assert "BSD" in (share / "LICENSE").read_text()
    for package, words in {
        "libgrpc": "Apache License",
        "libopenblas": "The OpenBLAS Project",
        "libstdcxx": "GCC RUNTIME LIBRARY EXCEPTION",
        f"cuda-cudart-static_linux-{platform.machine().removeprefix('x86_')}": "NVIDIA",
    }.items():
        run("grep", "-r", words, share / "licences" / package)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rankmux re", "replay"),
        ("rankmux bench t", "triples"),
        ("rankmux bench grid --ta", "--tau"),
        ("rankmux triples --checkpoint-p", "--checkpoint-path"),
        ("rankmux run --cp2k --backend c", "cpu cuda"),
        ("rankmux run -- cp2k --str", ""),
        ("rankmuxd --li", "--list-devices --list-libraries"),
    ],
)
def test_bash_completes(user, line, expected):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _rankmux "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    program, *words = line.split()
    completion = user.prefix / "share/bash-completion/completions" / program
    output = user.run(
        "bash", "-c", script, completion, user.prefix / "bin" / program, *words
    ).stdout
    assert sorted(output.split()) == expected.split()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The URL of the working tree, with what has not been committed yet."""
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", folder)
    git = ["git", f"--git-dir={folder}/.git", f"--work-tree={CHECKOUT}"]
    run(*git, "add", "--all", cwd=CHECKOUT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "test")
    return folder.as_uri()


def test_a_clone_installs_the_same(repository, full_prefix, tmp_path):
    run("git", "clone", repository, tmp_path / "clone")
    (tmp_path / "my prefix/bin").mkdir(parents=True)
    (tmp_path / "my prefix/bin/other").touch()
    try:
        run("clone/dev", "install", "my prefix", cwd=tmp_path)
    finally:
        run("clone/dev", "bazel", "clean", "--expunge", cwd=tmp_path)
    (tmp_path / "my prefix/bin/other").unlink()
    assert_same(tmp_path / "my prefix", full_prefix)


def test_install_refuses_what_is_no_folder():
    assert "one argument" in run(CHECKOUT / "dev", "install", status=2).stderr
    assert "cannot write" in run(CHECKOUT / "dev", "install", "/dev/null/x", status=2).stderr


def test_the_wheel_has_the_same(prefix):
    assert_same(rankmux.PREFIX, prefix)


def test_pip_installs_from_a_git_url(repository, user):
    flags = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    run(PYTHON, "-m", "pip", "install", *flags, "--target", user.home / "site", "git+" + repository)
    assert_same(user.home / "site/rankmux", rankmux.PREFIX.parent)
    script = "import rankmux; print(rankmux.PREFIX, rankmux.connect().pack([7]).read())"
    output = user.run(PYTHON, "-c", script, PYTHONPATH="site").stdout
    assert output == f"{user.home}/site/rankmux/_installation [7.]\n"
