"""A policy that looks up its action by the observation, the step and the return so far."""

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

_FARTHEST_CELL = 2**30


class _Levels(NamedTuple):
    """The table at each coarseness. The last has one case for each observation."""

    known: RowIndex
    widths: Floats
    keys: RowIndex  # rows of a case, and then its level
    actions: Ints
    last: int
    key: Ints


@dataclass(frozen=True, eq=False)
class ReturnTable(ReturnReader):
    """An action for each case: an observation, a step, and a cell of the accrued return.

    For a case that is not listed, steps and cells are merged in twos, fours and so on, until a
    listed case with the same observation falls together with it. The first such case acts. An
    unknown observation gets action 0.

    Attributes
    ----------
    observations : (n, observation_size)
    widths : (d,)
        Of the cells, which are centred on multiples of these.
    cases : (m, 2 + d)
        A row of `observations`, a step, and a cell in each objective.
    actions : (m,)
    """

    kind: ClassVar[str] = "return-table"

    observations: Array
    widths: Floats
    cases: Ints
    actions: Ints
    gamma: float

    def __repr__(self) -> str:
        return f"<ReturnTable of {len(self.actions):,} cases>"

    @cached_property
    def _levels(self) -> _Levels:
        """Kernels check no bounds, and the arrays may come from a file, so this checks them."""
        widths = np.array(self.widths, dtype=float).ravel()
        if self.observations.ndim != 2 or self.cases.shape != (
            *self.actions.shape,
            2 + len(widths),
        ):
            raise InputError("the arrays of this policy do not fit one another")
        rows = [np.pad(self.cases.astype(np.int32), ((0, 0), (0, 1)))]
        actions = [self.actions.astype(np.int32)]
        while True:
            firsts = np.unique(find_rows(index_of(rows[-1]), rows[-1]), return_index=True)[1]
            rows[-1], actions[-1] = rows[-1][firsts], actions[-1][firsts]
            if len(rows) > 1 and not rows[-1][:, 1:-1].any():
                break
            coarser = rows[-1].copy()
            coarser[:, 1:-1], coarser[:, -1] = coarser[:, 1:-1] / 2, len(rows)  # toward zero
            rows, actions = [*rows, coarser], [*actions, actions[-1]]
        known, index = index_of(self.observations.astype(float)), index_of(np.vstack(rows))
        key = np.zeros(3 + len(widths), dtype=np.int32)
        return _Levels(known, widths, index, np.concatenate(actions), len(rows) - 1, key)

    def _fits(self, observation_size: int, n_objectives: int) -> bool:
        levels = self._levels
        return (levels.known.rows.shape[1], len(levels.widths)) == (observation_size, n_objectives)

    def _look_up(self, seen: Floats, accrued: Floats, actions: Ints) -> None:
        _choose_all(self._levels, seen, accrued, actions)

    def _loop(self, world: World) -> Callable[[], bool]:
        return partial(_play_on, world, self._levels)


@kernel(inline=True)
def write_case(key: Ints, seen: int, step: int, accrued: Floats, widths: Floats) -> None:
    key[0], key[1] = seen, step
    for j in range(len(widths)):
        cell = np.floor(accrued[j] / widths[j] + 0.5)
        key[2 + j] = int(min(cell, _FARTHEST_CELL)) if cell > -_FARTHEST_CELL else -_FARTHEST_CELL


@kernel
def _choose(levels: _Levels, seen: int, step: int, accrued: Floats) -> int:
    key = levels.key
    write_case(key, seen, step, accrued, levels.widths)
    for level in range(levels.last + 1):
        key[-1] = level
        row = find_row(levels.keys, key)
        if row != ABSENT:
            return int(levels.actions[row])
        for entry in range(1, len(key) - 1):
            key[entry] = int(key[entry] / 2) if level + 1 < levels.last else 0
    return 0


@kernel
def _choose_all(levels: _Levels, seen: Floats, accrued: Floats, actions: Ints) -> None:
    for row in range(len(seen)):
        sight = find_row(levels.known, seen[row])
        actions[row] = _choose(levels, sight, actions[row], accrued[row])


@rules_kernel
def _play_on(world: World, levels: _Levels) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        seen = find_row(levels.known, world.observation)
        act(world, _choose(levels, seen, step_number(world), world.totals[EPISODE]))
    return True
