"""Best-first search on the forward model, in the manner of Baumgarten's A* player."""

import heapq
import itertools
from collections.abc import Iterator
from typing import ClassVar, TypeAlias

import numpy as np
from pydantic import Field

from morl.benchmarks.mario import symbols, terrain
from morl.core.arrays import Array
from morl.core.finite_policies import Plan
from morl.core.instance import Instance
from morl.core.solver import Progress, Solver, Task
from morl.core.world import RUNNING, advance, begin, restore

Trail: TypeAlias = "tuple[int, Trail] | None"
"""The last action, and the trail before it."""

_GRAIN = {
    terrain.X: 4,
    terrain.Y: 4,
    terrain.VX: 2,
    terrain.VY: 4,
    terrain.KIND: 1,
    terrain.TICKS: 50,
}


class MarioPlanner(Solver):
    """Searches a Mario level for a quick way to the exit. It ignores coins and kills.

    Until it finds the exit, its answer is the plan that has gone furthest.

    Attributes
    ----------
    step_cost
        The pixels of progress that one step is worth. Higher finds shorter plans, more slowly.
    """

    name: ClassVar[str] = "mario-planner"
    access: ClassVar = "forward model"
    seeks: ClassVar = "scalar"

    step_cost: float = Field(default=20.0, ge=0)

    def check(self, instance: Instance) -> None:
        self.require(instance.domain == "mario", "the domain mario", instance)

    def run(self, task: Task) -> Iterator[Progress]:
        search, best = self._search(task), None
        for checkpoint in task.checkpoints:
            for best in itertools.islice(search, checkpoint - task.steps):  # noqa: B007
                pass
            actions, trail = [], best
            while trail:
                action, trail = trail
                actions.append(action)
            yield Progress([Plan(np.array(actions[::-1] or [1]))])

    def _search(self, task: Task) -> Iterator[Trail]:
        """Yield the best trail after each simulated step."""
        model, order = task.forward_model, itertools.count()
        begin(model)
        frontier: list[tuple[float, int, int, Array, Trail]] = [(0, 0, 0, model.state.copy(), None)]
        entries, grain = np.array(list(_GRAIN.items())).T
        seen: set[bytes] = set()
        furthest, best = -1.0, None
        while frontier:
            *_, depth, state, trail = heapq.heappop(frontier)
            for action in range(symbols.N_ACTIONS):
                restore(model, state, depth)
                alive = advance(model, action) == RUNNING
                x, key = model.state[terrain.X], (model.state[entries] // grain).tobytes()
                if model.state[terrain.FATE] == terrain.WON:
                    yield action, trail
                    return
                if alive and key not in seen:
                    seen.add(key)
                    longer, cost = (action, trail), self.step_cost * depth - x
                    heapq.heappush(
                        frontier, (cost, next(order), depth + 1, model.state.copy(), longer)
                    )
                    if x > furthest:
                        furthest, best = x, longer
                yield best
