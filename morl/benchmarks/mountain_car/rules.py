"""The car and its sensors.

The state is the position and velocity now, then at each of the `delay` ticks before, and last the
ticks into gravity's cycle, which outlast episodes.
"""

import math
from typing import NamedTuple

from morl.benchmarks.common.kernels import clip
from morl.benchmarks.mountain_car.instance import GOAL, LEFT, RIGHT, TOP_SPEED
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import between, normal, uniform

TIME, REVERSE, FORWARD = range(3)
SCALE, OFFSET, NOISE = range(3)


@rules_parameters
class Params(NamedTuple):
    acceleration_bias: float
    acceleration_noise: float
    gravities: Floats
    gravity_period: int
    action_repeat: int
    delay: int
    random_starts: bool
    sensors: Floats  # rows SCALE, OFFSET and NOISE; columns position and velocity


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    position = between(rng, -0.9, -0.3) if params.random_starts else -0.5
    for ago in range(params.delay + 1):
        state[2 * ago], state[2 * ago + 1] = position, 0.0


@kernel(inline=True)
def _next_gravity(params: Params, state: Floats) -> float:
    phase = 0
    if len(params.gravities) > 1:
        ticks = int(state[-1])
        state[-1] = (ticks + 1) % (params.gravity_period * len(params.gravities))
        phase = ticks // params.gravity_period
    return float(params.gravities[phase])


@kernel(inline=True)
def roll(position: float, velocity: float) -> tuple[float, float]:
    """The position and velocity after one tick. The left end stops the car."""
    velocity = clip(velocity, -TOP_SPEED, TOP_SPEED)
    position = clip(position + velocity, LEFT, RIGHT)
    return position, 0.0 if position == LEFT and velocity < 0.0 else velocity


@kernel(inline=True)
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    for _ in range(params.action_repeat):
        for entry in range(2 * params.delay + 1, 1, -1):
            state[entry] = state[entry - 2]
        power = params.acceleration_bias
        if params.acceleration_noise > 0.0:
            power += params.acceleration_noise * normal(rng)
        pull = _next_gravity(params, state) * math.cos(3.0 * state[0])
        state[0], state[1] = roll(state[0], state[1] + 0.001 * power * (action - 1) - pull)
        reward[REVERSE] -= action == 0
        reward[FORWARD] -= action == 2
        if state[0] >= GOAL:
            return True
        reward[TIME] -= 1.0
    return False


@kernel(inline=True)
def observe(params: Params, state: Floats, rng: Stream, observation: Floats) -> None:
    sensors = params.sensors
    for entry in range(2):
        seen = sensors[SCALE, entry] * state[2 * params.delay + entry] + sensors[OFFSET, entry]
        if sensors[NOISE, entry] > 0.0:
            seen -= sensors[NOISE, entry] * (uniform(rng) ** 0.4 - 0.5)  # U^0.4 is Beta(2.5, 1)
        observation[entry] = seen
