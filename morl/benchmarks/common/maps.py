"""Maps of barriers, for the grid world and Cat-Mouse."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from morl.core.arrays import Floats
from morl.core.instance import Probability
from morl.core.seeds import Draws

SIDE, STRIDE = 200.0, 10.0
"""Of the continuous world, and of a move in it."""

Place = Annotated[float, Field(ge=0, le=SIDE)]
Extent = Annotated[float, Field(gt=0, le=SIDE)]
Rectangle = tuple[Place, Place, Extent, Extent]
"""The x and y of the lowest corner, the width and the height."""


def _with_strength(barrier: tuple[float, ...]) -> tuple[float, ...]:
    return (*barrier, 1.0)[:5]


Barrier = Annotated[
    tuple[Place, Place, Extent, Extent, Probability] | Rectangle, AfterValidator(_with_strength)
]
"""A rectangle and the share of a move that it takes away. At 1, the default, it is solid."""


def overlap(one: Sequence[float], other: Sequence[float]) -> bool:
    return all(
        one[axis] < other[axis] + other[axis + 2] and other[axis] < one[axis] + one[axis + 2]
        for axis in (0, 1)
    )


def check_map(goal: Sequence[float], barriers: Iterable[Barrier], *starts: Sequence[float]) -> None:
    """Refuse a goal that cannot hold the first of `starts`, and a start in a solid barrier."""
    size = starts[0][2]
    if any(min(goal[axis + 2], SIDE - goal[axis]) < size for axis in (0, 1)):
        raise ValueError(f"the goal {list(goal)} needs at least {size:g} × {size:g} in the world")
    for barrier in barriers:
        for start in starts:
            if barrier[-1] == 1 and overlap(barrier, start):
                raise ValueError(f"the barrier {list(barrier)} must leave {start[:2]} free")


def map_table(goal: Sequence[float], barriers: Iterable[Barrier]) -> Floats:
    """The goal, then each barrier, as the rules take them."""
    return np.array([(*goal, 0.0), *barriers], dtype=float)


def reachable(start: tuple[int, int], is_free: Callable[[int, int], bool]) -> set[tuple[int, int]]:
    """The cells that moves along the axes lead to."""
    found, pending = {start}, [start]
    while pending:
        x, y = pending.pop()
        for near in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if near not in found and is_free(*near):
                found.add(near)
                pending.append(near)
    return found


def has_way(start: Sequence[float], goal: Sequence[float], barriers: Iterable[Barrier]) -> bool:
    """Whether full strides lead the square `start` into the goal."""
    solid, size = [barrier for barrier in barriers if barrier[-1] == 1], start[2]

    def square(x: int, y: int) -> tuple[float, ...]:
        return start[0] + STRIDE * x, start[1] + STRIDE * y, size, size

    def lies_in(area: Sequence[float], x: int, y: int) -> bool:
        return all(0 <= square(x, y)[axis] - area[axis] <= area[axis + 2] - size for axis in (0, 1))

    def is_free(x: int, y: int) -> bool:
        here = square(x, y)
        return lies_in((0, 0, SIDE, SIDE), x, y) and not any(overlap(here, b) for b in solid)

    return any(lies_in(goal, *cell) for cell in reachable((0, 0), is_free))


def random_barriers(
    draws: Draws, count: int, strengths: Sequence[float], *clear: Sequence[float]
) -> list[tuple[float, ...]]:
    """Bars that miss the areas in `clear`. They keep to a lattice of 20, so gaps are passable."""
    barriers: list[tuple[float, ...]] = []
    while len(barriers) < count:
        width, height = draws.shuffled([1, 2 + draws.below(5)])
        cells = draws.below(11 - width), draws.below(11 - height), width, height
        bar = [20.0 * each for each in cells]
        if not any(overlap(bar, area) for area in clear):
            barriers.append((*bar, draws.choice(strengths)))
    return barriers
