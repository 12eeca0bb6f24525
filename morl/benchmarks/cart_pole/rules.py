"""The cart and its pole. Pole Swing-Up shares the physics."""

import math
from typing import NamedTuple

from morl.benchmarks.cart_pole.instance import STEEPEST, TICK, TRACK_END
from morl.benchmarks.common.kernels import clip
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import between

X, SPEED, ANGLE, SPIN = range(4)
BALANCE, FAILURE = range(2)


@rules_parameters
class Params(NamedTuple):
    cart_mass: float
    pole_mass: float
    half_length: float
    force: float
    force_noise: float
    random_starts: bool
    bounds: tuple[float, ...]  # of the observation


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    for entry in range(4):
        reach = 0.5 if entry < ANGLE else 0.0625
        state[entry] = between(rng, -reach, reach) if params.random_starts else 0.0


@kernel(inline=True)
def push(params: Params, state: Floats, action: int, rng: Stream) -> None:
    """One explicit Euler step."""
    force = params.force * (2 * action - 1)
    if params.force_noise > 0.0:
        force += params.force * params.force_noise * between(rng, -1.0, 1.0)
    speed, angle, spin = state[SPEED], state[ANGLE], state[SPIN]
    sin, cos = math.sin(angle), math.cos(angle)
    per_mass = 1.0 / (params.cart_mass + params.pole_mass)
    lever = params.pole_mass * params.half_length * per_mass
    thrust = force * per_mass + lever * spin * spin * sin
    turning = (9.8 * sin - thrust * cos) / (params.half_length * (4.0 / 3.0) - lever * cos * cos)
    state[X] += TICK * speed
    state[SPEED] = speed + TICK * (thrust - lever * turning * cos)
    state[ANGLE] = angle + TICK * spin
    state[SPIN] = spin + TICK * turning


@kernel(inline=True)
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    push(params, state, action, rng)
    failed = bool(abs(state[X]) > TRACK_END or abs(state[ANGLE]) > STEEPEST)
    reward[BALANCE], reward[FAILURE] = (0.0, -1.0) if failed else (1.0, 0.0)
    return failed


@kernel(inline=True)
def observe(params: Params, state: Floats, rng: Stream, observation: Floats) -> None:
    for entry in range(4):
        observation[entry] = clip(state[entry], -params.bounds[entry], params.bounds[entry])
