"""A board is an integer for each row, from the top, in which bit x is column x."""

from typing import TypeAlias

from morl.benchmarks.tetris.pieces import BOTTOM, CELLS, LEFT, RIGHT, TOP, TURN, TURN_BACK
from morl.core.arrays import Ints
from morl.core.compile.kernel import kernel

Place: TypeAlias = tuple[int, int, int, int]
"""A piece, its rotation, and the column and row of its box, which may be as low as -MARGIN."""

MARGIN = 2


@kernel(inline=True)
def first_place(piece: int, width: int) -> Place:
    return piece, 0, width // 2 - 2, -TOP[piece, 0]


@kernel(inline=True)
def effect(action: int) -> tuple[int, int]:
    """The change of rotation and of column that an action asks for."""
    turn = (1 if action == TURN else 0) - (1 if action == TURN_BACK else 0)
    return turn, (1 if action == RIGHT else 0) - (1 if action == LEFT else 0)


@kernel
def free_columns(rows: Ints, width: int, piece: int, rotation: int, y: int) -> int:
    """Where a piece fits with its box in row y: bit `x + MARGIN` stands for column x."""
    if y + TOP[piece, rotation] < 0 or y + BOTTOM[piece, rotation] >= len(rows):
        return 0
    free, full = -1, (1 << width) - 1
    for cell in range(4):
        empty = full & ~rows[y + CELLS[piece, rotation, cell, 1]]
        free &= (empty << MARGIN) >> CELLS[piece, rotation, cell, 0]
    return free


@kernel(inline=True)
def holds(columns: int, x: int) -> bool:
    """Whether a set of columns, as `free_columns` gives it, holds x."""
    return x >= -MARGIN and (columns >> (x + MARGIN)) & 1 == 1


@kernel(inline=True)
def fits(rows: Ints, width: int, place: Place) -> bool:
    piece, rotation, x, y = place
    return holds(free_columns(rows, width, piece, rotation, y), x)


@kernel(inline=True)
def dropped(rows: Ints, width: int, place: Place) -> Place:
    piece, rotation, x, y = place
    while fits(rows, width, (piece, rotation, x, y + 1)):
        y += 1
    return piece, rotation, x, y


@kernel
def lock(rows: Ints, width: int, place: Place) -> tuple[int, int]:
    """Add a piece and clear full rows; gives their number, and the piece's cells that they took."""
    piece, rotation, x, y = place
    for cell in range(4):
        rows[y + CELLS[piece, rotation, cell, 1]] |= 1 << (x + CELLS[piece, rotation, cell, 0])
    full, eroded, cleared = (1 << width) - 1, 0, 0
    for cell in range(4):
        if rows[y + CELLS[piece, rotation, cell, 1]] == full:
            eroded += 1
    if eroded:
        for row in range(y + BOTTOM[piece, rotation], -1, -1):
            if rows[row] == full:
                cleared += 1
            else:
                rows[row + cleared] = rows[row]
        for row in range(cleared):
            rows[row] = 0
    return cleared, eroded
