"""The arguments of a call of PySCF's (T), and whether rankmux has that kind of it."""

import copy
from typing import Any

from ._errors import InvalidArgument, Unimplemented


class Unsupported(Unimplemented, InvalidArgument):
    """A kind of (T) that only PySCF has."""


class Call:
    """Only the methods look at `mycc`, which may be None on most ranks."""

    def __init__(self, mycc: Any, t1: Any, t2: Any, eris: Any, method: str = "ccsd_t") -> None:
        self.mycc, self.eris = mycc, eris
        self.t1: Any = getattr(mycc, "t1", None) if t1 is None else t1
        self.t2: Any = getattr(mycc, "t2", None) if t2 is None else t2
        self._method = method

    @property
    def method(self) -> str:
        """A QCISD object has no CCSD(T) of its own."""
        from pyscf.cc import qcisd

        return "qcisd_t" if isinstance(self.mycc, qcisd.QCISD) else self._method

    @property
    def is_open_shell(self) -> bool:
        from pyscf.cc import uccsd

        return isinstance(self.mycc, uccsd.UCCSD)

    def check(self) -> None:
        from pyscf.cc import ccsd, qcisd, uccsd

        kind = type(self.mycc).__name__
        if not hasattr(self.mycc, self.method):
            raise InvalidArgument(f"mycc is a {kind}, which has no {self.method}")
        if self.t1 is None or self.t2 is None:
            raise InvalidArgument("mycc has no amplitudes: run it first")
        if hasattr(self.mycc, "khelper"):
            raise Unsupported(f"this {kind} has k-points, for which rankmux has no (T)")
        if not isinstance(self.mycc, ccsd.CCSD | uccsd.UCCSD | qcisd.QCISD):
            raise Unsupported(f"mycc is a {kind}, for which rankmux has no (T)")

    def by_pyscf(self) -> float:
        """PySCF reorders the amplitudes in place while it works, so it gets copies."""
        t1, t2 = copy.deepcopy((self.t1, self.t2))
        energy: float = getattr(self.mycc, self.method)(t1, t2, self.eris)
        return energy

    def log(self, energy: float, devices: str) -> None:
        from pyscf.lib import logger

        name = type(self.mycc).__name__
        logger.note(self.mycc, "%s(T) correction = %.15g  (rankmux on %s)", name, energy, devices)
