"""The Fortran module on recorded cases. fortran_rank.f90 reads them from its input."""

import struct

import numpy as np
import pytest

import cases
from cases import WATER, assert_as_recorded
from user import CHECKOUT, needs, run

pytestmark = needs("gfortran")


@pytest.fixture(scope="module")
def program(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fortran")
    sources = prefix / "include/rankmux/rankmux.f90", CHECKOUT / "tests/package/fortran_rank.f90"
    flags = ["-std=f2018", "-Wall", "-Werror", "-Wno-uninitialized", "-fcheck=all"]
    link = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lrankmux"]
    run("gfortran", *flags, *sources, *link, cwd=folder)
    return folder / "a.out"


@pytest.fixture
def compute(user, program):
    """Each array is given as its length and its doubles, so Fortran sees its indices reversed."""

    def compute(kind, *arrays):
        flat = [
            np.ravel(array).astype(complex if np.iscomplexobj(array) else float) for array in arrays
        ]
        data = b"".join(struct.pack("q", a.nbytes // 8) + a.tobytes() for a in flat)
        (user.home / "in").write_bytes(data)
        user.run(user.rankmux, "run", "--", program, kind)
        return np.fromfile(user.home / "out")

    return compute


@pytest.mark.parametrize("name", ["uks_md", "tiny_cell_triclinic", "distributed_2d.r0"])
def test_grid_work_takes_the_numbers_of_cp2k(compute, name):
    arrays = cases.capture(name)
    integrate = max(cases.calls_of(arrays, "integrate"), key=lambda c: c + ".virial" in arrays)
    bases = cases.calls_of(arrays, "basis")
    given = [arrays["orthorhombic"], len(bases)]
    for basis in bases:
        fields = ("lmin", "lmax", "npgf", "nsgf_set", "first_sgf")
        given.append(np.column_stack([arrays[f"{basis}.{field}"] for field in fields]))
        given += [arrays[basis + ".sphi"].shape[1], arrays[basis + ".sphi"], arrays[basis + ".zet"]]
    fields = ("npts_global", "npts_local", "shift_local", "border_width", "dh", "dh_inv")
    given.append(np.hstack([arrays[field].reshape(len(arrays["dh"]), -1) for field in fields]))
    fields = (*cases.INDICES, "border_mask", "block_num", "radius", "rab")
    given.append(np.column_stack([arrays[field + "_list"] for field in fields]))
    given += [arrays["atom_positions"], arrays["atom_kinds"], arrays["block_offsets"] + 1]
    given += [arrays["collocate.0.func"], arrays["collocate.0.pab"]]
    given += [*cases.grids_of(arrays, integrate), arrays[integrate + ".pab"]]

    computed = compute("grid", *given)
    recorded = cases.grids_of(arrays, "collocate.0")
    recorded += [arrays[f"{integrate}.{field}"] for field in ("hab", "forces", "virial")]
    for array in recorded:
        assert_as_recorded(computed[: array.size], array.ravel())
        computed = computed[array.size :]


def test_block_products_count_from_one(compute):
    arrays = cases.capture("rpa_h2o4_cut")
    tasks = arrays["tasks"] + [0, 0, 0, 1, 1, 1]
    computed = compute("multiply", *map(arrays.get, ("alpha", "a", "b", "c_before")), tasks)
    assert_as_recorded(computed, arrays["c_after"])


def test_sparse_products_count_from_one(compute):
    """A is [[1, 2, 3], [2, 4, 0], [3, 0, 0]]. The second product adds to its last two rows."""
    computed = compute("sparse", [3, 0, 1, 2, 2, 4], [1, 10, 100]).tolist()
    assert computed[:8] == [1, 1, 2, 1, 642, 84, 6, 16]
    assert computed[8:] == [642, 126, 9, 3], "the third product is refused, and changes nothing"


def test_complex_triples_in_two_parts(compute):
    tensors = cases.with_phases(cases.water())
    names = ("ei", "ea", "Tph", "Tpphh", "Vpphh", "Vhhhp", "Vppph")
    first, second = compute("triples", *(tensors[name].T for name in names)).reshape(2, 3)
    assert first[0] + second[0] == pytest.approx(WATER["energy"], abs=1e-11)
    assert (first[1], second[1], first[2] + second[2]) == (1, 1 + first[2], WATER["n_tuples"])


def test_an_open_shell_block_by_block(compute):
    blocks = cases.open_shell((3, 2), (4, 5))
    given = [blocks[name][spin].T for name in ("ei", "ea", "Tph", "Fph") for spin in "ab"]
    for name in ("Tpphh", "Vpphh", "Vhhhp", "Vppph"):
        given += [blocks[name][s].T for s in ("aa", "bb", "ab", "ba") if s in blocks[name]]
    energy = cases.open_shell_energy(blocks)
    assert compute("open", *given) == pytest.approx([energy], rel=1e-12)


def test_errors_name_their_cause(user, program):
    outcome = user.run(user.rankmux, "run", "--", program, "errors", status=1)
    assert outcome.stdout.splitlines() == [
        "3 Tph has shape (2, 3), and must have (3, 3)",
        "3 Tph must be real",
        "3 first must be 1 or more",
        "3 the task list has not been created",
        "3 atom_positions has shape (1, 3), and must have (3, 1)",
        "3 kinds(1) lacks sets, sphi or zet",
        "0",
    ]
    assert "ERROR STOP rankmux: " in outcome.stderr
