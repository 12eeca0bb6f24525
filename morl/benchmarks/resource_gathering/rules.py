"""The gatherer. The state is its row and column, and whether it has the gold and the gem."""

from typing import NamedTuple

from morl.benchmarks.common.kernels import heading, observe_state
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters

ROW, COLUMN, HAS_GOLD, HAS_GEM = range(4)
FLOOR, HOME, GOLD, GEM, ENEMY = range(5)
DIES = 0

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    cells: Ints
    home_row: int
    home_column: int
    attack_probability: float


@kernel
def start(params: Params, state: Ints, outcome: int) -> None:
    state[ROW], state[COLUMN] = params.home_row, params.home_column
    state[HAS_GOLD] = state[HAS_GEM] = 0


@kernel(inline=True)
def _reached(params: Params, state: Ints, action: int) -> tuple[int, int]:
    up, left = heading(action)
    last = len(params.cells) - 1
    return min(max(state[ROW] - up, 0), last), min(max(state[COLUMN] - left, 0), last)


@kernel(inline=True)
def outcome_count(params: Params, state: Ints, action: int) -> int:
    return 2 if params.cells[_reached(params, state, action)] == ENEMY else 1


@kernel(inline=True)
def outcome_chance(params: Params, state: Ints, action: int, outcome: int) -> float:
    if outcome_count(params, state, action) == 1:
        return 1.0
    return params.attack_probability if outcome == DIES else 1.0 - params.attack_probability


@kernel(inline=True)
def apply(
    params: Params, state: Ints, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    state[ROW], state[COLUMN] = _reached(params, state, action)
    found = params.cells[state[ROW], state[COLUMN]]
    state[HAS_GOLD] |= int(found == GOLD)
    state[HAS_GEM] |= int(found == GEM)
    if found == ENEMY and outcome == DIES:
        reward[0] = -1.0
        return True
    if found == HOME:
        reward[1], reward[2] = state[HAS_GOLD], state[HAS_GEM]
    return bool(found == HOME)
