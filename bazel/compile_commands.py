"""Turns the output of `bazel aquery` into the compile_commands.json that clang-tidy reads.

Usage: compile_commands.py EXECUTION_ROOT <aquery.json >compile_commands.json
"""

import json
import platform
import sys
from pathlib import Path

GCC_ONLY = {"-fno-canonical-system-headers", "-Wno-free-nonheap-object"}


def is_ours(source: str) -> bool:
    """Whether a source is written by hand. GPU kernels count, through their emulated build."""
    return source.endswith(".cu.cc") or not source.startswith("bazel-out/")


def main() -> None:
    commands: dict[str, dict[str, object]] = {}
    for action in json.load(sys.stdin)["actions"]:
        compiler, *flags = (word for word in action["arguments"] if word not in GCC_ONLY)
        source = flags[flags.index("-c") + 1]
        if is_ours(source):
            sysroot = Path(compiler).parent.parent / f"{platform.machine()}-conda-linux-gnu/sysroot"
            arguments = [
                str(Path(compiler).with_name("clang")),
                f"--sysroot={sysroot}",
                *flags,
                "-Wno-error",
                "-Wthread-safety",
            ]
            commands[source] = {"directory": sys.argv[1], "file": source, "arguments": arguments}
    json.dump(list(commands.values()), sys.stdout, indent=1)


if __name__ == "__main__":
    main()
