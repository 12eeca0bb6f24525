"""A random walk that keeps its best returns: the floor that a solver must beat."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from morl.core.arrays import Floats, Ints, Stream
from morl.core.finite_policies import Plan
from morl.core.instance import Instance
from morl.core.kernel import kernel, rules_kernel
from morl.core.random import below
from morl.core.solver import Progress, Solver, Task
from morl.core.world import CLOCK, EPISODE, RUNNING, World, advance, begin, has_steps, running


class RandomArchive(Solver):
    """A uniform random walk that keeps the episodes whose returns are undominated."""

    name: ClassVar[str] = "random-archive"
    seeks: ClassVar = "pareto"

    def check(self, instance: Instance) -> None:
        self.require(instance.simulator.discrete_actions, "discrete actions", instance)
        self.require(instance.horizon is not None, "a finite horizon", instance)

    def run(self, task: Task) -> Iterator[Progress]:
        world, n_actions = task.world, task.simulator.n_actions
        actions = np.zeros(min(world.horizon, task.budget), dtype=np.int64)
        values, plans = np.zeros((0, len(world.reward))), list[Plan]()
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint):
                if _walk(world, n_actions, task.rng, actions, values):
                    value = world.totals[EPISODE]
                    kept = np.flatnonzero((values > value).any(axis=1))
                    values = np.vstack([values[kept], value])
                    plans = [*(plans[i] for i in kept), Plan(actions[: world.counters[CLOCK]])]
            yield Progress(plans, values if plans else None)


@rules_kernel
def _walk(world: World, n_actions: int, rng: Stream, actions: Ints, values: Floats) -> bool:
    """Walk on; true as soon as an episode ends with a return that belongs in the archive."""
    while has_steps(world):
        if not running(world):
            begin(world)
        action = actions[world.counters[CLOCK]] = below(rng, n_actions)
        if advance(world, action) != RUNNING and not _covered(world.totals[EPISODE], values):
            return True
    return False


@kernel
def _covered(value: Floats, values: Floats) -> bool:
    for row in range(len(values)):
        objective = 0
        while objective < len(value) and values[row, objective] >= value[objective]:
            objective += 1
        if objective == len(value):
            return True
    return False
