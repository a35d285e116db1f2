"""The processes that share a triples job: one, or the ranks of an mpi4py communicator."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ._client import Client
from ._errors import Error

T = TypeVar("T")


class Team:
    """One process. In subclasses every method is collective."""

    rank = 0
    size = 1

    def each(self, step: Callable[[], T]) -> T:
        """Runs a step on every rank. If it fails on any, it raises on all."""
        return step()

    def first(self, step: Callable[[], T]) -> T:
        """Runs a step on rank 0, and gives all its result or its failure."""
        return step()

    def gather(self, value: T) -> list[T]:
        """The values of all ranks, in their order."""
        return [value]

    @contextlib.contextmanager
    def one_for_each_daemon(
        self, clients: list[Client]
    ) -> Iterator[tuple["Team | None", list[Client]]]:
        """Deals out the daemons. Yields the team of those who get any, and this rank's clients.

        That team has rank 0, and is None for those who are not in it.
        """
        yield self, clients


class MpiTeam(Team):
    def __init__(self, comm: Any) -> None:
        from mpi4py.util import pkl5

        self._comm = pkl5.Intracomm(comm)  # It sends arrays of any size.
        self.rank, self.size = comm.Get_rank(), comm.Get_size()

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

    def gather(self, value: T) -> list[T]:
        return list(self._comm.allgather(value))

    @contextlib.contextmanager
    def one_for_each_daemon(
        self, clients: list[Client]
    ) -> Iterator[tuple[Team | None, list[Client]]]:
        by_daemon = {(os.uname().nodename, client.daemon_pid): client for client in clients}
        seen = self.gather(list(by_daemon))
        dealt: list[list[tuple[str, int]]] = [[] for _ in seen]
        for daemon in dict.fromkeys(daemon for of_rank in seen for daemon in of_rank):
            ranks = (rank for rank, of_rank in enumerate(seen) if daemon in of_rank)
            dealt[min(ranks, key=lambda rank: len(dealt[rank]))].append(daemon)
        own = [by_daemon[daemon] for daemon in dealt[self.rank]]
        comm = self._comm.Split(int(bool(own)))
        try:
            yield (MpiTeam(comm) if own else None), own
        finally:
            comm.Free()

    def _failures(self, own: Error | None) -> list[Error]:
        # MPI would spin, on cores that PySCF or the daemon can use.
        barrier = self._comm.Ibarrier()
        while not barrier.Test():
            time.sleep(0.002)
        return [failure for failure in self._comm.allgather(own) if failure is not None]
