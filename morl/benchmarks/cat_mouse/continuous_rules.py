"""Cat-Mouse in the continuous grid world. The state is the mouse's corner, then the cat's."""

import math
from typing import NamedTuple

from morl.benchmarks.cat_mouse.instance import CAT_START, MOUSE_START
from morl.benchmarks.cat_mouse.rules import CAT, CAUGHT, GOAL, TIME
from morl.benchmarks.common.kernels import clip, heading, observe_state
from morl.benchmarks.common.maps import SIDE, STRIDE
from morl.benchmarks.grid_world.rules import HEIGHT, WIDTH, X, Y, in_goal, resistance, walk
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import below, uniform

WANDERING, CHASING, DODGING, CLIMBING = range(4)
_MOUSE_SIZE, _CAT_SIZE = MOUSE_START[WIDTH], CAT_START[WIDTH]

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    areas: Floats
    jitter: float
    cat: int
    cat_noise: float


@kernel
def _nearest_move(params: Params, state: Floats) -> int:
    best, nearest, areas = 0, math.inf, params.areas
    for move in range(4):
        east, north = heading(move)
        x, y = state[CAT + X] + STRIDE * east, state[CAT + Y] + STRIDE * north
        distance = math.sqrt((x - state[X]) ** 2 + (y - state[Y]) ** 2)
        if params.cat == DODGING:
            for row in range(1, len(areas)):
                across = 0.0 <= x - areas[row, X] < areas[row, WIDTH]
                if across and 0.0 <= y - areas[row, Y] < areas[row, HEIGHT]:
                    distance += 100.0
        if distance < nearest:
            best, nearest = move, distance
    return best


@kernel
def _move_cat(params: Params, state: Floats, rng: Stream) -> None:
    cat, areas = state[CAT:], params.areas
    if params.cat == CLIMBING:
        share = 0.4 if resistance(areas, cat[X], cat[Y], _CAT_SIZE) > 0.0 else 1.0
        for axis in (X, Y):
            move = share * clip(state[axis] - cat[axis], -STRIDE / 1.5, STRIDE / 1.5)
            cat[axis] = clip(cat[axis] + move, 0.0, SIDE - _CAT_SIZE)
        return
    if params.cat != WANDERING and uniform(rng) >= params.cat_noise:
        best = _nearest_move(params, state)
        east, north = heading(best)
        x, y = cat[X] + STRIDE * east, cat[Y] + STRIDE * north
        if params.cat == DODGING or resistance(areas, x, y, _CAT_SIZE) == 0.0:
            walk(areas, cat, _CAT_SIZE, best, 0.0, rng)
            return
    walk(areas, cat, _CAT_SIZE, below(rng, 4), params.jitter, rng)


@kernel(inline=True)
def _touching(state: Floats) -> bool:
    across = -_CAT_SIZE < state[CAT + X] - state[X] < _MOUSE_SIZE
    return bool(across and -_CAT_SIZE < state[CAT + Y] - state[Y] < _MOUSE_SIZE)


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    for axis in (X, Y):
        state[axis], state[CAT + axis] = MOUSE_START[axis], CAT_START[axis]
    _move_cat(params, state, rng)


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    walk(params.areas, state, _MOUSE_SIZE, action, params.jitter, rng)
    if not _touching(state):
        _move_cat(params, state, rng)
    reached, caught = in_goal(params.areas, state[X], state[Y], _MOUSE_SIZE), _touching(state)
    reward[TIME], reward[GOAL] = -1.0, reached
    reward[CAUGHT] -= caught
    return reached or caught
