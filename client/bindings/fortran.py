"""Usage: fortran.py c_api.json MODULE > rankmux.f90

Makes the one Fortran file that is installed. It is MODULE with its includes filled in, of which
"c_api.inc" and "constants.inc" are generated: rankmux_x of the C header is c_x in Fortran.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from c_api import Api, Function, Type

# Fortran has no unsigned integers.
SCALARS = {
    "double": "real(c_double)",
    "int": "integer(c_int)",
    "int32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "uint32_t": "integer(c_int32_t)",
    "uint64_t": "integer(c_int64_t)",
}


def renamed(name: str) -> str:
    return name.replace("rankmux_", "c_")


def spelled(of: Type) -> str:
    if of["pointers"] > 0:
        return "type(c_ptr)"
    return SCALARS.get(of["base"]) or f"type({renamed(of['base'])})"


def component(name: str, of: Type) -> str:
    """Each is zero by default, which is what a descriptor's unset fields must be."""
    shape = f"({', '.join(map(str, reversed(of['shape'])))})" if of["shape"] else ""
    zero = "c_null_ptr" if of["pointers"] else "0" if of["base"] in SCALARS else None
    return f"{spelled(of)} :: {name}{shape} = {zero or renamed(of['base']) + '()'}"


def argument(name: str, of: Type) -> str:
    """A handle or pointer that the function returns goes by reference, and all else by value."""
    if of["base"] == "char":
        return f"character(kind=c_char), intent(in) :: {name}(*)"
    if of["pointers"] == 2:
        return f"type(c_ptr), intent(inout) :: {name}"
    if of["pointers"] == 1 and of["base"] == "uint64_t" and not of["const"]:
        return f"{SCALARS[of['base']]}, intent(inout) :: {name}"
    return f"{spelled(of)}, value :: {name}"


def interface(name: str, function: Function) -> Iterator[str]:
    result, parameters = function["result"], function["parameters"]
    returns = result["base"] != "void" or result["pointers"] > 0
    prefix = f"{spelled(result)} function" if returns else "subroutine"
    yield f"{prefix} {renamed(name)} &"
    yield f"    ({', '.join(parameters)}) &"
    yield f'    bind(c, name="{name}")'
    yield "  import"
    yield from ("  " + argument(*parameter) for parameter in parameters.items())
    yield f"end {prefix.split()[-1]}"


def c_module(api: Api) -> Iterator[str]:
    yield "! The structs and functions of rankmux.h, generated from it."
    yield "module rankmux_c\n  use, intrinsic :: iso_c_binding\n  implicit none (type, external)\n  public\n"
    for name, fields in api["structs"].items():
        yield f"  type, bind(c) :: {renamed(name)}"
        yield from ("    " + component(*field) for field in fields.items())
        yield "  end type\n"
    yield "  interface"
    for name, function in api["functions"].items():
        yield from ("    " + line for line in interface(name, function))
    yield "  end interface\nend module"


def constants(api: Api) -> Iterator[str]:
    for name, value in api["constants"].items():
        yield f"  integer, parameter, public :: {name.lower()} = {value}"


def assembled(api: Api, module: Path) -> str:
    generated = {"c_api.inc": c_module(api), "constants.inc": constants(api)}

    def included(line: re.Match[str]) -> str:
        if line[1] in generated:
            return "\n".join(generated[line[1]])
        return "\n" + module.with_name(line[1]).read_text().rstrip()

    return re.sub(r'(?m)^ *include "(.*)"$', included, module.read_text())


if __name__ == "__main__":
    sys.stdout.write(assembled(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])))
