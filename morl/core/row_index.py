"""A hash table that numbers distinct rows (states, observations) inside kernels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from morl.core.arrays import Array, Ints
from morl.core.compile.kernel import kernel

ABSENT = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class RowIndex(NamedTuple):
    rows: Array  # (capacity, width), in the order of arrival
    slots: Ints  # open addressing; a power of two, at most half full
    size: Ints  # one entry: the rows in use


def new_row_index(capacity: int, width: int, dtype: DTypeLike) -> RowIndex:
    slots = np.full(1 << (2 * capacity).bit_length(), ABSENT, dtype=np.int32)
    return RowIndex(np.zeros((capacity, width), dtype), slots, np.zeros(1, dtype=np.int64))


def index_of(rows: Array) -> RowIndex:
    index = new_row_index(len(rows), rows.shape[1], rows.dtype)
    _add_rows(index, rows)
    return index


def find_rows(index: RowIndex, rows: Array) -> Ints:
    """Each row's number, or ABSENT."""
    numbers = np.zeros(len(rows), dtype=np.int64)
    _find_rows(index, rows, numbers)
    return numbers


def grown(index: RowIndex, capacity: int) -> RowIndex:
    """A copy with more room, in which every row keeps its number."""
    larger = new_row_index(capacity, index.rows.shape[1], index.rows.dtype)
    _add_rows(larger, index.rows[: index.size[0]])
    return larger


@kernel(inline=True)
def _slot_of(index: RowIndex, row: Array) -> int:
    code = np.uint64(0)
    for entry in row:
        scaled = float(entry) * 1048576.0  # keeps fractions apart
        if not abs(scaled) < 9e18:
            scaled = np.fmod(float(entry), 1e15) if math.isfinite(entry) else 0.0
        code = (code ^ np.uint64(np.int64(scaled))) * _MULTIPLIER
        code ^= code >> np.uint64(32)
    mask = len(index.slots) - 1
    slot = int(np.int64((code * _MULTIPLIER) >> np.uint64(33))) & mask
    while index.slots[slot] != ABSENT:
        number, same = index.slots[slot], True
        for column in range(len(row)):
            if index.rows[number, column] != row[column]:
                same = False
                break
        if same:
            break
        slot = (slot + 1) & mask
    return slot


@kernel
def find_row(index: RowIndex, row: Array) -> int:
    """The row's number, or ABSENT."""
    return int(index.slots[_slot_of(index, row)])


@kernel
def add_row(index: RowIndex, row: Array) -> int:
    """The row's number, adding it if it is new; ABSENT if it is new and there is no room."""
    slot = _slot_of(index, row)
    if index.slots[slot] == ABSENT and index.size[0] < len(index.rows):
        index.slots[slot] = index.size[0]
        for column in range(len(row)):
            index.rows[index.size[0], column] = row[column]
        index.size[0] += 1
    return int(index.slots[slot])


@kernel
def _add_rows(index: RowIndex, rows: Array) -> None:
    for number in range(len(rows)):
        add_row(index, rows[number])


@kernel
def _find_rows(index: RowIndex, rows: Array, numbers: Ints) -> None:
    for row in range(len(rows)):
        numbers[row] = find_row(index, rows[row])
