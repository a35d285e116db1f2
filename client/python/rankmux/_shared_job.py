"""A triples job whose tensors are on rank 0, and of which each daemon of a team computes a part."""

import contextlib
import functools
import os
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from ._checkpoint import Checkpoint
from ._client import Client, connect, connect_all
from ._errors import DataLost, ResourceExhausted, Unavailable
from ._progress import Report
from ._team import Team
from ._triples import Tensors

_MOST_LOSSES = 3
_CHECKPOINTS = 20  # In a whole job.


class Piece(NamedTuple):
    """The arguments of Tensors.write."""

    name: str
    values: NDArray[Any]
    start: int
    spins: str


class Source(Protocol):
    """`may_fit` is whether the daemons take the factors of density fitting."""

    def sizes(self, may_fit: bool) -> dict[str, Any]: ...
    def pieces(self, may_fit: bool) -> Iterator[Piece]: ...
    def fingerprint(self) -> list[float]: ...


def _working(clients: list[Client]) -> list[Client]:
    """The clients that still reach a daemon, or else a new client."""
    working = []
    for client in clients:
        with contextlib.suppress(Unavailable):
            client.array(0).close()
            working.append(client)
    return working or [connect(clients[0].backend)]


class SharedJob:
    """All methods are collective. Only rank 0 has a `source`."""

    def __init__(
        self, team: Team, source: Source | None, checkpoint: str | os.PathLike[str] | None
    ) -> None:
        self._team, self._source = team, source
        self._checkpoint: Checkpoint | None = None
        self._tuples, self._energy = 0, 0.0  # Rank 0's are the ones that count.
        self.devices = ""

        def resume() -> None:
            if source and checkpoint is not None:
                self._checkpoint = Checkpoint(checkpoint, source.fingerprint())
                self._tuples, self._energy = self._checkpoint.read()

        team.each(resume)

    def compute(self, client: Client | None, report: Report | None) -> float:
        """If a daemon is lost, all are given the tensors again."""
        clients = self._team.each(lambda: [client] if client else connect_all())
        for _ in range(_MOST_LOSSES):
            with contextlib.suppress(DataLost, Unavailable):
                return self._attempt(clients, report)
            clients = self._team.each(functools.partial(_working, clients))
        return self._attempt(clients, report)

    def _attempt(self, clients: list[Client], report: Report | None) -> float:
        def work() -> None:
            if workers:
                with contextlib.ExitStack() as loaded:
                    self._advance(workers, self._load(workers, own, loaded), report)

        with self._team.one_for_each_daemon(clients) as (workers, own):
            self._team.each(work)
        return self._team.first(lambda: self._energy)

    def _load(
        self, team: Team, clients: list[Client], loaded: contextlib.ExitStack
    ) -> list[Tensors]:
        may_fit = all(team.gather(all(client.backend != "opencl" for client in clients)))
        sizes = team.first(lambda: self._source.sizes(may_fit) if self._source else {})
        copies: list[Tensors] = []

        def create() -> None:
            """The host may have room for fewer copies than it has GPUs."""
            for client in clients:
                with contextlib.suppress(ResourceExhausted) if copies else contextlib.nullcontext():
                    copies.append(loaded.enter_context(client.empty_tensors(**sizes)))

        def write(piece: Piece) -> None:
            for tensors in copies:
                tensors.write(*piece)

        def seal() -> None:
            for tensors in copies:
                tensors.seal()

        team.each(create)
        pieces = self._source.pieces(may_fit) if self._source else iter(())
        while piece := team.first(lambda: next(pieces, None)):
            team.each(functools.partial(write, piece))
        team.each(seal)
        count = sum(team.gather(len(copies)))
        self.devices = clients[0].device if count == 1 else f"{count} devices"
        return copies

    def _advance(self, team: Team, copies: list[Tensors], report: Report | None) -> None:
        """Computes the rest: at once, or else from one checkpoint to the next."""
        counts = team.gather(len(copies))
        parts = range(sum(counts[: team.rank]), sum(counts))

        def energy_of(first: int, count: int, report: Report | None) -> float:
            energies = team.each(lambda: _compute(copies, parts, first, count, report))
            return sum(energy for each in team.gather(energies) for energy in each)

        if not team.first(lambda: self._checkpoint is not None):
            self._energy = energy_of(0, 0, report)
        else:
            total = team.first(lambda: copies[0].triples(max_tuples=1).total_tuples)
            while (first := team.first(lambda: self._tuples)) < total:
                count = min(total - first, -(-total // _CHECKPOINTS))
                within = report and functools.partial(_scaled, report, first / total, count / total)
                self._energy += energy_of(first, count, within)
                self._tuples += count
                team.each(self._save)
        team.each(lambda: report and report(1.0))

    def _save(self) -> None:
        if self._checkpoint:
            self._checkpoint.write(self._tuples, self._energy)


def _scaled(report: Report, before: float, share: float, fraction: float) -> None:
    report(min(1.0, before + share * fraction))


def _compute(
    copies: list[Tensors], parts: range, first: int, count: int, report: Report | None
) -> list[float]:
    """Copy i computes part `parts[i]`, of `parts.stop` in the whole team.

    `report` follows the first copy only.
    """
    with contextlib.ExitStack() as in_flight:
        requests = []
        for part, tensors in zip(parts, copies, strict=False):
            requests.append(
                tensors.triples_async(
                    part=part, parts=parts.stop, first_tuple=first, max_tuples=count
                )
            )
            in_flight.callback(requests[-1].cancel)
        return [each.wait(report if each is requests[0] else None).energy for each in requests]
