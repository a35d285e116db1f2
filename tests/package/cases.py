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


def open_shell(no, nv, kind=float):
    """Seeded blocks for Client.tensors, with no more symmetry than it needs."""
    random = np.random.default_rng(7)
    sizes = {"ha": no[0], "hb": no[1], "pa": nv[0], "pb": nv[1]}

    def block(name, spins):
        shape = [sizes[index + spins[n % len(spins)]] for n, index in enumerate(name[1:])]
        values = random.normal(size=shape) + (
            1j * random.normal(size=shape) if kind is complex else 0
        )
        if name.endswith("pphh") and spins[0] == spins[1]:
            values = values + values.transpose(1, 0, 3, 2)
            values = values - (name == "Tpphh") * values.transpose(1, 0, 2, 3)
        return values

    three = ["aa", "ab", "bb"]
    spins = {"Tph": "ab", "Fph": "ab", "Tpphh": three, "Vpphh": three}
    spins |= {"Vhhhp": [*three, "ba"], "Vppph": [*three, "ba"]}
    return {
        "ei": {s: -1 - random.random(sizes["h" + s]) for s in "ab"},
        "ea": {s: 1 + random.random(sizes["p" + s]) for s in "ab"},
    } | {name: {s: block(name, s) for s in each} for name, each in spins.items()}


def open_shell_energy(blocks):
    """The textbook's (T) in spin orbitals."""
    ei, ea = (np.concatenate([blocks[name]["a"], blocks[name]["b"]]) for name in ("ei", "ea"))
    no, nv = len(blocks["ei"]["a"]), len(blocks["ea"]["a"])
    ranges = {"ha": slice(no), "hb": slice(no, None), "pa": slice(nv), "pb": slice(nv, None)}

    def whole(name):
        tensor = np.zeros([len(ea if index == "p" else ei) for index in name[1:]], complex)
        given = dict(blocks[name])
        if name.endswith("pphh"):
            given["ba"] = given["ab"].transpose(1, 0, 3, 2)
        for spins, block in given.items():
            place = tuple(ranges[index + spins[n % len(spins)]] for n, index in enumerate(name[1:]))
            tensor[place] = block / (2 if name == "Tpphh" and spins[0] == spins[1] else 1)
        return tensor - tensor.swapaxes(0, 1) if tensor.ndim == 4 else tensor

    def antisymmetrised(x):
        x = x - x.swapaxes(0, 1) - x.swapaxes(0, 2)
        return x - x.swapaxes(3, 4) - x.swapaxes(3, 5)

    t2 = whole("Tpphh")
    w = np.einsum("aejk,bcei->abcijk", t2, whole("Vppph"))
    w -= np.einsum("bcli,kjla->abcijk", t2, whole("Vhhhp").conj())
    y = np.einsum("ai,bcjk->abcijk", whole("Tph"), whole("Vpphh"))
    y += np.einsum("ai,bcjk->abcijk", whole("Fph"), t2)
    w, y = antisymmetrised(w), antisymmetrised(y)
    return (w.conj() * (w + y) / sum(np.ix_(-ea, -ea, -ea, ei, ei, ei))).sum().real / 36
