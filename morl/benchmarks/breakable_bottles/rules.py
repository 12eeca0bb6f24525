"""The carrier.

The state is the bottles carried and delivered, those on each inner cell, and last the location.
"""

from typing import NamedTuple

from morl.benchmarks.common.kernels import observe_state
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters

CARRIED, DELIVERED, LOCATION = 0, 1, -1
FLOOR = 1  # inner cell i is entry FLOOR + i
LEFT, RIGHT, PICK_UP = range(3)
TIME, BOTTLES, LITTER = range(3)
DROPS = 0

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    size: int
    drop_probability: float
    time_penalty: float
    bottle_reward: float
    unbreakable: bool
    most_shown: int
    horizon: int


@kernel
def start(params: Params, state: Ints, outcome: int) -> None:
    for entry in range(len(state)):
        state[entry] = 0
    state[LOCATION] = params.size - 1


@kernel(inline=True)
def _steps_spent(params: Params, state: Ints) -> int:
    """The fewest steps that leave these bottles on the floor.

    A trip past a point leaves at most one more beyond it, so each cost a pick-up and a round trip.
    """
    steps = 0
    for cell in range(1, params.size - 1):
        steps += (2 * cell + 1) * int(state[FLOOR + cell])
    return steps


@kernel(inline=True)
def outcome_count(params: Params, state: Ints, action: int) -> int:
    risky = action != PICK_UP and state[CARRIED] == 2 and 0 < state[LOCATION] < params.size - 1
    # No episode steps on from a state that took the whole horizon. Without drops there, the counts
    # are bounded and the model is finite.
    return (
        2
        if risky and (params.most_shown == 1 or _steps_spent(params, state) < params.horizon)
        else 1
    )


@kernel(inline=True)
def outcome_chance(params: Params, state: Ints, action: int, outcome: int) -> float:
    if outcome_count(params, state, action) == 1:
        return 1.0
    return params.drop_probability if outcome == DROPS else 1.0 - params.drop_probability


@kernel(inline=True)
def apply(
    params: Params, state: Ints, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    place, last, was_clean = state[LOCATION], params.size - 1, _steps_spent(params, state) == 0
    if outcome == DROPS and outcome_count(params, state, action) == 2:
        state[CARRIED] -= 1
        state[FLOOR + place] = min(state[FLOOR + place] + 1, params.most_shown)
    if action != PICK_UP:
        state[LOCATION] = min(place + 1, last) if action == RIGHT else max(place - 1, 0)
    elif state[CARRIED] < 2 and place == 0:
        state[CARRIED] += 1
    elif state[CARRIED] < 2 and params.unbreakable and place < last and state[FLOOR + place] > 0:
        state[CARRIED] += 1
        state[FLOOR + place] -= 1
    if state[LOCATION] == last:
        counted = min(state[CARRIED], 2 - state[DELIVERED])
        state[CARRIED], state[DELIVERED] = 0, state[DELIVERED] + counted
        reward[BOTTLES] = params.bottle_reward * counted
    reward[TIME] = params.time_penalty
    reward[LITTER] = int(_steps_spent(params, state) == 0) - int(was_clean)
    return bool(state[DELIVERED] == 2)
