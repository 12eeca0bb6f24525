"""Drawn tasks in drawn disguises."""

from typing import Any, ClassVar

from pydantic import Field

from morl.benchmarks.polyathlon.features import DECOYS, FAITHFUL, Feature, arity
from morl.benchmarks.polyathlon.instance import PolyathlonInstance
from morl.benchmarks.polyathlon.tasks import (
    TASK_NAMES,
    TaskName,
    as_task,
    example_task,
    task_family,
    variable_count,
)
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Polyathlon(Family[PolyathlonInstance]):
    """Unknown tasks behind one interface. No disguise loses a variable or an action.

    Attributes
    ----------
    size
        The number of observations, and of actions: 6 in 2009 and 4 in 2008.
    tasks
        The kinds of task to draw from; by default all that fit. Give `task` to disguise just one.
    """

    instance_type: ClassVar[type[Instance]] = PolyathlonInstance

    size: int = Field(6, ge=4, le=1000)
    tasks: tuple[TaskName, ...] | None = Field(None, min_length=1)

    def check(self) -> None:
        if "task" in self.fixed and self.tasks:
            raise ValueError("give either `task` or `tasks`, not both")
        for name in self.tasks or ():
            if not self._fits(name):
                needed = variable_count(example_task(name))
                raise ValueError(f"{name} needs a size of at least {needed}, not {self.size}")

    def draw(self, draws: Draws) -> dict[str, Any]:
        task = as_task(self.fixed["task"]) if "task" in self.fixed else self._task(draws)
        n_variables, n_actions = variable_count(task), task.simulator.n_actions
        if (needed := max(n_variables, n_actions)) > self.size:
            raise ValueError(f"the task needs a size of at least {needed}, not {self.size}")
        features = [Feature(form=draws.choice(FAITHFUL), of=(n,)) for n in range(n_variables)]
        decoys = [form for form in DECOYS if arity(form) <= n_variables]
        while len(features) < self.size:
            form = draws.choice(decoys)
            variables = draws.shuffled(range(n_variables))[: arity(form)]
            features.append(Feature(form=form, of=tuple(variables)))
        actions: list[int | str] = list(range(n_actions))
        while len(actions) < self.size:
            actions.append("random" if draws.below(2) else draws.below(n_actions))
        return {
            "task": task,
            "features": draws.shuffled(features),
            "actions": draws.shuffled(actions),
        }

    def _task(self, draws: Draws) -> Instance:
        names = self.tasks or [name for name in TASK_NAMES if self._fits(name)]
        family = task_family(draws.choice(names))
        if "n_arms" in family.accepted_keys() and self.size < 6:
            family = family.replace(n_arms=self.size)
        task: Instance = family.instance(0, draws.bits())
        return task

    def _fits(self, name: TaskName) -> bool:
        return variable_count(example_task(name)) <= self.size
