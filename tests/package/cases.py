"""The recorded cases of tests/data, as the Python package takes them."""

import json

import numpy as np
from safetensors.numpy import load_file

import rankmux
from user import CHECKOUT

DATA = CHECKOUT / "tests/data"
WATER = json.loads((DATA / "h2o_ccpvdz/case.json").read_text())
INDICES = ("level", "iatom", "jatom", "iset", "jset", "ipgf", "jpgf")


def capture(name):
    return load_file(DATA / f"{name}.safetensors")


def grids_of(arrays, call):
    return [arrays[f"{call}.grid.{level}"] for level in range(len(arrays["dh"]))]


def calls_of(arrays, kind):
    return sorted({".".join(name.split(".")[:2]) for name in arrays if name.startswith(kind)})


def kinds_of(arrays):
    return [
        rankmux.Basis(
            sets={field: arrays[f"{basis}.{field}"] for field in ("lmin", "lmax", "npgf")}
            | {"nsgf": arrays[basis + ".nsgf_set"], "first_sgf": arrays[basis + ".first_sgf"] - 1},
            sphi=arrays[basis + ".sphi"],
            zet=arrays[basis + ".zet"],
        )
        for basis in calls_of(arrays, "basis")
    ]


def task_list_arguments(arrays):
    fields = ("npts_global", "dh", "npts_local", "shift_local", "border_width", "dh_inv")
    return {
        "levels": [rankmux.Level(*level) for level in zip(*map(arrays.get, fields), strict=True)],
        "kinds": kinds_of(arrays),
        "atom_positions": arrays["atom_positions"],
        "atom_kinds": arrays["atom_kinds"] - 1,
        "block_offsets": arrays["block_offsets"],
        "tasks": {field: arrays[field + "_list"] - 1 for field in INDICES}
        | {field: arrays[field + "_list"] for field in ("border_mask", "radius", "rab")}
        | {"block": arrays["block_num_list"] - 1},
        "orthorhombic": arrays["orthorhombic"][0],
    }


def water():
    indices = {"ei": "h", "ea": "p"} | {name: name[1:] for name in WATER["files"] if name[0] != "e"}
    return {
        name: np.fromfile(DATA / f"h2o_ccpvdz/{name}.bin").reshape(
            [WATER["nv" if index == "p" else "no"] for index in indices[name]], order="F"
        )
        for name in indices
    }


def with_phases(tensors):
    """The same job in complex orbitals, which has the same energy."""
    random = np.random.default_rng(1)
    h, p = (np.exp(6j * random.random(len(tensors[name]))) for name in ("ei", "ea"))
    bra_h, bra_p = h.conj(), p.conj()
    factors = {
        "Tph": (bra_p, h),
        "Tpphh": (bra_p, bra_p, h, h),
        "Vpphh": (bra_p, bra_p, h, h),
        "Vhhhp": (bra_h, bra_h, h, p),
        "Vppph": (bra_p, bra_p, p, h),
    }
    return tensors | {
        name: tensors[name] * np.prod(np.meshgrid(*phases, indexing="ij"), axis=0)
        for name, phases in factors.items()
    }


def assert_as_recorded(computed, recorded):
    scale = max(1, abs(recorded).max(initial=0))
    np.testing.assert_allclose(computed, recorded, rtol=0, atol=1e-12 * scale, strict=True)
