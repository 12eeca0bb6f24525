"""A policy with an action for each step, observation and point of a regular grid of returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, NamedTuple

import numpy as np

from morl.core.arrays import Array, Floats, Ints
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.row_index import ABSENT, RowIndex, find_row, find_rows, index_of
from morl.core.world import CHUNK, EPISODE, World, act, counting, step_number
from morl.errors import InputError
from morl.evaluation.returns.readers import ReturnReader


class _Grid(NamedTuple):
    known: RowIndex
    watched: Ints
    lows: Floats
    widths: Floats
    points: Ints
    actions: Array  # (steps, k, all points)


@dataclass(frozen=True, eq=False)
class ReturnGrid(ReturnReader):
    """Takes the action of the grid's point that is nearest to the accrued return.

    The last step's actions serve all later steps, and an unknown observation gets action 0.

    Attributes
    ----------
    watched, sights
        As for a `Controller`.
    lows, widths : (steps, d)
        Each step's lowest point, and the distances between its points.
    actions : (steps, k, n_1, …, n_d)
    """

    kind: ClassVar[str] = "return-grid"

    watched: Ints
    sights: Array
    lows: Floats
    widths: Floats
    actions: Array
    gamma: float

    def __repr__(self) -> str:
        return f"<ReturnGrid of shape {self.actions.shape}>"

    @cached_property
    def _grid(self) -> _Grid:
        """Kernels check no bounds, and the arrays may come from a file, so this checks them."""
        shape, lows = self.actions.shape, np.ascontiguousarray(self.lows, dtype=float)
        if not (
            len(shape) > 2
            and self.actions.size
            and self.actions.dtype.kind == "u"
            and lows.shape == self.widths.shape == (shape[0], len(shape) - 2)
            and self.sights.shape == (shape[1], *self.watched.shape)
            and self.watched.min(initial=0) >= 0
        ):
            raise InputError("the arrays of this policy do not fit one another")
        known = index_of(np.ascontiguousarray(self.sights, dtype=float))
        widths, actions = np.array(self.widths, float), self.actions.reshape(*shape[:2], -1)
        points = np.array(shape[2:])
        return _Grid(known, self.watched.astype(np.int64), lows, widths, points, actions)

    def _fits(self, observation_size: int, n_objectives: int) -> bool:
        grid = self._grid
        return len(grid.points) == n_objectives and bool((grid.watched < observation_size).all())

    def _look_up(self, seen: Floats, accrued: Floats, actions: Ints) -> None:
        grid = self._grid
        sights = find_rows(grid.known, np.ascontiguousarray(seen[:, grid.watched]))
        _choose_all(grid, sights, accrued, actions)

    def _loop(self, world: World) -> Callable[[], bool]:
        return partial(_play_on, world, self._grid, np.zeros(len(self.watched)))


@kernel(inline=True)
def _choose(grid: _Grid, sight: int, step: int, accrued: Floats) -> int:
    if sight == ABSENT:
        return 0
    step, point = min(max(step, 0), len(grid.lows) - 1), 0
    for j in range(len(grid.points)):
        place = (accrued[j] - grid.lows[step, j]) / grid.widths[step, j] + 0.5
        point = point * grid.points[j] + (int(min(place, grid.points[j] - 1)) if place > 0 else 0)
    return int(grid.actions[step, sight, point])


@kernel
def _choose_all(grid: _Grid, sights: Ints, accrued: Floats, actions: Ints) -> None:
    for row in range(len(sights)):
        actions[row] = _choose(grid, sights[row], actions[row], accrued[row])


@rules_kernel
def _play_on(world: World, grid: _Grid, seen: Floats) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        for entry in range(len(seen)):
            seen[entry] = world.observation[grid.watched[entry]]
        sight = find_row(grid.known, seen)
        act(world, _choose(grid, sight, step_number(world), world.totals[EPISODE]))
    return True
