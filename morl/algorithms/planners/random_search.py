"""Random search: the first move of the best of many random lines of play."""

import math
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from morl.algorithms.planners.base import Outlook, Planner, any_action, earn, roll_out
from morl.core.compile.kernel import rules_kernel
from morl.core.solver import Task
from morl.core.world import World, has_steps, restore, running


class RandomSearch(Planner):
    """Plays the first move of the best of many random sequences."""

    name: ClassVar[str] = "random-search"

    def chooser(self, task: Task, outlook: Outlook, steps: int) -> Callable[[int], int]:
        return partial(_choose, task.forward_model, outlook)


@rules_kernel
def _choose(model: World, outlook: Outlook, clock: int) -> int:
    best, best_value = -1, -math.inf
    while has_steps(model):
        restore(model, outlook.state, clock)
        first = any_action(model, outlook)
        value = earn(model, outlook, first)
        value += outlook.gamma * roll_out(model, outlook, outlook.depth - 1)
        # The last line may be cut short by the budget, and so look better than it is.
        if best < 0 or (value > best_value and (has_steps(model) or not running(model))):
            best, best_value = first, value
    return best
