"""A square that moves among barriers. Continuous Cat-Mouse shares the moves.

A square is known by its lowest corner. `areas` has a row for the goal and then one per barrier.
"""

from typing import NamedTuple

from morl.benchmarks.common.kernels import heading, observe_state
from morl.benchmarks.common.maps import SIDE, STRIDE
from morl.benchmarks.grid_world.instance import START
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import between

X, Y, WIDTH, HEIGHT, STRENGTH = range(5)
TIME, GOAL = range(2)

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    areas: Floats
    jitter: float


@kernel
def resistance(areas: Floats, x: float, y: float, size: float) -> float:
    """The largest strength among the barriers that a square overlaps."""
    strongest = 0.0
    for row in range(1, len(areas)):
        across = areas[row, X] - size < x < areas[row, X] + areas[row, WIDTH]
        if across and areas[row, Y] - size < y < areas[row, Y] + areas[row, HEIGHT]:
            strongest = max(strongest, areas[row, STRENGTH])
    return strongest


@kernel
def in_goal(areas: Floats, x: float, y: float, size: float) -> bool:
    across = areas[0, X] <= x <= areas[0, X] + areas[0, WIDTH] - size
    return bool(across and areas[0, Y] <= y <= areas[0, Y] + areas[0, HEIGHT] - size)


@kernel
def walk(areas: Floats, corner: Floats, size: float, move: int, jitter: float, rng: Stream) -> None:
    east, north = heading(move)
    dx = STRIDE * east + between(rng, -jitter, jitter)
    dy = STRIDE * north + between(rng, -jitter, jitter)
    x, y = corner[X], corner[Y]
    if 0.0 <= x + dx <= SIDE - size and 0.0 <= y + dy <= SIDE - size:
        share = 1.0 - resistance(areas, x, y, size)
        x, y = x + share * dx, y + share * dy
        if resistance(areas, x, y, size) < 1.0:
            corner[X], corner[Y] = x, y


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    state[X], state[Y] = START[X], START[Y]


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    walk(params.areas, state, START[WIDTH], action, params.jitter, rng)
    reached = in_goal(params.areas, state[X], state[Y], START[WIDTH])
    reward[TIME], reward[GOAL] = -1.0, reached
    return reached
