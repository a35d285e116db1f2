"""Checks that the declared dependencies are the true ones. GCC lacks Bazel's own layering check.

1. A target includes only its own headers and those of its direct `deps`.
2. The table of folders in docs/architecture.md names just the folders that each one includes from.

Usage: bazel query 'kind(cc_, //...)' --output=xml | check_layers.py
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

ARCHITECTURE = Path("docs/architecture.md")
SOURCE_SUFFIXES = (".c", ".cc", ".cu", ".h")


def includes_of(source: Path) -> Iterator[str]:
    for name in re.findall(r'^#include "(.+?)"', source.read_text(), re.MULTILINE):
        yield "client/include/" + name if name.startswith("rankmux/") else name


def labels_in(rule: ElementTree.Element, *attributes: str) -> set[str]:
    lists = (each for each in rule.findall("list") if each.get("name") in attributes)
    return {label.attrib["value"] for each in lists for label in each}


def files_in(rule: ElementTree.Element, *attributes: str) -> set[str]:
    return {label[2:].replace(":", "/") for label in labels_in(rule, *attributes)}


def check_targets(rules: list[ElementTree.Element]) -> Iterator[str]:
    owners: dict[str, set[str]] = defaultdict(set)
    for rule in rules:
        for header in files_in(rule, "hdrs", "textual_hdrs"):
            owners[header].add(rule.attrib["name"])

    for rule in rules:
        own, deps = files_in(rule, "srcs", "hdrs", "textual_hdrs"), labels_in(rule, "deps")
        # As in Bazel's check, textual headers are left out: they include by condition.
        for source in sorted(map(Path, files_in(rule, "srcs", "hdrs"))):
            if source.suffix not in SOURCE_SUFFIXES or not source.exists():
                continue
            for header in includes_of(source):
                is_ours = header in owners or Path(header).exists()
                if is_ours and header not in own and not owners[header] & deps:
                    needed = " or ".join(sorted(owners[header])) or "a target that exports it"
                    yield f"{rule.attrib['name']} needs {needed}, as {source} includes {header}"


def check_folders() -> Iterator[str]:
    rows = re.findall(r"^\| `([a-z0-9/]+/)` \|.*\|(.*)\|$", ARCHITECTURE.read_text(), re.MULTILINE)
    stated = {folder: set(re.findall(r"`(.+?)`", uses)) for folder, uses in rows}
    if not stated:
        yield f"{ARCHITECTURE} has no table of folders"

    def layer_of(path: str) -> str | None:
        return max((folder for folder in stated if path.startswith(folder)), key=len, default=None)

    for folder, allowed in stated.items():
        used: dict[str, Path] = {}
        for source in Path(folder).rglob("*"):
            is_product = source.suffix in SOURCE_SUFFIXES and not source.stem.endswith("_test")
            if is_product and layer_of(str(source)) == folder:
                layers = {layer_of(header) for header in includes_of(source)}
                used |= {layer: source for layer in layers if layer and layer != folder}
        for layer in sorted(used.keys() - allowed):
            yield f"{used[layer]} includes from {layer}, which {ARCHITECTURE} does not allow"
        for layer in sorted(allowed - used.keys()):
            yield f"{ARCHITECTURE} says that {folder} uses {layer}, and it does not"


def main() -> None:
    rules = ElementTree.parse(sys.stdin).getroot().findall("rule")
    if problems := [*check_targets(rules), *check_folders()]:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
