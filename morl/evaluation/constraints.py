"""Bounds on a policy's returns: how far it misses them, and which of an answer's policies counts.

The objective and the shortfalls are kept apart. One number would need a steep penalty, which turns
the noise of a sampled shortfall into the score.
"""

import dataclasses
from typing import Any, NamedTuple, TypeVar

import numpy as np

from morl.core.arrays import Floats
from morl.core.policy import Policy
from morl.core.solutions import Evaluation, SolutionSet
from morl.evaluation.evaluator import Evaluator
from morl.evaluation.returns.utility import CheckedUtility
from morl.metrics.welfare import Constrained, ThresholdedLexicographic, shortfalls

_STANDARD_ERRORS_TO_CHOOSE = 2
_STEEP = 1000
"""Under this `priority`, missing a threshold is a trade-off like any other."""

Answer = TypeVar("Answer", bound=SolutionSet)


class Constraint(NamedTuple):
    """The most of one objective, plus `offset`, while the `bounded` ones are at `least` so much.

    If the bounds cannot all be met, `ordered` says that each outranks those after it.
    """

    maximise: int
    bounded: list[int]
    least: Floats
    offset: float = 0.0
    ordered: bool = False

    def objective(self, values: Floats) -> Any:
        return values[..., self.maximise] + self.offset

    def shortfalls(self, values: Floats) -> Floats:
        return shortfalls(values[..., self.bounded], self.least)


def constraint_of(utility: Any) -> Constraint | None:
    """The bounds that a utility stands for, if it does."""
    utility = utility.function if isinstance(utility, CheckedUtility) else utility
    if isinstance(utility, Constrained):
        least = np.array(list(utility.at_least.values()))
        return Constraint(utility.maximise, list(utility.at_least), least)
    if not isinstance(utility, ThresholdedLexicographic) or utility.priority < _STEEP:
        return None
    return thresholds_of(utility)


def thresholds_of(utility: ThresholdedLexicographic) -> Constraint:
    *bounded, last = utility.objectives or range(len(utility.thresholds) + 1)
    offsets = np.broadcast_to(utility.offset, len(bounded) + 1)
    return Constraint(last, bounded, utility.thresholds - offsets[:-1], float(offsets[-1]), True)


def scored_by_means(answer: Answer, constraint: Constraint) -> Answer:
    """Where the bounds are on the mean return. The row is chosen by `selection`, if any."""
    errors = 0 * answer.values if answer.standard_errors is None else answer.standard_errors
    seen = answer.values if answer.selection is None else answer.selection
    errors = errors[:, constraint.bounded]
    row = best_row(constraint, seen, constraint.shortfalls(seen), errors)
    return scored(answer, constraint, row, constraint.shortfalls(answer.values[row]), errors[row])


def scored(
    answer: Answer, constraint: Constraint, row: int, missed: Floats, errors: Floats
) -> Answer:
    """The answer with this row's objective, and its shortfalls with their standard errors."""
    objectives, sampled = constraint.objective(answer.values), answer.standard_errors
    return dataclasses.replace(
        answer,
        utilities=objectives,
        utility=float(objectives[row]),
        utility_error=0.0 if sampled is None else float(sampled[row, constraint.maximise]),
        best_row=row,
        shortfalls=missed,
        shortfall_errors=errors if errors.any() else None,
    )


def best_row(constraint: Constraint, values: Floats, missed: Floats, errors: Floats) -> int:
    """The feasible row of highest objective, or else the nearest to being feasible.

    A policy that lies on a bound seems to miss it in half of all samples, so the nearest of the
    better rows counts if noise explains its shortfall. To allow that to every row would pick the
    one that misses by as much as can be hidden.
    """
    objectives, feasible = constraint.objective(values), ~missed.any(axis=1)
    plausible = (missed <= _STANDARD_ERRORS_TO_CHOOSE * errors).all(axis=1)
    better = plausible & (objectives > objectives[feasible].max(initial=-np.inf))
    if feasible.any() and not better.any():
        return int(np.where(feasible, objectives, -np.inf).argmax())
    distances = missed.T[::-1] if constraint.ordered else [missed.max(axis=1)]
    return int(np.lexsort([-objectives, *distances, ~better])[0])


def episode_shortfalls(
    evaluator: Evaluator, policy: Policy, constraint: Constraint, value: Evaluation | None = None
) -> Evaluation:
    """Where the bounds are on each episode: the mean shortfalls. `value` may hold episodes."""
    returns = value.returns if value else None
    if returns is None:
        if atoms := evaluator.exact_returns(policy):
            mean = atoms.probabilities @ constraint.shortfalls(atoms.returns)
            return Evaluation.computed(shortfalls(-mean, 0.0))
        returns = evaluator.sampled_returns(policy)
    missed, n = constraint.shortfalls(returns), len(returns)
    return Evaluation(missed.mean(axis=0), missed.std(axis=0, ddof=1) / np.sqrt(n), n, returns)
