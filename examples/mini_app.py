"""Grid work, block products and triples, in one process. A daemon is started if none runs.

python mini_app.py
"""

import math

import numpy as np
from numpy.typing import NDArray

import rankmux

client = rankmux.connect()

# A row of atoms with one s function each.
step = 0.25
s_function = {"lmin": 0, "lmax": 0, "npgf": 1, "nsgf": 1, "first_sgf": 0}
tasks = np.zeros(4, rankmux.TASK)
tasks["iatom"] = tasks["jatom"] = tasks["block"] = range(4)
tasks["radius"] = 6
task_list = client.task_list(
    levels=[rankmux.Level(npts_global=(64, 64, 64), dh=step * np.eye(3))],
    kinds=[rankmux.Basis(s_function, sphi=[[1]], zet=[[0.5]])],
    atom_positions=[(x, 8, 8) for x in (5, 7, 9, 11)],
    atom_kinds=[0, 0, 0, 0],
    block_offsets=range(4),
    tasks=tasks,
    orthorhombic=True,
)
grids = task_list.collocate(pab=np.ones(4))
print("charge", step**3 * grids[0].sum())
print("overlap", step**3 * task_list.integrate(grids).hab.sum())

# Four products of 2 x 2 blocks, all added to one. A task is m, n, k and the offsets in a, b and c.
pack, c = client.pack(range(1, 17)), client.array(4)
c.multiply(pack, pack, [(2, 2, 2, i, i, 0) for i in range(0, 16, 4)])
print("product", c.read().sum())


def wavy(*shape: int) -> NDArray[np.float64]:
    return np.reshape([math.sin(i + 1) for i in range(math.prod(shape))], shape, order="F")


no, nv = 2, 3
even = np.full((nv, nv, no, no), 0.5)
tensors = client.tensors(
    ei=[-2, -1],
    ea=[1, 2, 3],
    Tph=wavy(nv, no),
    Tpphh=even,
    Vpphh=even,
    Vhhhp=wavy(no, no, no, nv),
    Vppph=wavy(nv, nv, nv, no),
)
request = tensors.triples_async()
print("triples", request.wait().energy)  # Other work could come first.
