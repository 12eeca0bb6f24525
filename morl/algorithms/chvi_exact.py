"""Convex hull value iteration (Barrett and Narayanan, 2008), given the model."""

import contextlib
from typing import Annotated, ClassVar

from pydantic import Field

from morl.algorithms.planning import ModelSolver
from morl.algorithms.sets.convex import convex_solution
from morl.core.solver import Progress
from morl.core.tabular import TabularModel
from morl.errors import TooLargeError

_WORK = 2 * 10**8


class ExactCHVI(ModelSolver):
    """Convex hull value iteration on the true model, with Minkowski sums pruned as they grow.

    Attributes
    ----------
    keep_ties
        Also keep the undominated vectors that only tie for best under some weight.
    tolerance
        The linear utility that one backup may lose, where moves are random. Else none is lost. By
        default it falls tenfold from 1% of the largest reward for as long as that takes seconds.
    max_sweeps
        How far it looks ahead, where moves are random. Else it looks to the horizon.
    """

    name: ClassVar[str] = "chvi-exact"
    seeks: ClassVar = "convex"

    keep_ties: bool = False
    tolerance: Annotated[float, Field(ge=0)] | None = None
    max_sweeps: int = Field(300, ge=1)

    def plan(self, model: TabularModel) -> Progress:
        settings = self.keep_ties, self.max_sweeps
        if self.tolerance is not None or model.deterministic:
            return convex_solution(model, self.tolerance or 0.0, *settings)[0]
        scale = abs(model.rewards).max()
        found, work = convex_solution(model, scale / 100, *settings)
        with contextlib.suppress(TooLargeError):
            for digits in range(3, 9):
                if work * 20 ** max(1, (model.n_objectives - 1) / 2) < _WORK:
                    found, work = convex_solution(model, scale / 10**digits, *settings)
        return found
