"""The submarine. The state is its row and column."""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.common.kernels import heading
from morl.core.arrays import Array, Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters

ROW, COLUMN = range(2)
TREASURE, TIME = range(2)
DOWN, RIGHT = 1, 3
SLIPS = 0


@rules_parameters
class Params(NamedTuple):
    depths: Ints
    treasures: Floats
    start_column: int
    forward_only: bool
    slip: float
    scale: np.float32


@kernel
def start(params: Params, state: Ints, outcome: int) -> None:
    state[ROW], state[COLUMN] = 0, params.start_column


@kernel(inline=True)
def outcome_count(params: Params, state: Ints, action: int) -> int:
    return 2 if params.slip > 0.0 else 1


@kernel(inline=True)
def outcome_chance(params: Params, state: Ints, action: int, outcome: int) -> float:
    if params.slip == 0.0:
        return 1.0
    return params.slip if outcome == SLIPS else 1.0 - params.slip


@kernel(inline=True)
def apply(
    params: Params, state: Ints, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    move, width = action, len(params.depths)
    if params.forward_only:
        slips = params.slip > 0.0 and outcome == SLIPS
        move = RIGHT if (action == 1) != slips and state[COLUMN] < width - 1 else DOWN
    up, left = heading(move)
    row, column = state[ROW] - up, state[COLUMN] - left
    if 0 <= column < width and 0 <= row <= params.depths[column]:
        state[ROW], state[COLUMN] = row, column
    if state[ROW] == params.depths[state[COLUMN]]:
        reward[TREASURE] = params.treasures[state[COLUMN]]
    reward[TIME] = -1.0
    return bool(reward[TREASURE] > 0.0)


@kernel(inline=True)
def observe(params: Params, state: Ints, rng: Stream, observation: Array) -> None:
    for entry in range(2):
        observation[entry] = np.float32(state[entry]) * params.scale
