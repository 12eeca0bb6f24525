"""Turning what callers pass into checked arrays, and working through large ones in blocks."""

import math
import numbers
import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any, TypeAlias

import moocore
import numpy as np
from numpy.typing import ArrayLike, NDArray

from morl.errors import InputError, TooLargeError

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Points: TypeAlias = ArrayLike | Iterable[ArrayLike]

MAX_OBJECTIVES = 255  # moocore's limit
MAX_PAIRS = 10**10
MAX_VALUE = 1e150  # its square is still a float
ANY_SIZE = sys.float_info.max  # for functions that only compare
_BLOCK_CELLS = 2**17  # a megabyte of floats, which stays in the processor's cache


def as_points(values: Points, name: str = "points", largest: float = MAX_VALUE) -> Floats:
    """Return `values` as a finite `(n, d)` float array, which may share the caller's memory.

    Only dominated points may have an entry beyond `largest`, as programs mark failures so.
    """
    array = _as_floats(values, name)
    if array.ndim > 0 and array.size == 0:
        raise InputError(f"{name} is empty: it needs at least one row of at least one number")
    if array.ndim != 2:
        raise InputError(
            f"{name} has shape {array.shape}, but must have the shape (rows, objectives): "
            "write one point as [[1, 2]], and two points of one objective as [[1], [2]]"
        )
    if array.shape[1] > MAX_OBJECTIVES:
        raise TooLargeError(
            f"{name} has {array.shape[1]:,} objectives and the limit is {MAX_OBJECTIVES}; "
            "each row must be one point, so it may need transposing"
        )
    if not (-largest <= array.min() and array.max() <= largest):
        _check_finite(array, name)
        size = np.abs(array[moocore.is_nondominated(array, maximise=True)]).max()
        if size > largest:
            raise TooLargeError(
                f"{name} has a value of size {size:g}, and the limit is {largest:g}: rescale it"
            )
    return array


def as_pair(front: Points, reference: Points) -> tuple[Floats, Floats]:
    """Check a scored set and its reference, which must have the same objectives."""
    points, targets = as_points(front, "front"), as_points(reference, "reference")
    if points.shape[1] != targets.shape[1]:
        raise InputError(
            f"front has {points.shape[1]} objectives but reference has {targets.shape[1]}"
        )
    ours, theirs = (list(getattr(each, "columns", ())) for each in (front, reference))
    if ours != theirs and set(ours) == set(theirs):
        raise InputError(f"front has the columns {ours} but reference {theirs}: order them alike")
    return points, targets


def as_vector(values: ArrayLike, name: str, length: int | None = None) -> Floats:
    """Return one finite number per objective. Given a `length`, one bare number serves for all."""
    vector = _as_floats(values, name)
    if vector.ndim == 0 and length is not None:
        vector = np.full(length, vector)
    if vector.ndim != 1 or not vector.size or length not in (None, vector.size):
        wanted = "one number" if length is None else f"{length} numbers, one"
        raise InputError(f"{name} has shape {vector.shape}, but must hold {wanted} per objective")
    _check_finite(vector, name)
    return vector


def as_number(value: object, name: str, *, at_least: float = -math.inf) -> float:
    """Return a finite float that is no less than `at_least`."""
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if float(value) < at_least:
        raise InputError(f"{name} must be at least {at_least:g}, not {value!r}")
    return float(value)


def check_pairs(first: int, second: int, work: str, limit: int = MAX_PAIRS) -> None:
    """Refuse a comparison of everything with everything that would run for minutes."""
    if first * second > limit:
        raise TooLargeError(
            f"{work} would compare {first:,} × {second:,} pairs, and the limit is {limit:,}: "
            "thin out one of the two"
        )


def blocks(rows: int, cells_per_row: int) -> Iterator[slice]:
    """Cut `rows` into slices whose intermediate arrays stay small."""
    step = max(8, _BLOCK_CELLS // cells_per_row)
    return (slice(start, start + step) for start in range(0, rows, step))


def best_linear(points: Floats, weights: Floats) -> Floats:
    """The largest `w · v` over the points, for each row `w` of `weights`."""
    best = np.empty(len(weights))
    # NumPy reduces fastest along the longer side of the product.
    if len(points) > 512:
        columns = np.ascontiguousarray(points.T)
        for block in blocks(len(weights), len(points)):
            (weights[block] @ columns).max(axis=1, out=best[block])
    else:
        for block in blocks(len(weights), 4 * len(points)):
            (points @ weights[block].T).max(axis=0, out=best[block])
    return best


def _as_floats(values: Any, name: str) -> Floats:
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    if isinstance(values, str | bytes | Mapping):
        raise InputError(
            f"{name} must be an array of numbers, not a {type(values).__name__}; "
            "morl.read_fronts(path) reads a file, and maps each set's name to its array"
        )
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    elif isinstance(values, Iterable) and not hasattr(values, "__array__"):
        values = list(values)
    try:
        try:
            array = np.asarray(values)
        except (RuntimeError, TypeError):  # tensors with gradients, on a GPU or in bfloat16
            array = np.asarray(values := _listed(values))
        if array.dtype.kind == "O":
            array = np.asarray(array.tolist())
        if array.dtype.kind in "biufO":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} {_first_fault(values)}")


def _listed(values: Any) -> Any:
    if hasattr(values, "tolist"):
        return values.tolist()
    return [_listed(each) for each in values] if isinstance(values, list | tuple) else values


def _first_fault(values: Any) -> str:
    """Say where `values` stops being a table of real numbers."""
    if hasattr(values, "__array__"):
        values = np.asarray(values).tolist()
    width = None
    for row, point in enumerate(values if isinstance(values, list) else []):
        cells = list(point) if isinstance(point, Iterable) and isinstance(point, Sized) else [point]
        for column, cell in enumerate([point] if isinstance(point, str) else cells):
            if not isinstance(cell, numbers.Real):
                return f"has {cell!r} at row {row}, column {column}, where a real number must be"
        width = len(cells) if width is None else width
        if len(cells) != width:
            return f"is ragged: row {row} has {len(cells)} values but row 0 has {width}"
    return "must be an array of real numbers"


def _check_finite(array: Floats, name: str) -> None:
    finite = np.isfinite(array)
    if not finite.all():
        at = tuple(np.argwhere(~finite)[0])
        where = f"row {at[0]}, column {at[1]}" if array.ndim == 2 else f"position {at[0]}"
        value = "NaN" if np.isnan(array[at]) else array[at]
        raise InputError(f"{name} has {value} at {where}; every value must be finite")
