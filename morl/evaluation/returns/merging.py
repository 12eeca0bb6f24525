"""Numbers the distinct rows of a float array, bit for bit.

`RowIndex` hashes only the first six decimals, and discounted returns often agree in those.
"""

import numpy as np

from morl.core.arrays import Array, Floats, Ints
from morl.core.compile.kernel import kernel

EMPTY = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def new_slots(capacity: int) -> Ints:
    return np.full(1 << (2 * capacity).bit_length(), EMPTY, dtype=np.int32)


def number_rows(rows: Array) -> tuple[Ints, Ints]:
    """Each row's number, in the order of first appearance, and each number's first row."""
    keys = np.ascontiguousarray(rows + 0.0)  # which also turns −0 into 0
    numbers, firsts = np.empty((2, len(keys)), dtype=np.int32)
    count = _number(keys.view(np.uint64), new_slots(len(keys)), numbers, firsts)
    return numbers, firsts[:count]


def rounded(values: Floats) -> Floats:
    """To 43 significant bits (Veltkamp's splitting), which merges sums taken in other orders."""
    scaled = values * (2.0**10 + 1)
    return scaled - (scaled - values)


@kernel(inline=True)
def same_bits(codes: Array, width: int, first: int, second: int) -> bool:
    j = 0
    while j < width and codes[np.uint64(first), j] == codes[np.uint64(second), j]:
        j += 1
    return j == width


@kernel(inline=True)
def first_equal(codes: Array, width: int, slots: Ints, row: int) -> int:
    """The first row of `codes` that was entered with the same bits; else `row`, which it enters."""
    code = np.uint64(0)
    for j in range(width):
        code = (code ^ codes[row, j]) * _MULTIPLIER
        code ^= code >> np.uint64(32)
    mask = np.uint64(len(slots) - 1)
    slot = ((code * _MULTIPLIER) >> np.uint64(33)) & mask
    while slots[slot] != EMPTY:
        if same_bits(codes, width, slots[slot], row):
            return int(slots[slot])
        slot = (slot + np.uint64(1)) & mask
    slots[slot] = row
    return row


@kernel
def _number(codes: Array, slots: Ints, numbers: Ints, firsts: Ints) -> int:
    count = 0
    for row in range(len(codes)):
        first = first_equal(codes, codes.shape[1], slots, row)
        if first == row:
            numbers[row], firsts[count] = count, row
            count += 1
        else:
            numbers[row] = numbers[first]
    return count
