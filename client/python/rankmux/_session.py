"""Ownership. Whatever needs a session refers to it, so the session is the last to end."""

import contextlib
import ctypes
import math
import os
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import as_integer
from ._errors import Error, InvalidArgument, ResourceExhausted
from ._library import check, library

if TYPE_CHECKING:
    from typing_extensions import Self


def when_collected(owner: object, action: Callable[[], object]) -> Callable[[], object]:
    """Runs `action` when `owner` is collected, but not at exit or in a forked child.

    Returns a function that runs it at once instead.
    """

    def unless_forked(pid: int = os.getpid()) -> None:
        if os.getpid() == pid:
            action()

    finalizer = weakref.finalize(owner, unless_forked)
    finalizer.atexit = False  # type: ignore[misc]
    return finalizer


class Session:
    """A rankmux_client."""

    def __init__(
        self, directory: bytes | None, devices: bytes | None, launcher: object = None
    ) -> None:
        self._launcher = launcher  # It lasts as long as its sessions.
        self.pointer = pointer = ctypes.c_void_p()
        check(library.rankmux_connect_devices(directory, devices, ctypes.byref(pointer)))
        when_collected(self, lambda: library.rankmux_disconnect(pointer))

    def call(self, function: str, *arguments: object) -> None:
        """Calls rankmux_FUNCTION for this client. A NumPy array can stand for a pointer."""
        callee = getattr(library, "rankmux_" + function)
        converted = (
            value.ctypes.data_as(ctype) if isinstance(value, np.ndarray) else value
            for value, ctype in zip(arguments, callee.argtypes[1:], strict=True)
        )
        check(callee(self.pointer, *converted))

    def make(self, function: str, *arguments: object) -> int:
        """Calls a function whose last argument receives a handle or an address."""
        result = getattr(library, "rankmux_" + function).argtypes[-1]._type_()
        self.call(function, *arguments, ctypes.byref(result))
        return int(result.value)

    def free(self, function: str, handle: int) -> None:
        with contextlib.suppress(Error):  # It has gone with its daemon.
            self.call(function, handle)

    def empty(self, shape: Sequence[int], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        element = np.dtype(dtype)
        if element.hasobject:
            raise InvalidArgument(f"dtype {element} holds Python objects, which cannot be shared")
        size = math.prod(as_integer("shape", length) for length in shape) * element.itemsize
        if size >= 2**63:
            raise ResourceExhausted(f"shape {tuple(shape)} takes more than memory can hold")
        return self.adopt(self.make("alloc", max(size, 1)), shape, element)

    def adopt(self, address: int | None, shape: Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
        """An array that owns memory of rankmux_alloc. Without an address it must have no elements."""
        if address is None:
            return np.empty(shape, dtype)
        memory = _Memory(address, math.prod(shape) * np.dtype(dtype).itemsize)
        when_collected(memory, lambda: self.free("free", address))
        return np.ndarray(shape, dtype, np.asarray(memory).data)


class _Memory:
    """The base of an array in shared memory, and of all its views."""

    def __init__(self, address: int, size: int) -> None:
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (address, False),
        }


class Closing:
    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Resident(Closing):
    """Owns something in the daemon until it is closed or collected."""

    def __init__(self, session: Session, handle: int, free: str) -> None:
        self._session = session
        self._open_handle = handle
        self._free = when_collected(self, lambda: session.free(free, handle))

    @property
    def _handle(self) -> int:
        if self._open_handle == 0:
            raise InvalidArgument(f"this {type(self).__name__} is closed")
        return self._open_handle

    def _call(self, function: str, *arguments: object) -> None:
        self._session.call(function, self._handle, *arguments)

    def close(self) -> None:
        """Frees its memory in the daemon. Requests in flight still complete."""
        self._open_handle = 0
        self._free()

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} lives in the daemon, and cannot be copied")
