"""Cat-Mouse on a map of cells. The state is the mouse's x and y, then the cat's."""

from typing import NamedTuple

from morl.benchmarks.common.kernels import heading, observe_state
from morl.core.arrays import Array, Flags, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters

MOUSE, CAT = 0, 2
TIME, GOAL, CAUGHT = range(3)

observe = observe_state


@rules_parameters
class Params(NamedTuple):
    free: Flags  # by x and y
    start: tuple[int, int, int, int]
    goal: tuple[int, int]
    cat_noise: float


@kernel
def start(params: Params, state: Array, outcome: int) -> None:
    for entry in range(4):
        state[entry] = params.start[entry]


@kernel(inline=True)
def outcome_count(params: Params, state: Array, action: int) -> int:
    """In outcome 0 the cat chases; in outcome k it tries move k - 1."""
    return 5 if params.cat_noise > 0.0 else 1


@kernel(inline=True)
def outcome_chance(params: Params, state: Array, action: int, outcome: int) -> float:
    return params.cat_noise / 4 if outcome else 1.0 - params.cat_noise


@kernel
def _moved(params: Params, x: int, y: int, move: int) -> tuple[int, int]:
    east, north = heading(move)
    width, height = params.free.shape
    if 0 <= x + east < width and 0 <= y + north < height and params.free[x + east, y + north]:
        return x + east, y + north
    return x, y


@kernel
def _chase(params: Params, cat: tuple[int, int], mouse: tuple[int, int]) -> tuple[int, int]:
    """The free neighbour that is nearest to the mouse in a straight line."""
    best, nearest = cat, -1
    for move in range(4):
        x, y = _moved(params, cat[0], cat[1], move)
        distance = (x - mouse[0]) ** 2 + (y - mouse[1]) ** 2
        if (x, y) != cat and (nearest < 0 or distance < nearest):
            best, nearest = (x, y), distance
    return best


@kernel
def apply(
    params: Params, state: Array, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    mouse = _moved(params, state[MOUSE], state[MOUSE + 1], action)
    cat = state[CAT], state[CAT + 1]
    safe = mouse == params.goal
    if mouse != cat and not safe:
        cat = _moved(params, cat[0], cat[1], outcome - 1) if outcome else _chase(params, cat, mouse)
    state[MOUSE], state[MOUSE + 1] = mouse
    state[CAT], state[CAT + 1] = cat
    caught = mouse == cat and not safe
    reward[TIME], reward[GOAL] = -1.0, safe
    reward[CAUGHT] -= caught
    return safe or caught
