"""The dam. The state is the level, in single precision as in the original."""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.common.kernels import bounded_noise, clip, observe_state
from morl.benchmarks.water_reservoir.instance import CAPACITY, POWER_DEMAND, SAFE_RELEASE
from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import below

_POWER_PER_UNIT = 9.81 / 3600

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    start_levels: Floats
    inflow_mean: float
    inflow_deviation: float
    flood_level: float
    water_demand: float
    normalised_action: bool
    penalise: bool


@kernel
def reset(params: Params, state: Array, rng: Stream) -> None:
    count = len(params.start_levels)
    state[0] = params.start_levels[below(rng, count) if count > 1 else 0]


@kernel(inline=True)
def step(params: Params, state: Array, action: Floats, rng: Stream, reward: Floats) -> bool:
    most = np.float64(state[0])
    least, penalty = max(most - CAPACITY, 0.0), 0.0
    if params.normalised_action:
        release = least + action[0] * (most - least)  # not clipped, as in the original
    else:
        release = clip(action[0], least, most)
        penalty = abs(release - action[0]) if params.penalise else 0.0
    inflow = params.inflow_mean + params.inflow_deviation * bounded_noise(rng)
    state[0] = level = max(most + inflow - release, 0.0)
    excesses = (
        level - params.flood_level,
        params.water_demand - release,
        POWER_DEMAND - _POWER_PER_UNIT * level * max(release, 0.0),
        release - SAFE_RELEASE,
    )
    for objective in range(len(reward)):
        reward[objective] -= max(excesses[objective], 0.0) + penalty
    return False
