"""Finds the best place that a new piece can reach, and the actions that take it there.

A piece falls a row with each action, so not every column is in reach of a high pile, while a piece
can slide or turn under an overhang. The search keeps a set of columns for each row and rotation.
"""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.tetris.board import MARGIN, Place, effect, first_place, free_columns, holds
from morl.benchmarks.tetris.features import best_column
from morl.benchmarks.tetris.pieces import (
    CELLS,
    DROP,
    LEFT,
    MOST_HEIGHT,
    N_ROTATIONS,
    PADDED_WIDTH,
    RIGHT,
    TAIL,
    TOP,
    TURN,
    TURN_BACK,
    WAIT,
)
from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel


class Planner(NamedTuple):
    weights: Floats
    rows: Ints
    spare: Ints
    free: Ints  # by row + MARGIN and rotation: the columns in which the piece fits
    reached: Ints  # likewise: those in which it can be at the start of a step
    plan: Ints  # a stack of actions; its first entry is their number


def new_planner(weights: Floats) -> Planner:
    rows, spare, plan = np.zeros((3, MOST_HEIGHT + 3), dtype=np.int64)
    free, reached = np.zeros((2, MOST_HEIGHT + MARGIN + 1, 4), dtype=np.int64)
    return Planner(weights, rows, spare, free, reached, plan)


@kernel
def next_action(planner: Planner, observation: Ints) -> int:
    """Call it at every step of a game, from the first."""
    plan = planner.plan
    if plan[0] == 0:
        height, width = np.int64(observation[-2]), np.int64(observation[-1])
        piece = _read(observation, planner.rows[:height], width)  # type: ignore[arg-type]
        _plan_route(planner, _best_place(planner, height, width, piece))  # type: ignore[arg-type]
    plan[0] -= 1
    return int(plan[plan[0] + 1])


@kernel
def _read(observation: Ints, rows: Ints, width: int) -> int:
    """Fill in the board without the piece, which has just come in, and return that piece."""
    tail, piece = len(observation) - TAIL, 0
    stride = width if tail == width * len(rows) else PADDED_WIDTH
    for y in range(len(rows)):
        row = 0
        for x in range(width):
            row |= (1 if observation[y * stride + x] else 0) << x
        rows[y] = row
    for each in range(len(CELLS)):
        if observation[tail + each]:
            piece = each
    _, _, x, y = first_place(piece, width)
    for cell in range(4):
        rows[y + CELLS[piece, 0, cell, 1]] &= ~(1 << (x + CELLS[piece, 0, cell, 0]))
    return piece


@kernel
def _best_place(planner: Planner, height: int, width: int, piece: int) -> Place:
    rows, spare, turns = planner.rows[:height], planner.spare[:height], N_ROTATIONS[piece]
    free, reached = planner.free, planner.reached
    best = first_place(piece, width)
    y, best_value = best[3], -np.inf
    for rotation in range(turns):
        free[y + MARGIN, rotation] = free_columns(rows, width, piece, rotation, y)
        reached[y + MARGIN, rotation] = 1 << (best[2] + MARGIN) if rotation == 0 else 0
    falling = True
    while falling:
        level, falling = y + MARGIN, False
        for rotation in range(turns):
            here = reached[level, rotation]
            turned = reached[level, (rotation + 1) & (turns - 1)]
            turned |= reached[level, (rotation - 1) & (turns - 1)]
            after = (here | here << 1 | here >> 1 | turned) & free[level, rotation]
            below = free[level + 1, rotation] = free_columns(rows, width, piece, rotation, y + 1)
            reached[level + 1, rotation] = after & below
            falling |= after & below != 0
            if after & ~below:
                landed = piece, rotation, after & ~below, y
                value, x = best_column(rows, width, landed, planner.weights, spare)
                if value > best_value:
                    best, best_value = (piece, rotation, x, y), value
        y += 1
    return best


@kernel
def _plan_route(planner: Planner, place: Place) -> None:
    """Trace the shortest route back from the place, last action first."""
    piece, rotation, x, y = place
    plan, turns, first = planner.plan, N_ROTATIONS[piece], MARGIN - TOP[piece, 0]
    level, start = y + MARGIN, y + MARGIN + 1
    while level >= first and holds(planner.free[level, rotation], x):
        if holds(planner.reached[level, rotation], x):
            start = level
        level -= 1
    # The step after a landing only brings in the next piece. One that slides home needs no drop.
    plan[0], plan[1], plan[2] = 2 if start <= y + MARGIN else 1, WAIT, DROP
    for level in range(start - 1, first - 1, -1):
        for action in (WAIT, LEFT, RIGHT, TURN, TURN_BACK):
            turn, shift = effect(action)
            if holds(planner.reached[level, (rotation - turn) & (turns - 1)], x - shift):
                rotation, x = (rotation - turn) & (turns - 1), x - shift
                plan[0] += 1
                plan[plan[0]] = action
                break
