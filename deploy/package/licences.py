"""Collects the licences of what an installation bundles, from the toolchain's conda packages.

Usage: licences.py TOOLCHAIN LIBRARIES DESTINATION
"""

import json
import platform
import shutil
import sys
from pathlib import Path
from typing import Any

PLATFORM = "linux-" + platform.machine().removeprefix("x86_")

# These are compiled into our own binaries, so no shared library betrays them.
LINKED_STATICALLY = (
    "armadillo",
    "cli11",
    "cuda-cccl_" + PLATFORM,
    "cuda-cudart-static_" + PLATFORM,
    "libprotobuf-static",
    "nlohmann_json",
    "opencl-headers",
)

# GCC's libraries come with their exception alone. binutils has the texts that it refers to.
GNU_TEXTS = ("COPYING3", "COPYING.LIB")


def folders_of(package: dict[str, Any]) -> list[Path]:
    unpacked = Path(package["extracted_package_dir"])
    return [*unpacked.glob("info/licenses"), *unpacked.glob("share/licenses/*")]


def copy_licence(package: dict[str, Any], destination: Path) -> str:
    """Returns the package's line of the index."""
    name = package["name"]
    if not folders_of(package):
        sys.exit(f"licences.py: no licence of {name} is in {package['extracted_package_dir']}")
    for folder in folders_of(package):
        shutil.copytree(folder, destination / name, dirs_exist_ok=True)
    return f"{name:28} {package['version']:12} {package['license']}"


def main(toolchain: Path, libraries: Path, destination: Path) -> None:
    records = (json.loads(path.read_bytes()) for path in toolchain.glob("conda-meta/*.json"))
    packages = {record["name"]: record for record in records}
    owners = {toolchain / file: name for name in packages for file in packages[name]["files"]}
    bundled = {
        owners[(toolchain / "lib" / library.name).resolve()]
        for library in libraries.iterdir()
        if not library.name.startswith("librankmux_")
    }
    (binutils,) = folders_of(packages["binutils_impl_" + PLATFORM])

    index = ["rankmux comes with these libraries, as built by conda-forge.", ""]
    for name in sorted(bundled.union(LINKED_STATICALLY)):
        package = packages[name]
        index.append(copy_licence(package, destination))
        if package["license"].startswith("GPL"):
            for text in GNU_TEXTS:
                shutil.copy(binutils / text, destination / name)
    (destination / "README").write_text("\n".join(index) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
