"""The (T) correction for PySCF.

mycc = cc.CCSD(mf, frozen=2).run()
e_t = rankmux.pyscf.ccsd_t(mycc)  # In place of mycc.ccsd_t().
"""

import functools
from collections.abc import Iterator
from typing import Any

from ._client import Client
from ._progress import Report, reporter
from ._pyscf_job import CcsdTensors, Piece, Sizes
from ._team import MpiTeam, Team

__all__ = ["ccsd_t"]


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
    pieces = job.pieces() if job else iter(())

    own = team.each(lambda: client or team.connect())
    with team.one_for_each_daemon(own) as workers:
        part = team.each(lambda: _compute(workers, own, sizes, pieces, progress) if workers else 0)
    energy = team.total(part)
    if job:
        from pyscf.lib import logger

        name = type(mycc).__name__
        logger.note(mycc, "%s(T) correction = %.15g  (rankmux on %s)", name, energy, own.device)
    return energy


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
