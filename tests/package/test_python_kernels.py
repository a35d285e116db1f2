"""The Python package on recorded cases, and on arrays as users have them."""

import ctypes
import gc
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cases
import rankmux
from cases import WATER, assert_as_recorded


def refused(message):
    return pytest.raises(rankmux.InvalidArgument, match=re.escape(message))


@pytest.mark.parametrize(
    "name", ["uks_md", "nmr", "tiny_cell_triclinic", "distributed_2d.r0", "empty_rank.r1"]
)
def test_grid_work_matches_cp2k(client, name):
    arrays = cases.capture(name)
    tasks = client.task_list(**cases.task_list_arguments(arrays))
    assert cases.calls_of(arrays, "collocate") and cases.calls_of(arrays, "integrate")
    for call in cases.calls_of(arrays, "collocate"):
        grids = tasks.collocate(arrays[call + ".pab"], func=arrays[call + ".func"][0])
        for grid, recorded in zip(grids, cases.grids_of(arrays, call), strict=True):
            assert_as_recorded(grid, recorded)
    for call in cases.calls_of(arrays, "integrate"):
        integrals = tasks.integrate(
            cases.grids_of(arrays, call),
            arrays.get(call + ".pab"),
            tau=arrays[call + ".compute_tau"][0],
            forces=call + ".forces" in arrays,
            virial=call + ".virial" in arrays,
            out=np.empty_like(arrays[call + ".hab"]),
        )
        for field, values in integrals._asdict().items():
            assert (values is None) == (f"{call}.{field}" not in arrays)
            if values is not None:
                assert_as_recorded(values, arrays[f"{call}.{field}"])


def test_the_bindings_have_the_types_of_the_header(client):
    assert client.has_kind("grid") and not client.has_kind("unheard of")
    assert rankmux.MULTIPLY_TASK == np.dtype(
        [(name, "i4") for name in "mnk"] + [("offset_" + name, "i8") for name in "abc"], align=True
    )
    with pytest.raises(ctypes.ArgumentError):
        rankmux._library.library.rankmux_array_grow(None, 1, 2.5)


def test_block_products_match_cp2k(client):
    arrays = cases.capture("rpa_h2o4_cut")
    a, b, c = client.pack(arrays["a"]), client.pack(arrays["b"]), client.array(0)
    c.grow(len(arrays["c_before"]))
    c.write(arrays["c_before"])
    batches = np.array_split(arrays["tasks"], 3)
    for request in [c.multiply_async(a, b, batch, alpha=arrays["alpha"][0]) for batch in batches]:
        request.wait()
    assert_as_recorded(c.read(), arrays["c_after"])


@pytest.mark.parametrize(
    "convert",
    [
        lambda tensors: tensors,
        lambda tensors: {name: np.ascontiguousarray(t) for name, t in tensors.items()},
        lambda tensors: {
            name: t.repeat(2, axis=0)[::2].astype(">f8") for name, t in tensors.items()
        },
        lambda tensors: {name: t.tolist() for name, t in tensors.items()},
        cases.with_phases,
    ],
    ids=["fortran order", "c order", "strided and big-endian", "lists", "complex"],
)
def test_triples_match_pyscf(client, convert):
    with client.tensors(**convert(cases.water())) as tensors:
        result = tensors.triples()
    assert result.energy == pytest.approx(WATER["energy"], abs=1e-11)
    assert result.tuples == result.total_tuples == WATER["n_tuples"]


def test_parts_of_shared_tensors_add_up(client):
    water = cases.water()
    tensors = client.tensors(**water, Jhhhp=2 * water["Vhhhp"], Jppph=2 * water["Vppph"])
    shared = client.open_tensors(tensors.grant())
    with ThreadPoolExecutor() as threads:
        parts = list(threads.map(lambda part: shared.triples(part=part, parts=3), range(3)))
    assert sum(part.energy for part in parts) == pytest.approx(WATER["energy"], abs=1e-11)
    assert sum(part.energy_ct for part in parts) == pytest.approx(2 * WATER["energy"], abs=1e-11)


