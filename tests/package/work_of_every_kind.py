"""The program whose packets are recorded for each release; see packets.py."""

import numpy as np

import rankmux

random = np.random.default_rng(1).random
client = rankmux.connect(start=False)

tasks = np.zeros(2, rankmux.TASK)
tasks["jatom"] = tasks["block"] = 0, 1
tasks["rab"][1] = 0.9, 0.4, -0.3
tasks["radius"] = 3
s_and_p = {"lmin": 0, "lmax": 1, "npgf": 1, "nsgf": 4, "first_sgf": 0}
with client.task_list(
    levels=[rankmux.Level(npts_global=(8, 9, 10), dh=0.5 * np.eye(3))],
    kinds=[rankmux.Basis(s_and_p, sphi=np.eye(4), zet=[[1.2]])],
    atom_positions=[(1.1, 2.2, 2.1), (2.0, 2.6, 1.8)],
    atom_kinds=[0, 0],
    block_offsets=[0, 16],
    tasks=tasks,
    orthorhombic=True,
) as task_list:
    pab = random(32)
    task_list.integrate(task_list.collocate(pab), pab, forces=True, virial=True)

with client.pack(random(24)) as pack, client.array(4) as c:
    c.grow(10)
    c.write(random(10))
    c.multiply(pack, pack, [(2, 2, 3, 0, 6, 0), (3, 2, 2, 12, 18, 4)], alpha=0.7)
    c.read()

no, nv = 2, 3
even = np.full((nv, nv, no, no), 0.5)
with client.tensors(
    ei=[-2, -1],
    ea=[1, 2, 3],
    Tph=random((nv, no)),
    Tpphh=even,
    Vpphh=even,
    Vhhhp=random((no, no, no, nv)),
    Vppph=random((nv, nv, nv, no)),
) as tensors:
    tensors.triples()

pairs = ("aa", "ab", "ba", "bb")
with client.tensors(
    ei={"a": [-2, -1], "b": [-1.9, -0.8]},
    ea={"a": [1, 2, 3], "b": [1.1, 2.2, 3.3]},
    Tph={spin: random((nv, no)) for spin in "ab"},
    Tpphh={"aa": 0 * even, "ab": random(even.shape), "bb": 0 * even},
    Vpphh={"aa": even, "ab": random(even.shape), "bb": even},
    Vhhhp={spins: random((no, no, no, nv)) for spins in pairs},
    Vppph={spins: random((nv, nv, nv, no)) for spins in pairs},
) as tensors:
    tensors.triples()

matrix = rankmux.SparseMatrix([2, 3], [2, 3], [(0, 0), (1, 0), (1, 1)], random(19))
client.sparse_multiply(matrix, matrix, transpose_b=True, filter_eps=1e-6)
