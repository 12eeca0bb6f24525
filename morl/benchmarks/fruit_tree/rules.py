"""The descent. The state is the level and the index in it."""

from typing import NamedTuple

from morl.benchmarks.common.kernels import observe_state
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters

LEVEL, INDEX = range(2)

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    leaves: Floats
    depth: int


@kernel(inline=True)
def apply(
    params: Params, state: Ints, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    state[LEVEL], state[INDEX] = state[LEVEL] + 1, 2 * state[INDEX] + action
    if state[LEVEL] == params.depth:
        for nutrient in range(len(reward)):
            reward[nutrient] = params.leaves[state[INDEX], nutrient]
    return bool(state[LEVEL] >= params.depth)
