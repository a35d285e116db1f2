"""Collocate and integrate, as docs/grid.md defines them."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Doubles, Records, as_input, as_integer, as_output, as_records
from ._errors import InvalidArgument
from ._library import CONSTANTS, STRUCTS, Struct, dtype_of
from ._request import Request
from ._session import Resident, Session

# Two of CP2K's 35 funcs, all of which are accepted.
DENSITY = CONSTANTS["FUNC_DENSITY"]
TAU = CONSTANTS["FUNC_TAU"]

TASK = dtype_of("task")
"""The product of a primitive on iatom, at A, and one on jatom, at A + rab."""

SET = dtype_of("set")
"""Functions that share their exponents: `nsgf` rows of `sphi`, from `first_sgf`."""

_LEVEL = dtype_of("level")


@dataclass(frozen=True)
class Level:
    """One grid. Vectors have x first, and the grid's array has the shape (nz, ny, nx)."""

    npts_global: ArrayLike
    dh: ArrayLike  # Its rows are the steps.
    npts_local: ArrayLike | None = None  # By default the whole grid.
    shift_local: ArrayLike = (0, 0, 0)
    border_width: ArrayLike = (0, 0, 0)
    dh_inv: ArrayLike | None = None  # By default it is computed.


@dataclass(frozen=True)
class Basis:
    """The basis of one kind of atom."""

    sets: Records  # Of SET.
    sphi: ArrayLike  # [nsgf, maxco]
    zet: ArrayLike  # [nset, maxpgf]


class Integrals(NamedTuple):
    hab: Doubles
    forces: Doubles | None  # [natoms, 3]. As in CP2K, the gradient of the energy.
    virial: Doubles | None  # [3, 3]


def _level_records(levels: Sequence[Level]) -> NDArray[np.void]:
    records = np.zeros(len(levels), _LEVEL)
    for i, (level, record) in enumerate(zip(levels, records, strict=True)):
        for field, value in vars(level).items():
            if value is not None:
                kind = _LEVEL[field]
                record[field] = as_input(f"levels[{i}].{field}", value, kind.base, kind.shape)
        if level.npts_local is None:
            record["npts_local"] = record["npts_global"]
        if level.dh_inv is None:
            try:
                record["dh_inv"] = np.linalg.inv(record["dh"])
            except np.linalg.LinAlgError:
                raise InvalidArgument(f"levels[{i}].dh is singular") from None
    return records


def _basis_struct(name: str, basis: Basis) -> Struct:
    sets = as_records(name + ".sets", basis.sets, SET)
    sphi = as_input(name + ".sphi", basis.sphi, np.float64, (None, None))
    zet = as_input(name + ".zet", basis.zet, np.float64, (len(sets), None))
    sizes = {"nset": len(sets), "nsgf": len(sphi), "maxco": sphi.shape[1], "maxpgf": zet.shape[1]}
    return STRUCTS["basis"](sets=sets, sphi=sphi, zet=zet, **sizes)


def _span(struct: str, array: Doubles | None) -> Struct:
    """`struct` is "input" or "output"."""
    return STRUCTS[struct]() if array is None else STRUCTS[struct](data=array, length=array.size)


def _spans(struct: str, arrays: Sequence[Doubles]) -> "ctypes.Array[Struct]":
    return (STRUCTS[struct] * len(arrays))(*(_span(struct, array) for array in arrays))


