"""CCSD(T) for water, with the triples on the GPUs of all nodes.

python pyscf_water.py
mpirun -n 4 python pyscf_water.py
"""

from mpi4py import MPI
from pyscf import cc, gto, scf

import rankmux

mycc = None
if MPI.COMM_WORLD.rank == 0:  # PySCF itself runs on one rank.
    water = gto.M(atom="O 0 0 0; H 0 -0.757 0.587; H 0 0.757 0.587", basis="cc-pvdz")
    mycc = cc.CCSD(scf.RHF(water).run(), frozen=1).run()

correction = rankmux.pyscf.ccsd_t(mycc, comm=MPI.COMM_WORLD)  # Without MPI, leave out comm.
if mycc is not None:
    print("E(CCSD(T))", mycc.e_tot + correction)
