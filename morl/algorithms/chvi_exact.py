"""Convex hull value iteration (Barrett and Narayanan, 2008), given the model."""

from typing import ClassVar

from pydantic import Field

from morl.algorithms.planning import ModelSolver
from morl.algorithms.sets.convex import convex_solution
from morl.core.solver import Progress
from morl.core.tabular import TabularModel


class ExactCHVI(ModelSolver):
    """Convex hull value iteration on the true model, with Minkowski sums pruned as they grow.

    Attributes
    ----------
    keep_ties
        Also keep the undominated vectors that only tie for best under some weight.
    tolerance
        The linear utility that one backup may lose, where moves are random. Else none is lost.
    """

    name: ClassVar[str] = "chvi-exact"
    seeks: ClassVar = "convex"

    keep_ties: bool = False
    tolerance: float = Field(1e-4, ge=0)

    def plan(self, model: TabularModel) -> Progress:
        return convex_solution(model, 0.0 if model.deterministic else self.tolerance, self.keep_ties)
