"""Calls in flight."""

import ctypes
import threading
import time
import warnings
from collections.abc import Callable
from typing import Generic, TypeVar

from ._errors import Cancelled, Error
from ._library import Struct, check, library
from ._session import Session, when_collected

T = TypeVar("T")


class _Call:
    """A rankmux_request, with the arrays that the daemon may still touch. Thread-safe."""

    def __init__(self, session: Session, arrays: object) -> None:
        self.pointer = ctypes.c_void_p()  # Null unless it is in flight.
        self.failure: Error | None = None
        self._in_use: object = session, arrays
        self._lock = threading.RLock()

    def ready(self) -> bool:
        with self._lock:
            return not self.pointer or bool(library.rankmux_ready(self.pointer))

    def progress(self) -> float:
        fraction = ctypes.c_double(1)
        with self._lock:
            if self.pointer:
                check(library.rankmux_progress(self.pointer, ctypes.byref(fraction)))
        return fraction.value

    def cancel(self) -> None:
        with self._lock:
            if not self.ready():
                check(library.rankmux_cancel(self.pointer))

    def finish(self) -> None:
        with self._lock:
            pointer, self.pointer = self.pointer, ctypes.c_void_p()
            try:
                if pointer:
                    check(library.rankmux_wait(pointer))
            except Error as error:
                self.failure = error.with_traceback(None)
            self._in_use = None

    def abandon(self) -> None:
        if self.pointer:
            self.cancel()
            self.finish()
            if self.failure is not None and not isinstance(self.failure, Cancelled):
                message = f"a request that nobody waited for has failed: {self.failure}"
                warnings.warn(message, RuntimeWarning, stacklevel=1)


class Request(Generic[T]):
    """A call in flight. Leave its arrays alone until `wait` has returned.

    If it is dropped, triples are cancelled and other work is completed.
    """

    def __init__(
        self,
        session: Session,
        function: str,
        desc: Struct,
        arrays: object,
        result: Callable[[], T],
    ) -> None:
        self._call = _Call(session, (desc, arrays, result))
        self._result = result
        when_collected(self, self._call.abandon)
        session.call(function, ctypes.byref(desc), ctypes.byref(self._call.pointer))

    def ready(self) -> bool:
        """Whether `wait` would return or raise at once."""
        return self._call.ready()

    def progress(self) -> float:
        """The fraction of a triples request that is done. Other requests count as done."""
        return self._call.progress()

    def cancel(self) -> None:
        """Cancels a triples request. Unless it ends first, `wait` then raises `Cancelled`."""
        self._call.cancel()

    def wait(self, progress: Callable[[float], object] | None = None) -> T:
        """Returns the result. Ctrl-C cancels the request.

        `progress` is given the fraction that is done, ten times a second and at the end.
        """
        try:
            self._sleep_until_ready(progress)
        except BaseException:
            self._call.abandon()
            raise
        self._call.finish()
        if (failure := self._call.failure) is not None:
            raise type(failure)(*failure.args)  # A copy, whose traceback makes no cycle.
        if progress is not None:
            progress(1.0)
        return self._result()

    def _sleep_until_ready(self, progress: Callable[[float], object] | None) -> None:
        """Polls, since Python handles no signal inside a C call. That adds at most 3%."""
        start = reported = time.monotonic()
        while not self.ready():
            now = time.monotonic()
            if progress is not None and now - reported >= 0.1:
                progress(self.progress())
                reported = now
            time.sleep(min(0.03 * (now - start), 0.02))
