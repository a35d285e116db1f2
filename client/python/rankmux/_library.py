"""rankmux.h in ctypes, which releases the GIL for every call.

All types come from c_api.json, which the build makes from the header. Names here lack its prefix.
"""

import ctypes
import json
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import BY_STATUS, Error

_IN_WHEEL = Path(__file__).with_name("_installation")

PREFIX = _IN_WHEEL if _IN_WHEEL.exists() else Path(__file__).resolve().parents[3]
"""The installation, with the daemon, the headers and the .proto file.

It lies inside the wheel's package. Otherwise the package lies in its lib/python.
"""

_API = json.loads((PREFIX / "share/rankmux/c_api.json").read_text())

CONSTANTS: dict[str, int] = {
    name.removeprefix("RANKMUX_"): value for name, value in _API["constants"].items()
}


class Struct(ctypes.Structure):
    """Takes its fields by name. A NumPy array can stand for a pointer, and is kept alive."""

    def __init__(self, **values: Any) -> None:
        types = {field[0]: field[1] for field in self._fields_}
        if "size" in types:  # It is a descriptor.
            values["size"] = ctypes.sizeof(self)
        self._arrays = values  # ctypes stores only their addresses.
        for name, value in values.items():
            is_array = isinstance(value, np.ndarray)
            wanted: Any = types[name]  # ctypes itself would accept a misspelt name.
            setattr(self, name, value.ctypes.data_as(wanted) if is_array else value)


STRUCTS: dict[str, type[Struct]] = {}


def _ctype(of: dict[str, Any]) -> Any:
    base = of["base"].removeprefix("rankmux_")
    scalar = getattr(ctypes, "c_" + base.removesuffix("_t"), None)
    ctype: Any = ctypes.c_size_t if base == "size_t" else STRUCTS.get(base, scalar)
    pointers = of["pointers"]
    if pointers > 0 and ctype in (None, ctypes.c_char):  # None is void, or an opaque struct.
        ctype, pointers = ctypes.c_char_p if ctype else ctypes.c_void_p, pointers - 1
    for _ in range(pointers):
        ctype = ctypes.POINTER(ctype)
    for length in reversed(of["shape"]):
        ctype *= length
    return ctype


for _name, _fields in _API["structs"].items():
    _members = {"_fields_": [(field, _ctype(of)) for field, of in _fields.items()]}
    STRUCTS[_name.removeprefix("rankmux_")] = type(_name, (Struct,), _members)

library = ctypes.CDLL(str(PREFIX / "lib/librankmux.so.1"))
for _name, _function in _API["functions"].items():
    getattr(library, _name).restype = _ctype(_function["result"])
    getattr(library, _name).argtypes = [_ctype(of) for of in _function["parameters"].values()]

VERSION: str = library.rankmux_version().decode()


def dtype_of(struct: str) -> "np.dtype[np.void]":
    """The layout of a struct of numbers, without its field `unused`."""
    ctype = STRUCTS[struct]
    fields = {k: of for k, of in _API["structs"]["rankmux_" + struct].items() if k != "unused"}
    layout: Any = {
        "names": list(fields),
        "formats": [(_ctype(of | {"shape": []}), tuple(of["shape"])) for of in fields.values()],
        "offsets": [getattr(ctype, name).offset for name in fields],
        "itemsize": ctypes.sizeof(ctype),
    }
    dtype: np.dtype[np.void] = np.dtype(layout, align=True)
    return dtype


def check(status: int) -> None:
    if status != CONSTANTS["OK"]:
        error = next((e for name, e in BY_STATUS.items() if CONSTANTS[name] == status), Error)
        raise error(library.rankmux_last_error().decode(errors="replace"))
