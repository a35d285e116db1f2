"""(T) and (cT), as docs/triples-api.md defines them."""

import ctypes
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_integer, checked
from ._errors import InvalidArgument
from ._library import CONSTANTS, STRUCTS, Struct
from ._request import Request
from ._session import Resident, Session

# p is a virtual orbital, h an occupied one, and x a fitting function.
_INDICES = {"ei": "h", "ea": "p", "Lpp": "ppx", "Lph": "phx"} | {
    name: name[1:] for name in ("Tph", "Fph", "Tpphh", "Vpphh", "Vhhhp", "Vppph", "Jhhhp", "Jppph")
}

# The blocks of an open shell, by the spins of the two electrons.
_SPINS = {
    "a": "ALPHA",
    "aa": "ALPHA",
    "b": "BETA",
    "bb": "BETA",
    "ab": "ALPHA_BETA",
    "ba": "BETA_ALPHA",
}

_PIECE = 1 << 22  # The elements that are converted at a time.


@dataclass(frozen=True)
class Energies:
    """Sums over `tuples` tuples. They are partial unless that is `total_tuples`."""

    energy: float
    energy_ct: float  # Zero without the J tensors.
    first_tuple: int
    tuples: int
    total_tuples: int
    streamed: bool  # The tensors did not fit the device.


class Tensors(Resident):
    """The tensors of a triples job, from `Client.tensors`, `empty_tensors` or `open_tensors`."""

    def __init__(self, session: Session, handle: int, desc: Struct | None = None) -> None:
        super().__init__(session, handle, "tensors_free")
        self._desc = desc  # None once they are sealed.

    def write(self, name: str, values: ArrayLike, start: int = 0, spins: str = "a") -> None:
        """Copies a tensor, or its slice `[..., start:stop]`, which must leave no gap before it.

        The indices are those of docs/triples-api.md, such as Vppph[a, b, c, i], in any layout. For an
        open shell, `spins` names the block: "a" or "b", or for four indices "aa", "ab", "ba" or "bb".
        """
        if self._desc is None:
            raise InvalidArgument("these Tensors are sealed")
        if name not in _INDICES:
            raise InvalidArgument(f"{name!r} is none of {', '.join(_INDICES)}")
        if spins not in _SPINS:
            raise InvalidArgument(f"spins is {spins!r}, and must be one of {', '.join(_SPINS)}")
        width = 2 if self._desc.is_complex and name not in ("ei", "ea") else 1
        dtype = np.complex128 if width == 2 else np.float64
        desc = self._desc
        sizes = {"pa": desc.nv, "ha": desc.no, "pb": desc.nv_beta, "hb": desc.no_beta}
        leading = [sizes[i + s] for i, s in zip(_INDICES[name][:-1], itertools.cycle(spins))]
        tensor = checked(name, values, dtype, (*leading, None))

        offset = as_integer("start", start, np.uint32) * math.prod(leading) * width
        pieces = np.nditer(
            tensor,
            flags=["external_loop", "buffered", "zerosize_ok"],
            op_flags=[["readonly", "contig", "aligned"]],  # type: ignore[list-item]
            op_dtypes=[dtype],
            order="F",
            buffersize=_PIECE,
        )
        block = CONSTANTS[name.upper()], CONSTANTS[_SPINS[spins]]
        for piece in map(np.asarray, pieces):
            self._call("tensors_write_block", *block, offset, piece, piece.size * width)
            offset += piece.size * width

    def seal(self) -> None:
        """Checks that all are whole, and hands them to the device."""
        self._call("tensors_seal")
        self._desc = None

    def grant(self) -> int:
        """A number for `Client.open_tensors` of the daemon's other clients."""
        return self._session.make("tensors_grant", self._handle)

    def triples(
        self,
        *,
        part: int = 0,
        parts: int = 1,
        first_tuple: int = 0,
        max_tuples: int = 0,
        progress: Callable[[float], object] | None = None,
    ) -> Energies:
        """Computes one of some equal parts of a range of tuples; by default the whole job."""
        request = self.triples_async(
            part=part, parts=parts, first_tuple=first_tuple, max_tuples=max_tuples
        )
        return request.wait(progress)

    def triples_async(
        self, *, part: int = 0, parts: int = 1, first_tuple: int = 0, max_tuples: int = 0
    ) -> Request[Energies]:
        raw = STRUCTS["triples_result"]()
        desc = STRUCTS["triples_desc"](
            tensors=self._handle,
            part=as_integer("part", part),
            parts=as_integer("parts", parts),
            first_tuple=as_integer("first_tuple", first_tuple),
            max_tuples=as_integer("max_tuples", max_tuples),
            result=ctypes.pointer(raw),
        )

        def result() -> Energies:
            tuples = raw.first_tuple, raw.tuples, raw.total_tuples
            return Energies(raw.energy, raw.energy_ct, *tuples, bool(raw.streamed))

        return Request(self._session, "triples_async", desc, self, result)
