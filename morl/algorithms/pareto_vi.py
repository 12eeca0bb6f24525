"""Pareto value iteration (White, 1982)."""

import contextlib
import warnings
from typing import Annotated, ClassVar

from pydantic import Field

from morl.algorithms.planning import ModelSolver
from morl.core.solver import Progress
from morl.core.tabular import TabularModel
from morl.errors import TooLargeError
from morl.reference.selection import front_rows
from morl.reference.sets.pareto import pareto_sets

_WORK_PER_TRY, _WORK_WHEN_TOLD = 10**9, 5 * 10**10
_SHARES = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


class ParetoVI(ModelSolver):
    """Value iteration in which each state holds its Pareto front.

    Attributes
    ----------
    resolution
        A sum or a union drops the vectors that another covers to within this; 0 is exact. By
        default it is the finest share of the largest reward, from 0 up, that takes seconds.
    """

    name: ClassVar[str] = "pareto-vi"
    seeks: ClassVar = "pareto"

    resolution: Annotated[float, Field(ge=0)] | None = None

    def plan(self, model: TabularModel) -> Progress:
        if self.resolution is not None:
            return _solved(model, self.resolution, _WORK_WHEN_TOLD)
        *tries, coarsest = (share * abs(model.rewards).max() for share in _SHARES)
        for resolution in tries:
            with contextlib.suppress(TooLargeError):
                return _solved(model, resolution, _WORK_PER_TRY)
            if resolution == 0 and model.deterministic:
                advice = "resolution=0 tries for longer, and gives the exact front or an error"
                warnings.warn(f"pareto-vi thins its sets to save time: {advice}", stacklevel=1)
        return _solved(model, coarsest, _WORK_WHEN_TOLD)


def _solved(model: TabularModel, resolution: float, work: int) -> Progress:
    sets, _ = pareto_sets(model, resolution, work)
    rows = front_rows(sets.values)
    return Progress(sets.policies(rows), sets.values[rows])
