"""Adds NVIDIA's libraries to an installation, unchanged and with their licences.

Usage: add_nvidia.py CONDA_PREFIX INSTALLATION
"""

import json
import shutil
import sys
from pathlib import Path

from licences import copy_licence

# Package: the files that the daemon loads, and those that they need.
LIBRARIES = {
    "libcublas": ["libcublas.so.12", "libcublasLt.so.12"],
    "libcufft": ["libcufft.so.11"],
    "libcusolver": ["libcusolver.so.11"],
    "libcusparse": ["libcusparse.so.12"],
    "libnvjitlink": ["libnvJitLink.so.12"],
}


def main(prefix: Path, installation: Path) -> None:
    licences = installation / "share/rankmux/licences"
    for name, files in LIBRARIES.items():
        (record,) = prefix.glob(f"conda-meta/{name}-[0-9]*.json")
        for file in files:
            shutil.copyfile(prefix / "lib" / file, installation / "lib/rankmux" / file)
        with (licences / "README").open("a") as index:
            print(copy_licence(json.loads(record.read_bytes()), licences), file=index)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
