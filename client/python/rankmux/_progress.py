"""A progress bar, so that the package needs NumPy alone."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

Report = Callable[[float], object]

_WIDTH = 40


@contextlib.contextmanager
def reporter(progress: bool | Report | None) -> Iterator[Report | None]:
    """Yields the given function, one that draws a bar on stderr, or None."""
    if progress is None:
        progress = sys.stderr.isatty()
    if callable(progress) or not progress:
        yield progress or None
        return
    start, shown = time.monotonic(), ""

    def draw(fraction: float) -> None:
        nonlocal shown
        line = f"(T) [{'#' * int(_WIDTH * fraction):{_WIDTH}}] {fraction:4.0%}"
        if 0 < fraction < 1:
            left = (time.monotonic() - start) * (1 - fraction) / fraction
            line += f", {timedelta(seconds=round(left))} left"
        if line != shown:
            print("\r" + line.ljust(len(shown)), end="", file=sys.stderr, flush=True)
            shown = line

    draw(0)
    try:
        yield draw
    finally:
        print(file=sys.stderr)
