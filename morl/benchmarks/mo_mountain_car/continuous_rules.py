"""The car with a push of any strength. Its state is in single precision, as in the original."""

from typing import NamedTuple

from morl.benchmarks.mo_mountain_car import rules
from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters

observe, reset, drive = rules.observe, rules.reset, rules.drive


@rules_parameters
class Params(NamedTuple):
    car: rules.Car


@kernel(inline=True)
def step(params: Params, state: Array, action: Floats, rng: Stream, reward: Floats) -> bool:
    return drive(params.car, state, action[0], reward)
