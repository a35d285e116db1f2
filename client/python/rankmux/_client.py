"""`connect`, and the `Client` that makes all other objects."""

import contextlib
import ctypes
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arrays import Records, as_integer, checked
from ._errors import InvalidArgument, Unavailable
from ._grid import Basis, Level, TaskList
from ._launch import Launcher
from ._library import STRUCTS, library
from ._multiply import Array
from ._session import Closing, Session
from ._sparse import Limits, sparse_multiply
from ._triples import Tensors


class Client(Closing):
    """A session with a daemon, from `connect`. Any number of threads may use it."""

    def __init__(self, session: Session) -> None:
        self._open_session: Session | None = session
        self.backend: str = library.rankmux_backend(session.pointer).decode()
        self.device: str = library.rankmux_device(session.pointer).decode(errors="replace")

    def __repr__(self) -> str:
        return f"<rankmux.Client: {self.backend} on {self.device}>"

    @property
    def _session(self) -> Session:
        if self._open_session is None:
            raise InvalidArgument("this Client is closed")
        return self._open_session

    @property
    def daemon_pid(self) -> int:
        """Tells which ranks of a node have the same daemon."""
        session = self._session
        return int(library.rankmux_daemon_pid(session.pointer))

    def has_kind(self, kind: str) -> bool:
        """Whether the daemon's back end has this kind of work, such as "grid"."""
        session = self._session
        return bool(library.rankmux_has_kind(session.pointer, kind.encode()))

    def close(self) -> None:
        """Ends the session, as soon as nothing that it has made is left."""
        self._open_session = None

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """An uninitialised array in shared memory, which the daemon reaches without a copy."""
        return self._session.empty(shape if isinstance(shape, Sequence) else [shape], dtype)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        array = self.empty(shape, dtype)
        array[...] = 0
        return array

    def task_list(
        self,
        *,
        levels: Sequence[Level],
        kinds: Sequence[Basis],
        atom_positions: ArrayLike,
        atom_kinds: ArrayLike,
        block_offsets: ArrayLike,
        tasks: Records,
        orthorhombic: bool = False,
    ) -> TaskList:
        """Checks a list of TASK, and copies it to the device.

        `orthorhombic` selects CP2K's faster choice of points, for which each `dh` is diagonal.
        """
        arrays = atom_positions, atom_kinds, block_offsets, tasks
        return TaskList(self._session, levels, kinds, *arrays, orthorhombic)

    def array(self, length: int) -> Array:
        """Zeros on the device: an accumulator for C blocks."""
        return Array(self._session, length)

    def pack(self, values: ArrayLike) -> Array:
        """A copy of some A or B blocks on the device, which survives a restart of the daemon."""
        source = checked("values", values, np.float64, (None,))
        copy = self.empty(source.size)
        copy[:] = source
        return Array(self._session, copy.size, copy)

    def sparse_multiply(
        self,
        a: Any,
        b: Any,
        c: Any = None,
        *,
        alpha: float = 1.0,
        beta: float = 1.0,
        transpose_a: bool = False,
        transpose_b: bool = False,
        filter_eps: float = 0.0,
        retain_sparsity: bool = False,
        rules: str = "dbcsr",
        rows: Limits = None,
        inner: Limits = None,
        columns: Limits = None,
    ) -> Any:
        """Returns alpha op(a) op(b) + beta c, and leaves c as it is.

        Each matrix is a `SparseMatrix` or one of SciPy's. If all are SciPy's, the result is a BSR
        matrix too. `rules` is "dbcsr", "dbm" or "early_dbm". `rows`, `inner` and `columns` limit the
        product to the elements from a begin up to an end.
        """
        return sparse_multiply(
            self._session,
            (a, b, c),
            (transpose_a, transpose_b),
            (rows, inner, columns),
            rules,
            retain_sparsity,
            alpha=alpha,
            beta=beta,
            filter_eps=filter_eps,
        )

    def tensors(
        self, *, device_bytes: int = 0, **tensors: ArrayLike | Mapping[str, ArrayLike]
    ) -> Tensors:
        """Loads and seals ei, ea, Tph, Tpphh, Vpphh, Vhhhp and Vppph, and Fph if it is given.

        Jhhhp and Jppph ask for (cT) too. Lpp and Lph replace Vpphh and Vppph. For an open shell,
        each is a dictionary of blocks, such as `{"a": ..., "b": ...}`; see `Tensors.write`. The
        job is complex if any tensor is.
        """
        blocks = {
            (name, spins): block
            for name, tensor in tensors.items()
            for spins, block in (tensor if isinstance(tensor, Mapping) else {"a": tensor}).items()
        }

        def last_length(name: str, spins: str = "a", rank: int = 1) -> int:
            if (name, spins) not in blocks:
                raise InvalidArgument(f"{name} is missing" + " for beta" * (spins == "b"))
            return int(checked(name, blocks[name, spins], np.float64, (None,) * rank).shape[-1])

        is_open = isinstance(tensors.get("ei"), Mapping)
        no, nv = (
            (last_length(name), last_length(name, "b")) if is_open else last_length(name)
            for name in ("ei", "ea")
        )
        job = self.empty_tensors(
            no,
            nv,
            naux=last_length("Lph", rank=3) if {"Lpp", "Lph"} & tensors.keys() else 0,
            is_complex=any(map(np.iscomplexobj, blocks.values())),
            with_ct="Jhhhp" in tensors or "Jppph" in tensors,
            device_bytes=device_bytes,
        )
        with contextlib.ExitStack() as on_failure:
            on_failure.push(job)
            for (name, spins), values in blocks.items():
                job.write(name, values, spins=spins)
            job.seal()
            on_failure.pop_all()
        return job

    def empty_tensors(
        self,
        no: int | tuple[int, int],
        nv: int | tuple[int, int],
        *,
        naux: int = 0,
        is_complex: bool = False,
        with_ct: bool = False,
        device_bytes: int = 0,
    ) -> Tensors:
        """Room for tensors that are written piece by piece, and then sealed.

        For an open shell, `no` and `nv` are pairs, for alpha and beta. `naux` counts the functions
        of density fitting. `device_bytes` is the most that the tensors may take of a GPU, or zero
        for what it has free.
        """
        shape = (2,) if np.ndim(no) > 0 else ()
        nos, nvs = (
            [*checked(name, value, np.int32, shape).ravel().tolist(), 0]
            for name, value in (("no", no), ("nv", nv))
        )
        desc = STRUCTS["tensors_desc"](
            no=nos[0],
            nv=nvs[0],
            is_open_shell=bool(shape),
            no_beta=nos[1],
            nv_beta=nvs[1],
            naux=as_integer("naux", naux, np.int32),
            is_complex=bool(is_complex),
            with_ct=bool(with_ct),
            device_bytes=as_integer("device_bytes", device_bytes),
        )
        handle = self._session.make("tensors_create", ctypes.byref(desc))
        return Tensors(self._session, handle, desc)

    def open_tensors(self, grant: int) -> Tensors:
        """Shares the tensors that another client of the daemon has granted."""
        handle = self._session.make("tensors_open", as_integer("grant", grant))
        return Tensors(self._session, handle)


