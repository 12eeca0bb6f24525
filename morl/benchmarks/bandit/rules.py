"""The simple bandit: one state, and a clipped normal reward for each arm."""

from typing import NamedTuple

from morl.benchmarks.common.kernels import clip
from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import normal


@rules_parameters
class Params(NamedTuple):
    means: Floats
    deviations: Floats
    clipped_means: Floats


@kernel(inline=True)
def apply(
    params: Params, state: Array, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    if rng[1]:  # A quiet stream asks for the mean reward, which clipping has moved.
        reward[0] = params.clipped_means[action]
    else:
        reward[0] = clip(params.means[action] + params.deviations[action] * normal(rng), 0.0, 1.0)
    return True


@kernel(inline=True)
def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    observation[0] = 0
