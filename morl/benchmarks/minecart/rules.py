"""The cart. Its heading is always 5° past a multiple of 10°, and the state holds that multiple."""

import math
from typing import NamedTuple

import numpy as np

from morl.benchmarks.common.kernels import clip
from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import normal

STATE_SIZE = 7
X, Y, SPEED, HEADING, ORE_1, ORE_2, DEPARTED = range(STATE_SIZE)
DIG, LEFT, RIGHT, ACCELERATE, BRAKE, COAST = range(6)
FUEL = 2
ACCELERATION, AT_REST = 0.0075, 0.001


@rules_parameters
class Params(NamedTuple):
    mines: Floats  # x, y and the two mean yields
    directions: Floats  # each heading's cosine and sine
    fuel: Floats  # each action's reward
    deviation: float
    capacity: float
    frames: int
    base_radius: float
    mine_radius: float


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    for entry in range(STATE_SIZE):
        state[entry] = 0.0
    state[HEADING] = 4


@kernel(inline=True)
def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel(inline=True)
def _turn(state: Floats, notches: int) -> None:
    state[HEADING] = (int(state[HEADING]) + notches) % 36


@kernel
def _dig(params: Params, state: Floats, rng: Stream) -> None:
    mines, nearest, least = params.mines, 0, math.inf
    for mine in range(len(mines)):
        distance = _length(state[X] - mines[mine, X], state[Y] - mines[mine, Y])
        if distance < least:
            nearest, least = mine, distance
    if least <= params.mine_radius:
        first, second = mines[nearest, 2], mines[nearest, 3]
        if params.deviation > 0.0:
            first = max(first + params.deviation * normal(rng), 0.0)
            second = max(second + params.deviation * normal(rng), 0.0)
        room = max(params.capacity - (state[ORE_1] + state[ORE_2]), 0.0)
        share = room / (first + second) if first + second > room else 1.0
        state[ORE_1] += share * first
        state[ORE_2] += share * second


@kernel(inline=True)
def _pushes(place: float, velocity: float) -> int:
    """1 or -1 for a cart that pushes into the far or the near wall of an axis, else 0."""
    return int(place == 1.0 and velocity > 0.0) - int(place == 0.0 and velocity < 0.0)


@kernel(inline=True)
def _slides(place: float, velocity: float) -> int:
    """The direction in which the cart is free to move along an axis, or 0."""
    return int(velocity > AT_REST) - int(velocity < -AT_REST) if 0.0 < place < 1.0 else 0


@kernel(inline=True)
def _move(params: Params, state: Floats) -> None:
    x, y, notch = state[X], state[Y], int(state[HEADING])
    dx, dy = state[SPEED] * params.directions[notch, 0], state[SPEED] * params.directions[notch, 1]
    if not (0.0 < x < 1.0 and 0.0 < y < 1.0):
        _turn(state, _pushes(x, dx) * _slides(y, dy) - _pushes(y, dy) * _slides(x, dx))
    state[X], state[Y] = clip(x + dx, 0.0, 1.0), clip(y + dy, 0.0, 1.0)
    state[SPEED] = _length(state[X] - x, state[Y] - y)


@kernel(inline=True)
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    reward[FUEL], home = params.fuel[action], False
    for _ in range(params.frames):
        if action in (LEFT, RIGHT):
            _turn(state, 1 if action == RIGHT else -1)
        elif action == ACCELERATE:
            state[SPEED] = min(state[SPEED] + ACCELERATION, 1.0)
        elif action == BRAKE:
            state[SPEED] = 0.0
        elif action == DIG and state[SPEED] < AT_REST:
            _dig(params, state, rng)
        if home:  # the original acts once more after arriving, which its last observation shows
            break
        if state[SPEED] >= AT_REST:
            _move(params, state)
        if _length(state[X], state[Y]) >= params.base_radius:
            state[DEPARTED] = 1.0
        elif state[DEPARTED]:
            reward[0], reward[1] = np.float32(state[ORE_1]), np.float32(state[ORE_2])
            state[ORE_1] = state[ORE_2] = 0.0
            home = True
    return home


@kernel(inline=True)
def observe(params: Params, state: Floats, rng: Stream, observation: Array) -> None:
    notch = int(state[HEADING])
    observation[0], observation[1], observation[2] = state[X], state[Y], state[SPEED]
    observation[3], observation[4] = params.directions[notch, 1], params.directions[notch, 0]
    observation[5], observation[6] = state[ORE_1] / params.capacity, state[ORE_2] / params.capacity
