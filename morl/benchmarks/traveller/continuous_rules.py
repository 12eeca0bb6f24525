"""The Traveller on a continuous field."""

from typing import NamedTuple

from morl.benchmarks.traveller.rules import X, Y, arrive
from morl.benchmarks.traveller.rules import observe as observe
from morl.core.arrays import Floats, Stream
from morl.core.kernel import kernel, rules_parameters
from morl.core.random import between, uniform


@rules_parameters
class Params(NamedTuple):
    width: int
    height: int
    resources: Floats
    pick_up: bool
    max_pickups: int
    failure: float
    partial: bool
    miss_probability: float


@kernel
def step(params: Params, state: Floats, action: Floats, rng: Stream, reward: Floats) -> bool:
    x = state[X] + min(max(action[0], -1.0), 1.0)
    y = state[Y] + min(max(action[1], -1.0), 1.0)
    if params.failure > 0.0 and uniform(rng) < params.failure:
        x += between(rng, -1.0, 1.0)
        y += between(rng, -1.0, 1.0)
    return arrive(params, state, x, y, rng, reward)
