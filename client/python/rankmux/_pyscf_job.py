"""Reads the tensors of (T) from a CCSD object of PySCF, if (T) is defined for it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidArgument

# In hartree. An SCF at PySCF's default thresholds stays below it.
MAX_OFF_DIAGONAL_FOCK = 1e-4


class Piece(NamedTuple):
    """The arguments of Tensors.write."""

    name: str
    values: NDArray[Any]
    start: int = 0


class Sizes(NamedTuple):
    no: int
    nv: int
    is_complex: bool


def _check_closed_shell(mycc: Any) -> None:
    from pyscf.cc import ccsd, gccsd, uccsd

    kind = type(mycc).__name__
    if isinstance(mycc, uccsd.UCCSD | gccsd.GCCSD):
        raise InvalidArgument(f"{kind} is for open shells, and rankmux has only closed-shell (T)")
    if not isinstance(mycc, ccsd.CCSD):
        raise InvalidArgument(f"mycc is a {kind}, and must be a restricted CCSD object of PySCF")
    if np.ndim(mycc.mo_occ[0]) > 0:
        raise InvalidArgument(f"this {kind} has k-points, for which rankmux has no (T)")
    if not np.isin(mycc.mo_occ, (0, 2)).all():
        raise InvalidArgument("mo_occ has open shells, and rankmux has only closed-shell (T)")


def _check_canonical(fock: NDArray[Any]) -> None:
    off_diagonal = abs(fock - np.diag(fock.diagonal()))
    p, q = np.unravel_index(off_diagonal.argmax(), fock.shape)
    if off_diagonal[p, q] > MAX_OFF_DIAGONAL_FOCK:
        raise InvalidArgument(
            f"the orbitals are not canonical Hartree-Fock ones: the Fock matrix has "
            f"{off_diagonal[p, q]:.1e} between the correlated orbitals {p} and {q}, and the limit "
            f"is {MAX_OFF_DIAGONAL_FOCK:.0e}. Converge the SCF further, and do not rotate them"
        )


class CcsdTensors:
    def __init__(self, mycc: Any, t1: Any, t2: Any, eris: Any) -> None:
        _check_closed_shell(mycc)
        self._mycc = mycc
        self._t1 = mycc.t1 if t1 is None else t1
        self._t2 = mycc.t2 if t2 is None else t2
        if self._t1 is None or self._t2 is None:
            raise InvalidArgument("mycc has no amplitudes: run it first")
        self._eris = mycc.ao2mo(mycc.mo_coeff) if eris is None else eris
        _check_canonical(self._eris.fock)
        no, nv = self._t1.shape
        is_complex = any(map(np.iscomplexobj, (self._t1, self._t2, self._eris.ovoo)))
        self.sizes = Sizes(no, nv, is_complex)

    def energy_by_pyscf(self) -> float:
        """PySCF's own (T) reorders the amplitudes in place while it works, so it gets copies."""
        return float(self._mycc.ccsd_t(self._t1.copy(), self._t2.copy(), self._eris))

    def pieces(self) -> Iterator[Piece]:
        """PySCF keeps (ia|bc) packed, and often on disk, so that comes one i at a time."""
        no, eris = self.sizes.no, self._eris
        yield Piece("ei", eris.mo_energy[:no])
        yield Piece("ea", eris.mo_energy[no:])
        yield Piece("Tph", self._t1.T)
        yield Piece("Tpphh", self._t2.transpose(2, 3, 0, 1))
        yield Piece("Vpphh", np.asarray(eris.ovov).transpose(1, 3, 0, 2).conj())
        yield Piece("Vhhhp", np.asarray(eris.ovoo).transpose(2, 0, 3, 1))
        for i in range(no):
            yield Piece("Vppph", eris.get_ovvv(slice(i, i + 1)).transpose(3, 1, 2, 0).conj(), i)
