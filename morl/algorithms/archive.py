"""The undominated values found so far, each with its policy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from morl.algorithms.interaction import NOTHING_YET
from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel
from morl.core.finite_policies import Plan
from morl.core.policy import Policy
from morl.core.solver import Progress, Task

ROUNDING = 1e-12
"""Sums of the same rewards in another order differ by less than this share."""


class Archive:
    def __init__(self, n_objectives: int) -> None:
        self.values: Floats = np.zeros((0, n_objectives))
        self.policies: list[Policy] = []

    def offer(self, value: Floats, policy: Policy) -> None:
        """Keep the policy unless another is as good, and drop those that it beats."""
        if covered(value, self.values):
            return
        kept = np.flatnonzero((self.values - ROUNDING * abs(self.values) > value).any(axis=1))
        self.values = np.vstack([self.values[kept], value])
        self.policies = [*(self.policies[row] for row in kept), policy]

    def at_checkpoints(self, task: Task, search: Iterator[None]) -> Iterator[Progress]:
        """Drive a search that fills this archive and pauses when the world has no steps left."""
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint):
                next(search)
            yield self.progress(task)

    def progress(self, task: Task) -> Progress:
        if self.policies:
            return Progress(self.policies, self.values)
        if task.simulator.discrete_actions:
            return NOTHING_YET
        box: Any = task.simulator.action_space
        return Progress([Plan(np.zeros((1, *box.shape)).clip(box.low, box.high))])


@kernel(inline=True)
def covers(rival: Floats, value: Floats, slack: float) -> bool:
    """Whether `rival` plus `slack` is at least `value` in every objective, rounding aside."""
    for objective in range(len(value)):
        if rival[objective] + slack < value[objective] - ROUNDING * abs(value[objective]):
            return False
    return True


@kernel
def covered(value: Floats, values: Floats) -> bool:
    """Whether some row of `values` is as good as `value`."""
    row = 0
    while row < len(values) and not covers(values[row], value, 0.0):
        row += 1
    return row < len(values)
