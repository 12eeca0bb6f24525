"""The car with three actions. The state is its position and velocity."""

import math
from typing import Any, NamedTuple

from morl.benchmarks.common.kernels import clip, observe_state
from morl.benchmarks.mountain_car.rules import roll
from morl.core.arrays import Array, Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import between

observe = observe_state


class Car(NamedTuple):
    objectives: Ints  # places in `instance.Objective`
    power: float
    gravity: float
    goal: float
    goal_velocity: float
    lowest_start: float
    highest_start: float


@rules_parameters
class Params(NamedTuple):
    car: Car


@kernel
def reset(params: Any, state: Array, rng: Stream) -> None:
    state[0], state[1] = between(rng, params.car.lowest_start, params.car.highest_start), 0.0


@kernel(inline=True)
def drive(car: Car, state: Array, push: float, reward: Floats) -> bool:
    """Fuel is charged on the push before it is clipped, as in the original."""
    pull = car.gravity * math.cos(3.0 * state[0])
    position, velocity = roll(state[0], state[1] + car.power * clip(push, -1.0, 1.0) - pull)
    state[0], state[1] = position, velocity
    arrived = position >= car.goal and velocity >= car.goal_velocity
    parts = (
        0.0 if arrived else -1.0,
        -1.0 if push < 0.0 else 0.0,
        -1.0 if push > 0.0 else 0.0,
        -1.0 if push != 0.0 else 0.0,
        15.0 * abs(velocity),
        0.0 - push * push,
    )
    for objective in range(len(reward)):
        reward[objective] = parts[car.objectives[objective]]
    return arrived


@kernel(inline=True)
def step(params: Params, state: Array, action: int, rng: Stream, reward: Floats) -> bool:
    return drive(params.car, state, action - 1.0, reward)
