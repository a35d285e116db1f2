"""Grid work, block-sparse products and CCSD(T) triples on the GPU of a rankmux daemon.

Start with `rankmux.connect()`, or with `rankmux.pyscf.ccsd_t(mycc)`. Indices count from zero.
"""

from . import pyscf
from ._client import Client, connect
from ._errors import (
    Cancelled,
    DataLost,
    Error,
    InvalidArgument,
    ResourceExhausted,
    Unavailable,
    Unimplemented,
)
from ._grid import DENSITY, SET, TASK, TAU, Basis, Integrals, Level, TaskList
from ._library import PREFIX, VERSION
from ._multiply import MAX_MULTIPLY_TASKS, MULTIPLY_TASK, Array
from ._request import Request
from ._sparse import SparseMatrix
from ._triples import Energies, Tensors

__version__ = VERSION

__all__ = [
    "DENSITY",
    "MAX_MULTIPLY_TASKS",
    "MULTIPLY_TASK",
    "PREFIX",
    "SET",
    "TASK",
    "TAU",
    "Array",
    "Basis",
    "Cancelled",
    "Client",
    "DataLost",
    "Energies",
    "Error",
    "Integrals",
    "InvalidArgument",
    "Level",
    "Request",
    "ResourceExhausted",
    "SparseMatrix",
    "TaskList",
    "Tensors",
    "Unavailable",
    "Unimplemented",
    "connect",
    "pyscf",
]
