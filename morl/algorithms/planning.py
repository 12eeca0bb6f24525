"""What solvers that are given the full model share."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from morl.core.instance import Instance
from morl.core.solver import Progress, Solver, Task
from morl.core.tabular import TabularModel, tabular_model


class ModelSolver(Solver):
    """A solver that takes no steps, so that its one answer stands at every checkpoint."""

    access: ClassVar = "full model"

    def check(self, instance: Instance) -> None:
        self.require(instance.simulator.finite, "a finite instance", instance)

    @abstractmethod
    def plan(self, model: TabularModel) -> Progress: ...

    def run(self, task: Task) -> Iterator[Progress]:
        yield self.plan(tabular_model(task.instance))
