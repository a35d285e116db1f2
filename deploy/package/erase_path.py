"""Erases the toolchain's path from binaries. conda writes it into its libraries as it installs them.

Slashes take its place, so that OpenSSL, for one, looks for its settings where only root can write.

Usage: erase_path.py PATH FILE...
"""

import os
import sys
from pathlib import Path


def main(path: bytes, files: list[Path]) -> None:
    for file in files:
        if path in (image := file.read_bytes()):
            file.write_bytes(image.replace(path, b"/" * len(path)))


if __name__ == "__main__":
    main(os.fsencode(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
