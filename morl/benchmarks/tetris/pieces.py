"""The seven pieces, in the competition's order and orientations, and the sizes of boards."""

import numpy as np

LEFT, RIGHT, TURN, TURN_BACK, WAIT, DROP = range(6)

LEAST_SIDE, MOST_WIDTH, MOST_HEIGHT = 4, 40, 100
PADDED_WIDTH, PADDED_HEIGHT = 12, 28
TAIL = 9
"""The entries after the cells in an observation: the piece, one-hot, the height and the width."""

# Each cell is its column and its row in a box of 5 × 5, with row 0 at the top.
_ROTATIONS = (
    ("02 12 22 32", "21 22 23 24"),
    ("12 13 22 23",),
    ("12 21 22 23", "12 22 23 32", "21 22 23 32", "12 21 22 32"),
    ("11 21 22 32", "12 13 21 22"),
    ("12 21 22 31", "11 12 22 23"),
    ("12 22 32 33", "21 22 23 31", "11 12 22 32", "13 21 22 23"),
    ("12 22 31 32", "11 21 22 23", "12 13 22 32", "21 22 23 33"),
)

N_PIECES = len(_ROTATIONS)
N_ROTATIONS = np.array([len(rotations) for rotations in _ROTATIONS])

CELLS = np.array(
    [
        [[divmod(int(cell), 10) for cell in each[turn % len(each)].split()] for turn in range(4)]
        for each in _ROTATIONS
    ]
)
"""Indexed by piece, rotation, cell, then 0 for the column and 1 for the row."""

TOP, BOTTOM = CELLS[..., 1].min(axis=2), CELLS[..., 1].max(axis=2)
"""The first and last row of the box that each piece and rotation takes up."""
