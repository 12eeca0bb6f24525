"""Eight sensors around three cells. The state is the energy of the target in each cell, or 0.

Digit i of an action in base 3 is the order for sensor i: idle, aim left or aim right. Sensors 0 to
3 are the top row and 4 to 7 the bottom row, from the left.
"""

from typing import NamedTuple

from morl.benchmarks.common.kernels import observe_state
from morl.benchmarks.sensor_network.instance import CELLS, SENSORS
from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters

STAY, LEFT, RIGHT = range(3)
"""A target's tries; for a sensor, to stay is to idle."""
AIMS, CAPTURES = range(2)

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    energy: int
    move_probability: float
    hits_first: bool


@kernel(inline=True)
def start_count(params: Params) -> int:
    """The outcome is the cell that is empty."""
    return CELLS


@kernel(inline=True)
def start_chance(params: Params, outcome: int) -> float:
    return 1.0 / CELLS


@kernel
def start(params: Params, state: Array, outcome: int) -> None:
    for cell in range(CELLS):
        state[cell] = 0 if cell == outcome else params.energy


@kernel(inline=True)
def outcome_count(params: Params, state: Array, action: int) -> int:
    """The two digits of an outcome in base 3 are the tries of the targets, from the left."""
    return 9


@kernel(inline=True)
def outcome_chance(params: Params, state: Array, action: int, outcome: int) -> float:
    stay, move = 1.0 - params.move_probability, params.move_probability / 2
    return (move if outcome % 3 else stay) * (move if outcome // 3 else stay)


@kernel
def _move_targets(state: Array, tries: int) -> None:
    arrived = -1
    for cell in range(CELLS):
        if state[cell] and cell != arrived:
            to = cell + (0, -1, 1)[tries % 3]
            tries //= 3
            if 0 <= to < CELLS and state[to] == 0:
                state[to], state[cell], arrived = state[cell], 0, to


@kernel
def _hit_targets(state: Array, action: int, reward: Floats) -> None:
    aims = 0  # a hexadecimal digit for each cell, and for the nothing at either end
    for sensor in range(SENSORS):
        action, order = divmod(action, 3)
        if order != STAY:
            aims += 1 << 4 * (sensor % (CELLS + 1) + order - LEFT)
            reward[AIMS] -= 1.0
    for cell in range(CELLS):
        if state[cell] and (aims >> 4 * (cell + 1)) & 15 >= 3:
            state[cell] -= 1
            reward[CAPTURES] += state[cell] == 0


@kernel
def apply(
    params: Params, state: Array, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    if not params.hits_first:
        _move_targets(state, outcome)
    _hit_targets(state, action, reward)
    if params.hits_first:
        _move_targets(state, outcome)
    return bool(state[0] + state[1] + state[2] == 0)
