"""The discrete Traveller, and the collecting and observing that the continuous one shares."""

from typing import Any, NamedTuple

import numpy as np

from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import glitch, uniform_noise

X, Y, PICKUPS, FLAGS = range(4)
"""The state: the position, the places emptied if there is a limit, then a flag per resource."""
TYPE, LOW, HIGH = 2, 3, 4
"""The columns of `resources` that follow X and Y."""

# Arrays, since Numba indexes a tuple by a branch, which a random action mispredicts.
_EAST = np.array([0, 1, 0, -1, 1, 1, -1, -1])
_NORTH = np.array([1, 0, -1, 0, 1, -1, -1, 1])


@rules_parameters
class Params(NamedTuple):
    width: int
    height: int
    n_moves: int  # the action after these, if there is one, waits
    resources: Floats
    pick_up: bool
    max_pickups: int  # 0 is no limit
    failure: float
    partial: bool
    miss_probability: float


@kernel(inline=True)
def outcome_count(params: Params, state: Array, action: int) -> int:
    """Outcome 0 is the chosen move alone; outcome k adds move k - 1 to it."""
    return 1 + params.n_moves if params.failure > 0.0 else 1


@kernel(inline=True)
def outcome_chance(params: Params, state: Array, action: int, outcome: int) -> float:
    return params.failure / params.n_moves if outcome else 1.0 - params.failure


@kernel(inline=True)
def apply(
    params: Params, state: Array, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    x, y = int(state[X]), int(state[Y])
    if action < params.n_moves:
        x, y = x + _EAST[action], y + _NORTH[action]
    if outcome:
        x, y = x + _EAST[outcome - 1], y + _NORTH[outcome - 1]
    return arrive(params, state, x, y, rng, reward)


@kernel(inline=True)
def arrive(params: Any, state: Array, x: float, y: float, rng: Stream, reward: Floats) -> bool:
    """End a step at (x, y), clamped to the field, and collect; true at the goal."""
    x, y = min(max(x, 0), params.width - 1), min(max(y, 0), params.height - 1)
    state[X], state[Y] = x, y
    reward[0] = -1.0
    if params.max_pickups == 0 or state[PICKUPS] < params.max_pickups:
        resources = params.resources
        for number in range(len(resources)):
            near = abs(resources[number, X] - x) + abs(resources[number, Y] - y) < 1.0
            if near and state[FLAGS + number] == 0:
                low, high = resources[number, LOW], resources[number, HIGH]
                noise = (high - low) / 2 * uniform_noise(rng) if high > low else 0.0
                reward[1 + int(resources[number, TYPE])] += (low + high) / 2 + noise
                state[FLAGS + number] = 1 if params.pick_up else 0
                if params.max_pickups and _first_in_its_place(resources, number):
                    state[PICKUPS] += 1
    return bool(x == params.width - 1 and y == params.height - 1)


@kernel
def _first_in_its_place(resources: Floats, number: int) -> bool:
    x, y = resources[number, X], resources[number, Y]
    first = 0
    while resources[first, X] != x or resources[first, Y] != y:
        first += 1
    return first == number


@kernel(inline=True)
def observe(params: Any, state: Array, rng: Stream, observation: Array) -> None:
    resources, count = params.resources, len(params.resources)
    observation[0], observation[1] = state[X], state[Y]
    for number in range(count):
        observation[2 + number] = state[FLAGS + number]
        if params.partial:
            away = abs(resources[number, X] - state[X]) + abs(resources[number, Y] - state[Y])
            seen = away <= 1.0 and not glitch(rng, params.miss_probability)
            observation[2 + number] = 1 + state[FLAGS + number] if seen else 0
    for entry in range(len(observation) - 2 - count):  # the layout, if it is observed
        observation[2 + count + entry] = resources[entry // 3, entry % 3]