def test_results_lie_in_shared_memory_and_views_keep_it(client):
    view = client.pack([1, 2, 3]).read()[1:]
    gc.collect()
    others = [client.zeros(3) for _ in range(10)]
    assert view.tolist() == [2, 3]
    with open("/proc/self/maps") as maps:
        shared = [line.split()[0].split("-") for line in maps if "memfd:" in line]
    for array in (view, *others):
        assert any(int(low, 16) <= array.ctypes.data < int(high, 16) for low, high in shared)


def test_shared_memory_is_reused(client):
    assert len({client.empty((100, 1000)).ctypes.data for _ in range(50)}) == 1


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float16, np.float32, ">f8"])
def test_narrower_types_are_converted(client, dtype):
    assert client.pack(np.array([1, 9, 0, 9], dtype)[::2]).read().tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [complex, np.longdouble, object, "U3"])
def test_other_types_are_refused(client, dtype):
    with refused(f"values has dtype {np.dtype(dtype)}, which float64 cannot hold"):
        client.pack(np.ones(2, dtype))


def test_outputs_are_never_converted(client):
    array = client.array(2)
    for out, message in [
        (np.zeros(2, np.float32), "out has dtype float32"),
        (np.zeros(4)[::2], "out is not contiguous"),
        (np.frombuffer(bytes(16)), "out is read-only"),
        ([0.0, 0.0], "out is a list"),
    ]:
        with refused(message):
            array.read(out=out)


def test_bad_batches_are_refused_and_change_nothing(client):
    a, c = client.pack([2, 3]), client.array(1)
    task = {"m": 1, "n": 1, "k": 2, "offset_a": 0, "offset_b": 0, "offset_c": 0}
    for tasks, message in [
        (task | {"m": 2**32 + 1}, "tasks['m'] has 4294967297"),
        (task | {"k": 1.5}, "tasks['k'] has dtype float64"),
        (task | {"offset_d": 0}, "unknown field 'offset_d'"),
        ([(1, 1, 1)], "tasks has shape (1, 3), and must have (n, 6)"),
        (task | {"offset_b": [0, 1]}, "task 1"),
    ]:
        with refused(message):
            c.multiply(a, a, tasks)
    with refused("b must be on the device"):
        c.multiply(a, np.ones(2), task)
    c.multiply(a, a, [])
    c.multiply(a, a, task)
    assert c.read().tolist() == [13]


def test_bad_grid_calls_are_refused(client):
    arrays = cases.capture("uks_md")
    arguments = cases.task_list_arguments(arrays)
    with refused("atom_positions has shape"):
        client.task_list(**arguments | {"atom_positions": arrays["atom_positions"][:, :2]})
    with refused("level is"):
        client.task_list(**arguments | {"tasks": arguments["tasks"] | {"level": 99}})
    tasks = client.task_list(**arguments)
    grids = cases.grids_of(arrays, "integrate.0")
    with refused("grids[0] has shape"):
        tasks.integrate([grids[0].ravel(), *grids[1:]])
    with refused("pab is needed"):
        tasks.integrate(grids, forces=True)
    with refused("pab"):
        tasks.collocate(np.zeros(tasks.matrix_length - 1))
    tasks.close()
    with refused("this TaskList is closed"):
        tasks.integrate(grids)


def test_bad_tensors_are_refused(client):
    water = cases.water()
    with refused("Tph has shape (5, 19), and must have (19, n)"):
        client.tensors(**water | {"Tph": water["Tph"].T})
    with refused("Vppph"):
        client.tensors(**water | {"Vppph": water["Vppph"][..., :4]})
    with refused("'T2' is none of"):
        client.tensors(**water, T2=[])
    with pytest.raises(rankmux.ResourceExhausted):
        client.empty_tensors(1000, 10000)