def connect(
    backend: str = "auto", *, directory: str | os.PathLike[str] | None = None, start: bool = True
) -> Client:
    """Connects to this job's daemon, or starts one that ends when it is no longer used.

    `backend` is "auto", "cuda", "hip", "opencl" or "cpu". `directory` replaces RANKMUX_DIR.
    """
    path = None if directory is None else os.fsencode(directory)
    try:
        client = Client(Session(path, None))
        if backend in ("auto", client.backend):
            return client
        client.close()
        raise Unavailable(f"the daemon has the {client.backend} back end, not {backend}")
    except Unavailable:
        if not start:
            raise
    client = Client(Launcher(backend, path).connect())
    if backend not in ("auto", client.backend):
        client.close()
        raise Unavailable(f"a daemon with the {client.backend} back end has {client.device}")
    return client


def connect_all() -> list[Client]:
    """A client for each GPU that this process may use, or else that of `connect`."""
    listed = os.environb.get(b"RANKMUX_DEVICES") or os.environb.get(b"RANKMUX_LISTED_DEVICES")
    with contextlib.suppress(Unavailable):
        if listed:
            return [Client(Session(None, device)) for device in listed.split(b",")]
    running = None
    with contextlib.suppress(Unavailable):
        running = connect(start=False)
    if running and running.backend in ("cpu", "reference"):
        return [running]
    launcher = Launcher(running.backend if running else "auto", None)
    return [Client(launcher.connect(device)) for device in launcher.devices.split(b",")]
