"""The atomisation energy of water with CCSD(T), for which the atoms are open shells.

python pyscf_atomisation.py
"""

from pyscf import cc, gto, scf

import rankmux

KCAL_PER_MOL = 627.5095


def ccsd_t_energy(atoms: str, unpaired: int, frozen: int) -> float:
    molecule = gto.M(atom=atoms, spin=unpaired, basis="cc-pvdz", verbose=0)
    mean_field = scf.UHF(molecule) if unpaired else scf.RHF(molecule)
    mycc = cc.CCSD(mean_field.run(), frozen=frozen).run()
    return float(mycc.e_tot) + rankmux.pyscf.ccsd_t(mycc)


water = ccsd_t_energy("O 0 0 0.1173; H 0 0.7572 -0.4692; H 0 -0.7572 -0.4692", unpaired=0, frozen=1)
oxygen = ccsd_t_energy("O", unpaired=2, frozen=1)
hydrogen = ccsd_t_energy("H", unpaired=1, frozen=0)
print(f"Atomisation energy: {KCAL_PER_MOL * (oxygen + 2 * hydrogen - water):.2f} kcal/mol")
