"""Convex hull value iteration (Barrett and Narayanan, 2008), on a model learnt by interaction."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from morl.algorithms.experience import estimated_model, explore, new_experience
from morl.algorithms.interaction import NOTHING_YET, TabularSolver, episode_limit
from morl.algorithms.sets.convex import convex_solution
from morl.core.solver import Progress, Task
from morl.core.tabular import TabularModel
from morl.core.world import EPISODES


class CHVI(TabularSolver):
    """Convex hull value iteration on a model that it estimates while it explores.

    Attributes
    ----------
    exploration
        `"directed"` walks to the nearest action that has been tried too seldom. `"random"` is the
        uniform walk of Zintgraf et al. (2015).
    keep_ties
        Also keep the undominated vectors that only tie for best under some weight.
    tolerance
        The linear utility that one backup may lose, where moves are random. Else none is lost.
    max_sweeps
        How far it looks ahead, where moves are random. Else it looks to the horizon.
    """

    name: ClassVar[str] = "chvi"
    seeks: ClassVar = "convex"

    exploration: Literal["directed", "random"] = "directed"
    keep_ties: bool = False
    tolerance: float = Field(1e-2, gt=0)
    max_sweeps: int = Field(100, ge=1)

    def run(self, task: Task) -> Iterator[Progress]:
        world, seen, limit = task.world, new_experience(task), episode_limit(task)
        solved, answer = None, NOTHING_YET
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint):
                if not explore(world, seen, self.exploration == "directed", limit, task.rng):
                    raise self.full_table(seen.observations)
            # Until an episode could have ended, all that is known is a few loops near the start.
            if world.counters[EPISODES] or task.steps >= limit:
                model = estimated_model(seen, task)
                if solved is None or not _same(model, solved):
                    found = convex_solution(model, self.tolerance, self.keep_ties, self.max_sweeps)[
                        0
                    ]
                    answer, solved = found if found.policies else answer, model
            yield answer


def _same(model: TabularModel, other: TabularModel) -> bool:
    tables = "successors", "probabilities", "rewards", "legal", "start_probabilities"
    return all(np.array_equal(getattr(model, name), getattr(other, name)) for name in tables)
