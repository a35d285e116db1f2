"""The (T) correction for PySCF.

mycc = cc.CCSD(mf, frozen=2).run()
e_t = rankmux.pyscf.ccsd_t(mycc)  # In place of mycc.ccsd_t().
"""

import os
import warnings
from typing import Any

from ._client import Client
from ._errors import DataLost, ResourceExhausted, Unavailable, Unimplemented
from ._progress import Report, reporter
from ._pyscf_call import Call
from ._pyscf_tensors import PyscfTensors
from ._shared_job import SharedJob
from ._team import MpiTeam, Team

__all__ = ["ccsd_t", "qcisd_t"]

# In hartree. The orbitals of a solvent or of a fitted SCF stay below it, and Kohn-Sham ones do not.
_FAR_FROM_DIAGONAL = 3e-3


def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    progress: bool | Report | None = None,
    comm: Any = None,
    client: Client | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    strict: bool = False,
) -> float:
    """Returns what `mycc.ccsd_t(t1, t2, eris)` does, and changes none of these.

    If a daemon is lost, it goes on with another. If none can serve, or rankmux lacks this kind of
    (T), it warns, and lets PySCF do the work. For a QCISD object it is `qcisd_t`.

    Args:
      progress: whether to draw a bar on stderr, or a function that is given the fraction done. By
        default a terminal gets a bar.
      comm: an mpi4py communicator, all of whose ranks make this call and get the result. Only
        rank 0's `mycc` counts, and the others may pass None.
      client: the one daemon to use. By default each visible GPU computes a part.
      checkpoint: a file that keeps the sum so far. A later call resumes from it.
      strict: whether to raise where PySCF would do the work.

    Raises:
      InvalidArgument: if `mycc` has no amplitudes, or the checkpoint is another job's.
    """
    return _correction(Call(mycc, t1, t2, eris), progress, comm, client, checkpoint, strict)


def qcisd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    progress: bool | Report | None = None,
    comm: Any = None,
    client: Client | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    strict: bool = False,
) -> float:
    """Returns what `mycc.qcisd_t(t1, t2, eris)` does. The arguments are those of `ccsd_t`."""
    call = Call(mycc, t1, t2, eris, "qcisd_t")
    return _correction(call, progress, comm, client, checkpoint, strict)


def _correction(
    call: Call,
    progress: bool | Report | None,
    comm: Any,
    client: Client | None,
    checkpoint: str | os.PathLike[str] | None,
    strict: bool,
) -> float:
    team = Team() if comm is None else MpiTeam(comm)
    try:
        # Only rank 0's tensors are used. Another rank's SCF may mix degenerate orbitals
        # differently, and partial sums over different orbitals do not add up.
        tensors = team.each(lambda: PyscfTensors(call) if team.rank == 0 else None)
        if team.first(lambda: tensors and tensors.is_empty):
            return 0.0
        job = SharedJob(team, tensors, checkpoint)
        with reporter(progress if team.rank == 0 else False) as report:
            energy = job.compute(client, report)
    except (DataLost, ResourceExhausted, Unavailable, Unimplemented) as error:
        if strict:
            raise
        if team.rank == 0:
            _warn(f"{error}; PySCF computes (T) itself")
        return team.first(call.by_pyscf)
    if tensors:
        if (element := tensors.largest_off_diagonal()) > _FAR_FROM_DIAGONAL:
            _warn(
                f"the Fock matrix is far from diagonal, with {element:.1e} Ha between two occupied "
                "or two virtual orbitals. Like PySCF's, this (T) leaves such elements out; "
                "semicanonical orbitals have none"
            )
        call.log(energy, job.devices)
    return energy


def _warn(message: str) -> None:
    warnings.warn("rankmux: " + message.removeprefix("rankmux: "), RuntimeWarning, stacklevel=4)
