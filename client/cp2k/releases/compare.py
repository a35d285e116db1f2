"""Compares a CP2K source tree with the releases that the shim knows.

    compare.py SOURCE             says, for each seam, what differs from the last of them
    compare.py SOURCE --record R  adds the tree to known.json, as release R

It looks at the arguments of each routine in hooks.def, and at the types and constants in DEPENDS_ON.
known.json has only their digests. It cannot see a changed meaning, so run the tests and
`rankmux run --try-release --verify` before you add the release to releases.h.

The status is 1 if anything differs.
"""

import argparse
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

KNOWN = Path(__file__).with_name("known.json")
HOOKS = Path(__file__).parents[1] / "hooks.def"

# Besides its routines, for each seam of hooks.def.
DEPENDS_ON = {
    "Grid": ["grid_basis_set", "offload_buffer", "grid_backend", "grid_func"],
    "DbmBatch": [
        "dbm_task_t",
        "dbm_pack_t",
        "dbm_shard_t",
        "dbm_comm_iterator_t",
        "DBM_MAX_BATCH_SIZE",
    ],
    "Pw": [
        "mp_comm_type",
        "pw_c1d_gs_type",
        "pw_grid_type",
        "pw_para_type",
        "pw_poisson_parameter_type",
        "pw_poisson_type",
        "pw_pool_type",
        "pw_r3d_rs_type",
        "realspace_grid_desc_type",
        "realspace_grid_type",
    ],
    "Dense": ["cp_fm_type", "cp_fm_struct_type"],
}

C_DECLARATIONS = (
    r"typedef struct[^{;]*\{[^}]*\} *(?P<name>\w+);",
    r"enum (?P<name>\w+) *\{[^}]*\}",
    r"^#define (?P<name>\w+) .*",
    r"^\w[\w *]*?[ *\n](?P<name>\w+)\([^;{}]*\);",
)
FORTRAN_ROUTINE = r"^ *(?:\w+ +)*(?:subroutine|function) +(?P<name>[\w${}]+) *\((?P<list>.*?)\)"
FORTRAN_TYPE = r"^ *type(?: *,.*::| *::)? +(?P<name>[\w${}]+) *$"


def names_by_seam() -> dict[str, list[str]]:
    """DBCSR is a library of its own, and the compiler makes the tables of types."""
    seams: dict[str, list[str]] = {"Start": []}
    for entry, name in re.findall(r"^(SEAM|HOOK|IMPORT)\((\w+)\)", HOOKS.read_text(), re.MULTILINE):
        if entry == "SEAM":
            seam = name.removeprefix("Install").removesuffix("Seam")
            seams[seam] = list(DEPENDS_ON.get(seam, []))
        elif not name.startswith("__dbcsr_") and "__vtab_" not in name:
            list(seams.values())[-1].append(name)
    return {seam: names for seam, names in seams.items() if names}


def read_c(header: Path) -> Iterator[tuple[str, str]]:
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(errors="replace"), flags=re.DOTALL)
    for pattern in C_DECLARATIONS:
        for found in re.finditer(pattern, text, re.MULTILINE):
            yield found["name"], found[0]


def declared_in(lines: list[str]) -> dict[str, str]:
    """The type, attributes and shape of each variable, in their order."""
    variables = {}
    for line in lines:
        kind, _, names = line.partition("::")
        kind = re.sub(r", *(intent *\(.*?\)|private|public)", "", kind)
        for name, shape in re.findall(r"(?:^|,) *(\w+) *(\(.*?\))?", names):
            variables[name] = kind + shape
    return variables


def read_fortran(source: Path) -> Iterator[tuple[str, str]]:
    """Names may have fypp's placeholders. Those of routines have gfortran's prefix."""
    text = re.sub(r"!.*", "", source.read_text(errors="replace").lower())
    lines = re.sub(r"& *\n\s*&?", "", text).splitlines()

    def body_after(start: int) -> dict[str, str]:
        rest = (i for i in range(start + 1, len(lines)) if re.match(r" *(end |contains)", lines[i]))
        return declared_in(lines[start + 1 : next(rest, None)])

    for number, line in enumerate(lines):
        if found := re.match(FORTRAN_TYPE, line):
            yield found["name"], str(body_after(number))
        elif (found := re.match(FORTRAN_ROUTINE, line)) and not re.match(" *end ", line):
            variables = body_after(number)
            arguments = [(name, variables.get(name)) for name in re.findall(r"\w+", found["list"])]
            yield f"__{source.stem}_MOD_{found['name']}", str(arguments)


def digests_of(source: Path) -> dict[str, str | None]:
    declarations = [each for file in sorted(source.glob("src/**/*.h")) for each in read_c(file)]
    declarations += [
        each for file in sorted(source.glob("src/**/*.F")) for each in read_fortran(file)
    ]
    plain = dict(declarations)
    templates = {re.sub(r"\$\{.*?\}\$", "[a-z0-9_]+", k): v for k, v in declarations if "${" in k}

    def digest(name: str) -> str | None:
        matches = (text for pattern, text in templates.items() if re.fullmatch(pattern, name))
        text = plain.get(name) or "".join(matches)
        return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:8] if text else None

    return {name: digest(name) for names in names_by_seam().values() for name in names}


def report(digests: dict[str, str | None], known: dict[str, dict[str, str | None]]) -> bool:
    """Returns whether all is as in the last release."""
    last = list(known)[-1]
    for seam, names in names_by_seam().items():
        changed = [name for name in names if digests[name] != known[last].get(name)]
        same = [r for r in known if all(digests[name] == known[r].get(name) for name in names)]
        print(f"{seam}: " + (f"as in {', '.join(same)}" if same else "like no known release"))
        for name in changed:
            print(f"  {name} " + (f"differs from {last}" if digests[name] else "has gone"))
    return digests == known[last]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--record", metavar="RELEASE")
    options = parser.parse_args()
    if not (options.source / "src/cp2k_info.F").is_file():
        parser.error(f"{options.source} is no source tree of CP2K: it lacks src/cp2k_info.F")
    known, digests = json.loads(KNOWN.read_text()), digests_of(options.source)
    if options.record:
        releases = sorted((known | {options.record: digests}).items())
        KNOWN.write_text(json.dumps(dict(releases), indent=1) + "\n")
    elif not report(digests, known):
        sys.exit(1)


if __name__ == "__main__":
    main()
