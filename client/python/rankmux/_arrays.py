"""Turns what users pass into what the C library reads, or refuses it by name.

A conversion never loses a value. An array that already suits is not copied.
"""

from collections.abc import Mapping
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import InvalidArgument

Doubles: TypeAlias = NDArray[np.float64]
Shape: TypeAlias = tuple[int | None, ...]  # None stands for any length.
Records: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


def _check_shape(name: str, array: NDArray[Any], shape: Shape) -> None:
    if array.ndim != len(shape) or any(
        wanted not in (None, given) for given, wanted in zip(array.shape, shape, strict=True)
    ):
        wanted = str(shape).replace("None", "n")
        raise InvalidArgument(f"{name} has shape {array.shape}, and must have {wanted}")


def checked(name: str, value: ArrayLike, dtype: DTypeLike, shape: Shape | None) -> NDArray[Any]:
    """Returns an array that can be cast to `dtype`, in whatever type and layout it has."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InvalidArgument(f"{name} is no array: {error}") from None
    target = np.dtype(dtype)
    if shape is not None:
        _check_shape(name, array, shape)
    if array.size == 0 or np.can_cast(array.dtype, target):
        return array
    if array.dtype.kind not in "iu" or target.kind not in "iu":
        raise InvalidArgument(f"{name} has dtype {array.dtype}, which {target} cannot hold")
    limits = np.iinfo(target)
    for extreme in (int(array.min()), int(array.max())):
        if not limits.min <= extreme <= limits.max:
            raise InvalidArgument(f"{name} has {extreme}, outside {limits.min}..{limits.max}")
    return array


def as_input(name: str, value: ArrayLike, dtype: DTypeLike, shape: Shape) -> NDArray[Any]:
    return np.require(checked(name, value, dtype, shape), dtype, ("C", "ALIGNED"))


def as_integer(name: str, value: SupportsIndex, dtype: DTypeLike = np.uint64) -> int:
    return int(checked(name, np.asarray(value), dtype, ()))


def as_output(name: str, array: Doubles, shape: Shape) -> Doubles:
    """Results written to a converted copy would be lost, so this only checks."""
    if not isinstance(array, np.ndarray):
        raise InvalidArgument(f"{name} is a {type(array).__name__}, and must be a NumPy array")
    if array.dtype != np.float64:
        raise InvalidArgument(f"{name} has dtype {array.dtype}, and must have float64")
    _check_shape(name, array, shape)
    if not array.flags.c_contiguous:
        raise InvalidArgument(f"{name} is not contiguous in C order")
    if not array.flags.writeable:
        raise InvalidArgument(f"{name} is read-only")
    return array


def _columns_of(name: str, value: Records, fields: tuple[str, ...]) -> Mapping[str, ArrayLike]:
    if isinstance(value, Mapping):
        return value
    rows = value if isinstance(value, np.ndarray) else checked(name, value, np.float64, None)
    if rows.dtype.names is not None:
        return {field: rows[field] for field in rows.dtype.names}
    if rows.size > 0:
        _check_shape(name, rows, (None, len(fields)))
    return dict(zip(fields, rows.reshape(-1, len(fields)).T, strict=True))


def as_records(name: str, value: Records, dtype: np.dtype[np.void]) -> NDArray[np.void]:
    """Takes a structured array, a mapping from fields to columns, or rows of integers.

    Fields go by name, where NumPy would go by position. In a mapping one value can stand for all.
    """
    if isinstance(value, np.ndarray) and value.dtype == dtype:
        return as_input(name, value, dtype, (None,))
    fields = dtype.names or ()
    given = _columns_of(name, value, fields)
    if odd := sorted(set(given) ^ set(fields)):
        verb = "lacks the field" if odd[0] in fields else "has the unknown field"
        raise InvalidArgument(f"{name} {verb} {odd[0]!r}; the fields are {', '.join(fields)}")
    columns = {f: checked(f"{name}[{f!r}]", given[f], dtype[f].base, None) for f in fields}
    lengths = [len(column) for f, column in columns.items() if column.ndim > dtype[f].ndim]
    records = np.zeros(lengths[0] if lengths else 1, dtype)
    for field, column in columns.items():
        if column.size > 0 or len(records) > 0:
            if column.shape != dtype[field].shape:
                _check_shape(f"{name}[{field!r}]", column, records[field].shape)
            records[field] = column
    return records
