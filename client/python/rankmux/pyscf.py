"""The (T) correction for PySCF.

mycc = cc.CCSD(mf, frozen=2).run()
e_t = rankmux.pyscf.ccsd_t(mycc)  # In place of mycc.ccsd_t().
"""

import contextlib
import functools
import warnings
from collections.abc import Iterator
from typing import Any

from ._client import Client, connect
from ._errors import DataLost, ResourceExhausted, Unavailable
from ._progress import Report, reporter
from ._pyscf_job import CcsdTensors, Piece, Sizes
from ._team import MpiTeam, Team

__all__ = ["ccsd_t"]

_MOST_LOSSES = 3


def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    progress: bool | Report | None = None,
    comm: Any = None,
    client: Client | None = None,
) -> float:
    """Returns what `mycc.ccsd_t(t1, t2, eris)` does, and changes none of these.

    If the daemon is lost, it starts again with another. If none can serve, it warns, and lets PySCF
    do the work.

    Args:
      progress: whether to draw a bar on stderr, or a function that is given the fraction done. By
        default a terminal gets a bar.
      comm: an mpi4py communicator, all of whose ranks make this call and get the result. Only
        rank 0's `mycc` counts, and the others may pass None. Each GPU computes a part.
      client: by default that of `rankmux.connect()`.

    Raises:
      InvalidArgument: for open shells, k-points, or orbitals that are not canonical Hartree-Fock.
    """
    team = Team() if comm is None else MpiTeam(comm)

    # Two SCF runs may mix degenerate orbitals differently, and parts of their sums do not add up.
    job = team.each(lambda: CcsdTensors(mycc, t1, t2, eris) if team.rank == 0 else None)
    sizes = team.first(lambda: job and job.sizes)
    if not sizes or sizes.no == 0 or sizes.nv == 0:
        return 0.0

    try:
        energy, device = _serve(team, job, sizes, client, progress)
    except (DataLost, ResourceExhausted, Unavailable) as error:
        if team.rank == 0:
            warnings.warn(
                f"rankmux: {error}; PySCF computes (T) itself", RuntimeWarning, stacklevel=2
            )
        return team.first(lambda: job.energy_by_pyscf() if job else 0.0)
    if job:
        from pyscf.lib import logger

        name = type(mycc).__name__
        logger.note(mycc, "%s(T) correction = %.15g  (rankmux on %s)", name, energy, device)
    return energy


def _serve(
    team: Team,
    job: CcsdTensors | None,
    sizes: Sizes,
    client: Client | None,
    progress: bool | Report | None,
) -> tuple[float, str]:
    """Returns the energy and the device. If a daemon is lost, all send their tensors again."""
    own = team.each(lambda: client or team.connect())
    for _ in range(_MOST_LOSSES):
        with contextlib.suppress(DataLost, Unavailable):
            return _compute_on_each_daemon(team, own, job, sizes, progress), own.device
        own = team.each(functools.partial(_working, own))
    return _compute_on_each_daemon(team, own, job, sizes, progress), own.device


def _working(client: Client) -> Client:
    """The client if a daemon has taken it back, and otherwise one of a new daemon."""
    try:
        client.array(0).close()
    except Unavailable:
        return connect(client.backend)
    return client


def _compute_on_each_daemon(
    team: Team,
    client: Client,
    job: CcsdTensors | None,
    sizes: Sizes,
    progress: bool | Report | None,
) -> float:
    pieces = job.pieces() if job else iter(())
    with team.one_for_each_daemon(client) as workers:
        part = team.each(
            lambda: _compute(workers, client, sizes, pieces, progress) if workers else 0
        )
    return team.total(part)


def _compute(
    team: Team,
    client: Client,
    sizes: Sizes,
    pieces: Iterator[Piece],
    progress: bool | Report | None,
) -> float:
    no, nv, is_complex = sizes
    with team.each(lambda: client.empty_tensors(no, nv, is_complex=is_complex)) as tensors:
        while piece := team.first(lambda: next(pieces, None)):
            team.each(functools.partial(tensors.write, *piece))
        team.each(tensors.seal)
        with reporter(progress if team.rank == 0 else False) as report:
            return tensors.triples(part=team.rank, parts=team.size, progress=report).energy
