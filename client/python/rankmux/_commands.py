"""The commands that pip puts on PATH."""

import os
import signal
import sys
from typing import NoReturn

from ._library import PREFIX


def _become(name: str) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    program = str(PREFIX / "bin" / name)
    os.execv(program, [program, *sys.argv[1:]])


def rankmux() -> NoReturn:
    _become("rankmux")


def rankmuxd() -> NoReturn:
    _become("rankmuxd")
