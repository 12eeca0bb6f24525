"""The greedy policy of a tile-coded learner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from morl.algorithms.scalar.features import Tiling, activate_tiles, active_count, write_observation
from morl.algorithms.scalar.learner import estimate, unscale
from morl.core.arrays import Array, Flags, Floats, Ints
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, World, act, counting
from morl.errors import InputError


class _Actor(NamedTuple):
    tiling: Tiling
    values: Floats
    barred: Flags
    action_bounds: Floats
    point: Floats
    active: Ints
    choice: Ints
    command: Floats


@dataclass(frozen=True, eq=False)
class TilePolicy(Policy):
    """Takes the action of highest value, or a continuous action that is linear in the tiles.

    Attributes
    ----------
    low, width, groups, shifts, tiles, rows
        The tiling.
    values : (rows, actions or entries)
    barred : (rows, actions)
        Where an action was masked. Only those barred in the fewest active rows are considered.
    action_bounds : (2, entries)
        Empty if actions are discrete.
    """

    kind: ClassVar[str] = "tiles"
    deterministic: ClassVar[bool] = True
    memoryless: ClassVar[bool] = True

    low: Floats
    width: Floats
    groups: Ints
    shifts: Floats
    tiles: int
    rows: int
    values: Floats
    barred: Flags
    action_bounds: Floats
    first_action: int = 0

    def __post_init__(self) -> None:
        outputs = self.barred.shape[1] + self.action_bounds.shape[1]
        if not (
            self.values.shape == (self.rows, outputs)
            and len(self.barred) == self.rows > 0
            and self.tiles > 0
            and len(self.action_bounds) == 2
            and self.low.shape == self.width.shape
            and self.groups.shape[1] == self.shifts.shape[1]
            and np.isin(self.groups, np.arange(len(self.low))).all()
            and ((self.shifts >= 0) & (self.shifts < 1)).all()
        ):
            raise InputError("the arrays of this tile-coded policy do not fit together")

    def _new_actor(self) -> tuple[_Actor, Array]:
        """The actor, and a view whose first item is its latest action."""
        tiling = Tiling(self.low, self.width, self.groups, self.shifts, self.tiles, self.rows)
        actor = _Actor(
            tiling,
            self.values,
            self.barred,
            self.action_bounds,
            point=np.zeros(len(self.low)),
            active=np.zeros(active_count(tiling), np.int64),
            choice=np.zeros(1, np.int64),
            command=np.zeros(self.action_bounds.shape[1]),
        )
        return actor, actor.command[None] if len(actor.command) else actor.choice

    def start(self, seed: int | None = None) -> Act:
        actor, chosen = self._new_actor()

        def choose(observation: Any) -> Any:
            write_observation(actor.point, observation)
            _decide(actor)
            return chosen[0].copy() if len(actor.command) else self.first_action + int(chosen[0])

        return choose

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        shape = len(self.low), self.barred.shape[1], self.action_bounds.shape[1]
        if (
            shape != (len(world.observation), world.n_actions, world.action_size)
            or self.first_action
        ):
            return None
        return partial(_play, world, *self._new_actor())


@kernel
def _decide(actor: _Actor) -> None:
    activate_tiles(actor.tiling, actor.point, actor.active)
    for entry in range(len(actor.command)):
        low, high = actor.action_bounds[0, entry], actor.action_bounds[1, entry]
        actor.command[entry] = unscale(estimate(actor.values, actor.active, entry), low, high)
    fewest, highest = len(actor.active) + 1, 0.0
    for action in range(actor.barred.shape[1]):
        bars, value = 0, estimate(actor.values, actor.active, action)
        for row in actor.active:
            bars += actor.barred[row, action]
        if bars < fewest or (bars == fewest and value > highest):
            actor.choice[0], fewest, highest = action, bars, value


@rules_kernel
def _play(world: World, actor: _Actor, chosen: Array) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        for entry in range(len(actor.point)):
            actor.point[entry] = world.observation[entry]
        _decide(actor)
        act(world, chosen[0])
    return True
