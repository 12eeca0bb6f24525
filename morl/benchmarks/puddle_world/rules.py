"""A noisy walk across the unit square. The state is the position."""

import math
from typing import NamedTuple

from morl.benchmarks.common.kernels import clip, heading, observe_state
from morl.benchmarks.puddle_world.instance import GOAL, STRIDE
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import between, normal

TIME, PUDDLES = range(2)

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    puddles: Floats  # a row of x1, y1, x2, y2 for each
    radius: float
    noise: float
    random_starts: bool


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    state[0] = between(rng, 0.0, GOAL) if params.random_starts else 0.2
    state[1] = between(rng, 0.0, GOAL) if params.random_starts else 0.5


@kernel(inline=True)
def _distance(segment: Floats, x: float, y: float) -> float:
    x, y = x - segment[0], y - segment[1]
    dx, dy = segment[2] - segment[0], segment[3] - segment[1]
    square = dx * dx + dy * dy
    along = clip((x * dx + y * dy) / square, 0.0, 1.0) if square > 0.0 else 0.0
    return math.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2)


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    for axis, move in enumerate(heading(action)):
        state[axis] = clip(state[axis] + STRIDE * (move + params.noise * normal(rng)), 0.0, 1.0)
    x, y = state[0], state[1]
    for puddle in range(len(params.puddles)):
        reward[PUDDLES] -= max(params.radius - _distance(params.puddles[puddle], x, y), 0.0)
    reached = bool(GOAL <= x < 1.0 and GOAL <= y < 1.0)
    reward[TIME] = 0.0 if reached else -1.0
    return reached
