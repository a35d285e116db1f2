"""rankmux.h in ctypes, which releases the GIL for every call."""

import ctypes
from ctypes import c_char_p, c_double, c_int, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, ClassVar

from ._errors import BY_STATUS, Error

PREFIX = Path(__file__).with_name("_installation")
"""The installation inside this package, with the daemon, the headers and the .proto file."""

# Unless it is declared here, a function returns a status and its arguments need C types.
library = ctypes.CDLL(str(PREFIX / "lib/librankmux.so.1"))
for _name in ("version", "last_error", "backend", "device"):
    getattr(library, "rankmux_" + _name).restype = c_char_p

VERSION: str = library.rankmux_version().decode()


def check(status: int) -> None:
    if status != 0:
        raise BY_STATUS.get(status, Error)(library.rankmux_last_error().decode(errors="replace"))


class Span(ctypes.Structure):
    """rankmux_input and rankmux_output."""

    _fields_ = (("data", c_void_p), ("length", c_size_t))


class BasisRecord(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("nset", "nsgf", "maxco", "maxpgf")),
        *((name, c_void_p) for name in ("sets", "sphi", "zet")),
    )


class Descriptor(ctypes.Structure):
    _fields_: ClassVar[Any] = (("size", c_size_t),)

    def __init__(self, **fields: Any) -> None:
        super().__init__(size=ctypes.sizeof(self), **fields)


class TaskListDesc(Descriptor):
    _fields_ = (
        ("orthorhombic", c_int),
        *((name, c_size_t) for name in ("nlevels", "nkinds", "natoms", "nblocks", "ntasks")),
        ("levels", c_void_p),
        ("kinds", ctypes.POINTER(BasisRecord)),
        *((name, c_void_p) for name in ("atom_positions", "atom_kinds", "block_offsets", "tasks")),
    )


class CollocateDesc(Descriptor):
    _fields_ = (
        ("list", c_uint64),
        ("func", c_int),
        ("pab", Span),
        ("nlevels", c_size_t),
        ("grids", ctypes.POINTER(Span)),
    )


class IntegrateDesc(Descriptor):
    _fields_ = (
        ("list", c_uint64),
        ("compute_tau", c_int),
        ("nlevels", c_size_t),
        ("grids", ctypes.POINTER(Span)),
        *((name, Span) for name in ("hab", "pab", "forces", "virial")),
    )


class MultiplyDesc(Descriptor):
    _fields_ = (
        ("alpha", c_double),
        *((name, c_uint64) for name in ("a", "b", "c")),
        ("ntasks", c_size_t),
        ("tasks", c_void_p),
    )


class TensorsDesc(Descriptor):
    _fields_ = (
        *((name, c_int32) for name in ("no", "nv", "is_complex", "with_ct")),
        ("row_major", c_uint32),
        ("device_bytes", c_uint64),
    )


class TriplesResult(ctypes.Structure):
    _fields_ = (
        *((name, c_double) for name in ("energy", "energy_ct")),
        *((name, c_uint64) for name in ("first_tuple", "tuples", "total_tuples")),
        ("streamed", c_int),
    )


class TriplesDesc(Descriptor):
    _fields_ = (
        *((name, c_uint64) for name in ("tensors", "part", "parts", "first_tuple", "max_tuples")),
        ("result", ctypes.POINTER(TriplesResult)),
    )
