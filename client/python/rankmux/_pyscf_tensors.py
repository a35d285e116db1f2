"""Reads the tensors of (T) from PySCF's objects."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import checked
from ._errors import InvalidArgument
from ._pyscf_call import Call, Unsupported
from ._shared_job import Piece

# Their integrals are those of `with_df`.
_FITTED = ("pyscf.cc.dfccsd", "pyscf.cc.dfuccsd")


class _Space(NamedTuple):
    """The correlated orbitals of one spin."""

    no: int
    nv: int
    coefficients: NDArray[Any]
    fock: NDArray[Any]
    energies: NDArray[Any]


def _attribute(first: str, second: str, spins: str) -> str:
    """PySCF names its integrals in the chemists' order, with capitals for beta."""
    return "".join(
        p.upper() if s == "b" else p for p, s in zip((first, second), spins, strict=True)
    )


class PyscfTensors:
    """A closed shell has only the spin "a"."""

    def __init__(self, call: Call) -> None:
        call.check()
        self._call = call
        mycc, is_open = call.mycc, call.is_open_shell
        source = mycc.ao2mo if call.eris is None else type(call.eris)
        self._is_fitted = getattr(source, "__module__", "") in _FITTED and hasattr(mycc, "with_df")

        eris = self._orbitals_alone() if self._is_fitted and call.eris is None else self._eris
        of_spins = (
            zip(mycc.nocc, eris.mo_coeff, (eris.focka, eris.fockb), eris.mo_energy, strict=True)
            if is_open
            else [(mycc.nocc, eris.mo_coeff, eris.fock, eris.mo_energy)]
        )
        self._spaces = {
            spin: _Space(int(no), len(energies) - int(no), coefficients, fock, np.real(energies))
            for spin, (no, coefficients, fock, energies) in zip("ab", of_spins, strict=False)
        }
        if is_open and (len(call.t1), len(call.t2)) != (2, 3):
            raise InvalidArgument("for an open shell, t1 must have two blocks and t2 three")
        self._t1 = self._amplitudes("t1", ("a", "b"), call.t1 if is_open else [call.t1])
        self._t2 = self._amplitudes("t2", ("aa", "ab", "bb"), call.t2 if is_open else [call.t2])
        for no, _, _, _, energies in self._spaces.values():
            if energies[:no].max(initial=-np.inf) >= energies[no:].min(initial=np.inf):
                raise Unsupported("an occupied orbital's energy is not below all virtual ones")

    def _amplitudes(
        self, name: str, names: tuple[str, ...], blocks: Any
    ) -> dict[str, NDArray[Any]]:
        def shape(spins: str) -> tuple[int, ...]:
            spaces = [self._spaces[spin] for spin in spins]
            return *(space.no for space in spaces), *(space.nv for space in spaces)

        return {
            spins: checked(name, block, np.complex128, shape(spins))
            for spins, block in zip(names, blocks, strict=False)
        }

    @functools.cached_property
    def _eris(self) -> Any:
        mycc, eris = self._call.mycc, self._call.eris
        return mycc.ao2mo(mycc.mo_coeff) if eris is None else eris

    def _orbitals_alone(self) -> Any:
        """What `ao2mo` begins with. It would go on to write all (ia|bc) to disk."""
        from pyscf.cc import ccsd, uccsd

        eris = (uccsd if self._call.is_open_shell else ccsd)._ChemistsERIs()
        eris._common_init_(self._call.mycc, self._call.mycc.mo_coeff)
        return eris

    @property
    def is_empty(self) -> bool:
        """Whether it has too few electrons or virtual orbitals for any triple."""
        per_orbital = 2 // len(self._spaces)
        no, nv = map(sum, zip(*(space[:2] for space in self._spaces.values()), strict=True))
        return bool(per_orbital * min(no, nv) < 3)

    def largest_off_diagonal(self) -> float:
        """Of the Fock matrix's blocks that (T) takes to be diagonal."""
        blocks = (
            b
            for s in self._spaces.values()
            for b in (s.fock[: s.no, : s.no], s.fock[s.no :, s.no :])
        )
        return max(float(abs(np.triu(block, 1)).max(initial=0)) for block in blocks)

    def fingerprint(self) -> list[float]:
        """Numbers that change with the job and with any mixing of orbitals, but not with signs."""
        parts: list[Any] = [[self._singles_weight]]
        parts += [space.energies for space in self._spaces.values()]
        parts += [abs(t1).sum(axis=0) for t1 in self._t1.values()]
        for t2 in self._t2.values():
            parts.append(sum((abs(of_i).sum(axis=(0, 2)) for of_i in t2), np.zeros(t2.shape[2])))
        return [float(number) for part in parts for number in part]

    @property
    def _singles_weight(self) -> int:
        return 2 if self._call.method == "qcisd_t" else 1

    def _uses_factors(self, may_fit: bool) -> bool:
        arrays = *self._t1.values(), *self._t2.values(), self._spaces["a"].coefficients
        return may_fit and self._is_fitted and not any(map(np.iscomplexobj, arrays))

    def sizes(self, may_fit: bool) -> dict[str, Any]:
        """The arguments of Client.empty_tensors."""
        no, nv = zip(*(space[:2] for space in self._spaces.values()), strict=True)
        sizes = {"no": no, "nv": nv} if len(no) == 2 else {"no": no[0], "nv": nv[0]}
        if self._uses_factors(may_fit):
            return sizes | {"naux": self._call.mycc.with_df.get_naoaux()}
        arrays = *self._t1.values(), *self._t2.values(), self._eris.ovoo, self._spaces["a"].fock
        return sizes | {"is_complex": any(map(np.iscomplexobj, arrays))}

    def pieces(self, may_fit: bool) -> Iterator[Piece]:
        for spin, (no, _, _, fock, energies) in self._spaces.items():
            yield Piece("ei", energies[:no], 0, spin)
            yield Piece("ea", energies[no:], 0, spin)
            yield Piece("Tph", self._singles_weight * self._t1[spin].T, 0, spin)
            yield Piece("Fph", self._singles_weight * fock[no:, :no], 0, spin)
        for spins, t2 in self._t2.items():
            for j in range(t2.shape[1]):
                yield Piece("Tpphh", t2[:, j : j + 1].transpose(2, 3, 0, 1), j, spins)
        yield from self._factors() if self._uses_factors(may_fit) else self._integrals()

    def _integrals(self) -> Iterator[Piece]:
        """PySCF keeps (ia|bc) packed, and often on disk, so that comes one i at a time."""
        for s, t in itertools.product(self._spaces, repeat=2):
            if self._spaces[t].no == 0 or self._spaces[t].nv == 0:
                continue
            if s + t in self._t2 and self._t2[s + t].size > 0:
                ovov = np.asarray(getattr(self._eris, _attribute("ov", "ov", s + t)))
                yield Piece("Vpphh", ovov.transpose(1, 3, 0, 2).conj(), 0, s + t)
            ovoo = np.asarray(getattr(self._eris, _attribute("ov", "oo", t + s)))
            yield Piece("Vhhhp", ovoo.transpose(2, 0, 3, 1), 0, s + t)
            get_ovvv = getattr(self._eris, "get_" + _attribute("ov", "vv", t + s))
            for i in range(self._spaces[t].no if self._spaces[s].nv > 0 else 0):
                ovvv = get_ovvv(slice(i, i + 1))
                yield Piece("Vppph", ovvv.transpose(3, 1, 2, 0).conj(), i, s + t)

    def _factors(self) -> Iterator[Piece]:
        """They come a few fitting functions at a time. Only those that have a hole are kept."""
        from pyscf import lib

        with_holes: dict[str, list[NDArray[Any]]] = {spin: [] for spin in self._spaces}
        start = 0
        for packed in self._call.mycc.with_df.loop(64):
            in_basis = lib.unpack_tril(packed)
            for spin, (no, _, orbitals, _, _) in self._spaces.items():
                factors = orbitals.T @ in_basis @ orbitals
                with_holes[spin].append(factors[:, :no].copy())
                yield Piece("Lpp", factors[:, no:, no:].T, start, spin)
                yield Piece("Lph", factors[:, :no, no:].T, start, spin)
            start += len(packed)
        whole = {spin: np.concatenate(blocks) for spin, blocks in with_holes.items()}
        for s, t in itertools.product(self._spaces, repeat=2):
            oo, ov = whole[s][:, :, : self._spaces[s].no], whole[t][:, :, self._spaces[t].no :]
            yield Piece("Vhhhp", np.tensordot(oo, ov, (0, 0)).transpose(0, 2, 1, 3), 0, s + t)
