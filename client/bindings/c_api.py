"""Usage: c_api.py HEADER > c_api.json

Describes rankmux.h as Clang reads it. The Python package and fortran.py make their low-level
bindings from the description, so neither can drift from the header.
"""

import json
import re
import subprocess
import sys
from typing import Any, TypedDict

Node = dict[str, Any]


class Type(TypedDict):
    base: str  # A scalar such as "int32_t", "void", or a struct such as "rankmux_task".
    const: bool
    pointers: int
    shape: list[int]


class Function(TypedDict):
    result: Type
    parameters: dict[str, Type]


class Api(TypedDict):
    constants: dict[str, int]
    structs: dict[str, dict[str, Type]]  # Opaque ones are left out.
    functions: dict[str, Function]


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child["kind"] == kind]


class Reader:
    """Takes the header's declarations, in order."""

    def __init__(self) -> None:
        self.api = Api(constants={}, structs={}, functions={})
        self._aliases: dict[str, str] = {}

    def add(self, node: Node) -> None:
        name = node.get("name", "")
        if node["kind"] == "EnumDecl":
            self._add_constants(node)
        elif not name.startswith("rankmux_"):
            return
        elif node["kind"] == "TypedefDecl":
            text = node["type"]["qualType"]
            self._aliases[name] = "int" if text.startswith("enum ") else text.split()[-1]
        elif node["kind"] == "RecordDecl" and node.get("completeDefinition"):
            self.api["structs"][name] = self._members(node, "FieldDecl")
        elif node["kind"] == "FunctionDecl":
            self.api["functions"][name] = Function(
                result=self._type(node["type"]["qualType"].partition("(")[0]),
                parameters=self._members(node, "ParmVarDecl"),
            )

    def _add_constants(self, enum: Node) -> None:
        value = -1
        for constant in children(enum, "EnumConstantDecl"):
            given = children(constant, "ConstantExpr")
            value = int(given[0]["value"]) if given else value + 1
            self.api["constants"][constant["name"]] = value

    def _members(self, node: Node, kind: str) -> dict[str, Type]:
        return {each["name"]: self._type(each["type"]["qualType"]) for each in children(node, kind)}

    def _type(self, text: str) -> Type:
        parts = re.fullmatch(r"(const )?(\w+) ?(\**)((?:\[\d+\])*)", text)
        if parts is None:
            sys.exit(f"c_api.py: the bindings cannot express the type {text!r}")
        return Type(
            base=self._aliases.get(parts[2], parts[2]),
            const=bool(parts[1]),
            pointers=len(parts[3]),
            shape=[int(length) for length in re.findall(r"\d+", parts[4])],
        )


if __name__ == "__main__":
    command = ["clang-22", "-ffreestanding", "-fsyntax-only", "-Xclang", "-ast-dump=json"]
    reader = Reader()
    for declaration in json.loads(subprocess.check_output([*command, sys.argv[1]]))["inner"]:
        reader.add(declaration)
    json.dump(reader.api, sys.stdout)
