"""The associative bandit. The state is the context."""

import math
from typing import NamedTuple

from morl.benchmarks.common.kernels import bounded_noise, clip, observe_state
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import normal, uniform

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    means: Floats
    deviations: Floats
    payoffs: Ints  # each arm's place in `Payoff`


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    for entry in range(len(params.means)):
        state[entry] = clip(params.means[entry] + params.deviations[entry] * normal(rng), 0.0, 1.0)


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    c, u, z = state, uniform(rng), bounded_noise(rng)
    m = (c[0] + c[1] + c[2] + c[3]) / 4
    payoffs = (
        m,
        math.cos(c[1]),
        c[2],
        u * c[4],
        math.sin(c[5]),
        u - 0.4,
        z * math.sin((c[2] + c[3]) / 2),
        0.5 - c[2],
        0.5 - m,
        z * math.cos(c[1]),
    )
    reward[0] = payoffs[params.payoffs[action]]
    return True
