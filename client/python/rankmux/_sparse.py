"""Products of block-sparse matrices, as docs/sparse.md defines them."""

import ctypes
import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Doubles, as_input, as_integer, checked
from ._errors import InvalidArgument
from ._library import CONSTANTS, STRUCTS, Struct
from ._session import Session

Indices = NDArray[np.int32]
Limits = tuple[int, int] | None

_SYMMETRIES = {name: CONSTANTS[name.upper()] for name in ("general", "symmetric", "antisymmetric")}
_RULES = {name: CONSTANTS["RULES_" + name.upper()] for name in ("dbcsr", "dbm", "early_dbm")}


@dataclasses.dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Blocks of any sizes.

    `blocks` has a row and a column for each. Their `values` lie end to end, each block column by
    column. A "symmetric" or "antisymmetric" matrix has only the blocks with row <= column.
    """

    row_sizes: ArrayLike
    column_sizes: ArrayLike
    blocks: ArrayLike = ()
    values: ArrayLike = ()
    symmetry: str = "general"
    flops: int = 0
    """Of the product that has made it."""


class _Operand(NamedTuple):
    """A matrix as the C library takes it. The sizes are those after op."""

    rows: Indices
    columns: Indices
    struct: Struct


def _choose(name: str, choice: str, choices: dict[str, int]) -> int:
    if choice not in choices:
        raise InvalidArgument(f"{name} is {choice!r}, and must be one of {', '.join(choices)}")
    return choices[choice]


def _from_scipy(name: str, matrix: Any, session: Session) -> SparseMatrix:
    if not hasattr(matrix, "tobsr"):
        kind = type(matrix).__name__
        raise InvalidArgument(f"{name} is a {kind}, and must be a SparseMatrix or one of SciPy's")
    bsr = matrix.tobsr()
    if not bsr.has_canonical_format:  # To SciPy, a block that comes twice is a sum.
        bsr = bsr.copy()
        bsr.sum_duplicates()
    height, width = bsr.blocksize
    count = int(bsr.indptr[-1])
    values = session.empty([count, width, height])
    values[...] = checked(name, bsr.data[:count], np.float64, None).transpose(0, 2, 1)
    rows = np.repeat(np.arange(len(bsr.indptr) - 1), np.diff(bsr.indptr))
    return SparseMatrix(
        np.full(bsr.shape[0] // height, height),
        np.full(bsr.shape[1] // width, width),
        np.stack([rows, bsr.indices[:count]], axis=1),
        values.reshape(-1),
    )


def _to_scipy(like: Any, rows: Indices, columns: Indices, blocks: Indices, values: Doubles) -> Any:
    height, width = (int(sizes[0]) if sizes.size else 1 for sizes in (rows, columns))
    data = np.ascontiguousarray(values.reshape(-1, width, height).transpose(0, 2, 1))
    starts = np.searchsorted(blocks[:, 0], np.arange(rows.size + 1))
    shape = rows.size * height, columns.size * width
    return type(like.tobsr())((data, blocks[:, 1].copy(), starts), shape=shape)


def _operand(name: str, given: Any, transposed: bool, session: Session) -> _Operand:
    matrix = given if isinstance(given, SparseMatrix) else _from_scipy(name, given, session)
    rows = as_input(f"{name}.row_sizes", matrix.row_sizes, np.int32, (None,))
    columns = as_input(f"{name}.column_sizes", matrix.column_sizes, np.int32, (None,))
    places = matrix.blocks if np.size(matrix.blocks) > 0 else np.empty((0, 2), np.int32)
    blocks = as_input(f"{name}.blocks", places, np.int32, (None, 2))
    values = as_input(f"{name}.values", matrix.values, np.float64, (None,))
    struct = STRUCTS["sparse_matrix"](
        nblocks=len(blocks),
        blocks=blocks,
        nvalues=values.size,
        values=values,
        symmetry=_choose(f"{name}.symmetry", matrix.symmetry, _SYMMETRIES),
        transposed=bool(transposed),
    )
    return _Operand(columns, rows, struct) if transposed else _Operand(rows, columns, struct)


def _axis(name: str, sizes: Indices, others: Indices, owners: str, limits: Limits) -> Struct:
    if not np.array_equal(sizes, others):
        raise InvalidArgument(f"{owners} have different block sizes")
    begin, end = (as_integer(name, limit, np.int64) for limit in limits or (0, 0))
    if limits is not None and begin >= end:
        raise InvalidArgument(f"{name} is {limits}, which is no range")
    return STRUCTS["sparse_axis"](nblocks=sizes.size, sizes=sizes, begin=begin, end=end)


def sparse_multiply(
    session: Session,
    matrices: tuple[Any, Any, Any],
    transposes: tuple[bool, bool],
    limits: tuple[Limits, Limits, Limits],
    rules: str,
    retain_sparsity: bool,
    **numbers: float,
) -> Any:
    """See `Client.sparse_multiply`."""
    a = _operand("a", matrices[0], transposes[0], session)
    b = _operand("b", matrices[1], transposes[1], session)
    old = SparseMatrix(a.rows, b.columns) if matrices[2] is None else matrices[2]
    c = _operand("c", old, False, session)
    desc = STRUCTS["sparse_desc"](
        rows=_axis("rows", a.rows, c.rows, "the rows of op(a) and of c", limits[0]),
        inner=_axis(
            "inner", a.columns, b.rows, "the columns of op(a) and the rows of op(b)", limits[1]
        ),
        columns=_axis("columns", b.columns, c.columns, "the columns of op(b) and of c", limits[2]),
        a=a.struct,
        b=b.struct,
        c=c.struct,
        retain_sparsity=bool(retain_sparsity),
        rules=_choose("rules", rules, _RULES),
        **{name: float(as_input(name, value, np.float64, ())) for name, value in numbers.items()},
    )
    result: Any = STRUCTS["sparse_result"]()
    session.call("sparse_multiply", ctypes.byref(desc), ctypes.byref(result))
    blocks = session.adopt(
        ctypes.cast(result.blocks, ctypes.c_void_p).value, [result.nblocks, 2], np.int32
    )
    values = session.adopt(
        ctypes.cast(result.values, ctypes.c_void_p).value, [result.nvalues], np.float64
    )

    if any(isinstance(matrix, SparseMatrix) for matrix in matrices):
        symmetry = old.symmetry if isinstance(old, SparseMatrix) else "general"
        return SparseMatrix(a.rows, b.columns, blocks, values, symmetry, result.flops)
    return _to_scipy(matrices[0], a.rows, b.columns, blocks, values)
