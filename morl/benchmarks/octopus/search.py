"""Policy search for the arm, from its observations and rewards alone."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from morl.benchmarks.octopus import geometry
from morl.core.arrays import Floats
from morl.core.finite_policies import Plan
from morl.core.instance import Instance
from morl.core.solver import Progress, Solver, Task
from morl.core.world import EPISODE, RUNNING, TERMINATED, act, begin

_SECTIONS = 3
_GENES = 2 + 3 * _SECTIONS


class OctopusSearch(Solver):
    """Sweeps the plane with an octopus arm until it meets the target, then shortens the way there.

    A policy is a sequence of strokes. Each holds the base's torques, and one activation for each
    kind of muscle in each third of the arm. The reward says nothing until the target is hit, so at
    first the search keeps, for each cell of the plane, the policy that reached it soonest, and
    varies those of the least visited cells. After a hit it climbs the return.

    Attributes
    ----------
    strokes, stroke_steps
        The number of strokes and the length of each. An attempt is abandoned after the last.
    cell
        The side of a cell.
    """

    name: ClassVar[str] = "octopus-search"
    seeks: ClassVar = "scalar"

    strokes: int = Field(default=12, ge=1, le=1000)
    stroke_steps: int = Field(default=10, ge=1, le=1000)
    cell: float = Field(default=0.5, ge=1e-3)

    def check(self, instance: Instance) -> None:
        simulator = instance.simulator
        compartments, rest = divmod(simulator.observation_size - 2, 8)
        muscles = Box(0, 1, (2 + 3 * max(compartments, 1),), np.float64)
        fits = compartments > 0 and rest == 0 and simulator.action_space == muscles
        self.require(fits, "an octopus arm's observations and actions", instance)
        self.require(instance.n_objectives == 1, "a scalar reward", instance)

    def run(self, task: Task) -> Iterator[Progress]:
        search = _Search(self, task)
        steps = search.steps()
        for checkpoint in task.checkpoints:
            for _ in range(checkpoint - task.steps):
                next(steps)
            yield Progress(search.found)


class _Search:
    def __init__(self, settings: OctopusSearch, task: Task) -> None:
        self._settings, self._world = settings, task.world
        self._rng = np.random.default_rng(task.seed)
        compartments = (task.simulator.observation_size - 2) // 8
        sections = np.arange(compartments) * _SECTIONS // compartments
        self._gene_of_action = np.append([0, 1], 2 + 3 * sections[:, None] + np.arange(3))
        self._soonest: dict[complex, tuple[int, Floats]] = {}
        self._visits: dict[complex, int] = {}
        self._best: tuple[int, Floats] | None = None
        self._best_return = -np.inf
        self.found: list[Plan] = []

    def steps(self) -> Iterator[None]:
        """Attempt one policy after another, yielding after each step."""
        world = self._world
        while True:
            strokes, path = self._candidate(), list[Floats]()
            actions = strokes[:, self._gene_of_action].repeat(self._settings.stroke_steps, axis=0)
            begin(world)
            for action in np.ascontiguousarray(actions):
                status = act(world, action)
                path.append(world.observation.copy())
                earned = world.totals[EPISODE, 0]
                if status == TERMINATED and earned >= self._best_return:
                    self._best, self._best_return = (len(path), strokes), earned
                    self.found = [Plan(actions[: len(path)])]
                yield
                if status != RUNNING or (self._best and len(path) > 2 * self._best[0]):
                    break
            if not self._best:
                self._map(strokes, path)

    def _map(self, strokes: Floats, path: list[Floats]) -> None:
        points = np.array([geometry.free_points(each).ravel() for each in path])
        cells, first = np.unique((points / self._settings.cell).round(), return_index=True)
        for cell, steps in zip(
            cells.tolist(), (first // points.shape[1] + 1).tolist(), strict=True
        ):
            self._visits[cell] = self._visits.get(cell, 0) + 1
            if cell not in self._soonest or steps < self._soonest[cell][0]:
                self._soonest[cell] = steps, strokes

    def _candidate(self) -> Floats:
        rng, settings = self._rng, self._settings
        # Muscles pay best fully on or off, and a stroke tends to go on as the last one did.
        fresh = (rng.random((settings.strokes, _GENES)) < rng.random()).astype(float)
        if rng.random() < 0.5:  # the whole arm does the same, which is how it stretches or curls
            fresh[:, 2:] = np.tile(fresh[:, 2:5], _SECTIONS)
        fresh = fresh[np.sort(rng.integers(rng.integers(settings.strokes) + 1, size=len(fresh)))]
        if self._best:
            steps, parent = self._best
            used = -(-steps // settings.stroke_steps)
            changed = rng.random(parent.shape) < rng.uniform(0.5, 4) / (used * _GENES)
            return np.where(changed, 1 - parent, parent)
        if not self._visits or rng.random() < 0.2:
            return fresh
        rarity = 1 / np.array(list(self._visits.values())) ** 2
        cell = list(self._visits)[rng.choice(len(rarity), p=rarity / rarity.sum())]
        steps, parent = self._soonest[cell]
        kept = rng.integers(steps // settings.stroke_steps + 1)
        return np.vstack([parent[:kept], fresh[kept:]])
