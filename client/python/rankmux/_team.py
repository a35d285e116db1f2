"""The processes that share a triples job: one, or the ranks of an mpi4py communicator."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ._client import Client, connect
from ._errors import Error
from ._launch import launch

T = TypeVar("T")


class Team:
    """One process. In subclasses every method is collective."""

    rank = 0
    size = 1

    def connect(self) -> Client:
        return connect()

    def each(self, step: Callable[[], T]) -> T:
        """Runs a step on every rank. If it fails on any, it raises on all."""
        return step()

    def first(self, step: Callable[[], T]) -> T:
        """Runs a step on rank 0, and gives all its result or its failure."""
        return step()

    def total(self, value: float) -> float:
        return value

    @contextlib.contextmanager
    def one_for_each_daemon(self, client: Client) -> Iterator["Team | None"]:
        """A smaller team that has rank 0, or None for those who are not in it."""
        yield self


class MpiTeam(Team):
    def __init__(self, comm: Any) -> None:
        from mpi4py.util import pkl5

        self._comm = pkl5.Intracomm(comm)  # It sends arrays of any size.
        self.rank, self.size = comm.Get_rank(), comm.Get_size()

    def connect(self) -> Client:
        # Only ranks that have a launcher spread over the GPUs of their node.
        return connect() if "RANKMUX_LAUNCHER" in os.environ else Client(launch("auto", None))

    def each(self, step: Callable[[], T]) -> T:
        try:
            result = step()
        except BaseException as error:
            kind = type(error) if isinstance(error, Error) else Error
            self._failures(kind(f"rank {self.rank}: {str(error) or type(error).__name__}"))
            raise
        for failure in self._failures(None):
            raise failure
        return result

    def first(self, step: Callable[[], T]) -> T:
        result: T = self._comm.bcast(self.each(lambda: step() if self.rank == 0 else None))
        return result

    def total(self, value: float) -> float:
        return float(sum(self._comm.allgather(value)))  # In one order, for the same bits on all.

    @contextlib.contextmanager
    def one_for_each_daemon(self, client: Client) -> Iterator[Team | None]:
        daemons = self._comm.allgather((os.uname().nodename, client.daemon_pid))
        is_first = daemons.index(daemons[self.rank]) == self.rank
        comm = self._comm.Split(int(is_first))
        try:
            yield MpiTeam(comm) if is_first else None
        finally:
            comm.Free()

    def _failures(self, own: Error | None) -> list[Error]:
        # MPI would spin, on cores that PySCF or the daemon can use.
        barrier = self._comm.Ibarrier()
        while not barrier.Test():
            time.sleep(0.002)
        return [failure for failure in self._comm.allgather(own) if failure is not None]