class TaskList(Resident):
    """A task list on the device, from `Client.task_list`."""

    grid_shapes: list[tuple[int, ...]]
    """(nz, ny, nx) for each level."""

    matrix_length: int
    """The least length of `pab` and `hab`."""

    def __init__(
        self,
        session: Session,
        levels: Sequence[Level],
        kinds: Sequence[Basis],
        atom_positions: ArrayLike,
        atom_kinds: ArrayLike,
        block_offsets: ArrayLike,
        tasks: Records,
        orthorhombic: bool,
    ) -> None:
        bases = [_basis_struct(f"kinds[{i}]", basis) for i, basis in enumerate(kinds)]
        positions = as_input("atom_positions", atom_positions, np.float64, (None, 3))
        arrays: dict[str, NDArray[Any]] = {
            "levels": _level_records(levels),
            "atom_positions": positions,
            "atom_kinds": as_input("atom_kinds", atom_kinds, np.int32, (len(positions),)),
            "block_offsets": as_input("block_offsets", block_offsets, np.int64, (None,)),
            "tasks": as_records("tasks", tasks, TASK),
        }
        desc = STRUCTS["task_list_desc"](
            orthorhombic=bool(orthorhombic),
            nlevels=len(levels),
            nkinds=len(bases),
            natoms=len(positions),
            nblocks=len(arrays["block_offsets"]),
            ntasks=len(arrays["tasks"]),
            kinds=(STRUCTS["basis"] * len(bases))(*bases),
            **arrays,
        )
        handle = session.make("task_list_create", ctypes.byref(desc))
        super().__init__(session, handle, "task_list_free")

        self._natoms = len(positions)
        self.grid_shapes = [tuple(n) for n in arrays["levels"]["npts_local"][:, ::-1].tolist()]
        nsgf = np.array([basis.nsgf for basis in bases], np.int64)[arrays["atom_kinds"]]
        block, iatom, jatom = (arrays["tasks"][field] for field in ("block", "iatom", "jatom"))
        ends = arrays["block_offsets"][block] + nsgf[iatom] * nsgf[jatom]
        self.matrix_length = int(ends.max(initial=0))

    def collocate(
        self, pab: ArrayLike, *, func: int = DENSITY, out: Sequence[Doubles] | None = None
    ) -> list[Doubles]:
        """Returns a grid for each level: those of `out`, or new ones in shared memory."""
        return self.collocate_async(pab, func=func, out=out).wait()

    def collocate_async(
        self, pab: ArrayLike, *, func: int = DENSITY, out: Sequence[Doubles] | None = None
    ) -> Request[list[Doubles]]:
        matrix = as_input("pab", pab, np.float64, (None,))
        if out is None:
            out = [self._session.empty(shape) for shape in self.grid_shapes]
        grids = [as_output(*level) for level in self._by_level("out", out)]
        desc = STRUCTS["collocate_desc"](
            list=self._handle,
            func=as_integer("func", func, np.int32),
            pab=_span("input", matrix),
            nlevels=len(grids),
            grids=_spans("output", grids),
        )
        return Request(self._session, "collocate_async", desc, matrix, lambda: grids)

    def integrate(
        self,
        grids: Sequence[ArrayLike],
        pab: ArrayLike | None = None,
        *,
        tau: bool = False,
        forces: bool = False,
        virial: bool = False,
        out: Doubles | None = None,
    ) -> Integrals:
        """Forces and virial need `pab`. `hab` is `out`, or else new and as long as `pab`."""
        request = self.integrate_async(grids, pab, tau=tau, forces=forces, virial=virial, out=out)
        return request.wait()

    def integrate_async(
        self,
        grids: Sequence[ArrayLike],
        pab: ArrayLike | None = None,
        *,
        tau: bool = False,
        forces: bool = False,
        virial: bool = False,
        out: Doubles | None = None,
    ) -> Request[Integrals]:
        if pab is None and (forces or virial):
            raise InvalidArgument("pab is needed for forces and virial")
        matrix = None if pab is None else as_input("pab", pab, np.float64, (None,))
        potential = [
            as_input(name, grid, np.float64, shape)
            for name, grid, shape in self._by_level("grids", grids)
        ]
        if out is None:
            out = self._session.empty([self.matrix_length if matrix is None else matrix.size])
        result = Integrals(
            as_output("out", out, (None,)),
            self._session.empty((self._natoms, 3)) if forces else None,
            self._session.empty((3, 3)) if virial else None,
        )
        desc = STRUCTS["integrate_desc"](
            list=self._handle,
            compute_tau=bool(tau),
            nlevels=len(potential),
            grids=_spans("input", potential),
            pab=_span("input", matrix),
            **{name: _span("output", array) for name, array in result._asdict().items()},
        )
        return Request(self._session, "integrate_async", desc, (potential, matrix), lambda: result)

    def _by_level(self, name: str, grids: Sequence[Any]) -> list[tuple[str, Any, tuple[int, ...]]]:
        if len(grids) != len(self.grid_shapes):
            raise InvalidArgument(
                f"{name} has {len(grids)} items, and must have one for each of the "
                f"{len(self.grid_shapes)} levels"
            )
        return [(f"{name}[{i}]", grids[i], shape) for i, shape in enumerate(self.grid_shapes)]
