"""What answers are measured against. All of it comes from the reference, and none from a run."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from morl.core.arrays import Flags, Floats
from morl.core.solutions import BestLinear, Reference, SolutionSet
from morl.errors import TooLargeError
from morl.metrics.batches import covered
from morl.metrics.loss import worst_linear_loss_of
from morl.metrics.pruning import convex_indices
from morl.metrics.selection import Candidates, candidates

ROUNDING = 1e-11
SINGLE_PRECISION = 1e-6


@dataclass(frozen=True, eq=False)
class Scorer:
    """Its values are maximised.

    Attributes
    ----------
    convex
        It is `pareto` itself if that was too costly to prune.
    ref_point
        The hypervolume's.
    scale
        The unit in which losses are pooled with those on other instances.
    sizes
        Each objective's largest magnitude, or that of the others where it is always 0.
    precision
        Values that differ by this share of an objective's size are the same point. Other people's
        environments and programs often sum in single precision.
    generalisation
        Whether the answers were learnt from a training set.
    best_linear
        The instance's, which is exact between the points of the reference too.
    """

    pareto: Reference
    convex: Reference
    ref_point: Floats
    scale: float
    sizes: Floats
    precision: float
    generalisation: bool = False
    best_linear: BestLinear | None = None

    @classmethod
    def against(
        cls,
        pareto: Reference,
        convex: Reference | None = None,
        *,
        random_value: float | None = None,
        precision: float = SINGLE_PRECISION,
    ) -> Self:
        # A union moves with the runs, so a convex reference that is known takes its place here.
        front = (convex if convex and pareto.kind == "union" else pareto).values
        sizes, ranges = np.abs(front).max(axis=0), np.ptp(front, axis=0)
        magnitude, spread = sizes.max(), ranges.max()
        unit = float(spread if spread > SINGLE_PRECISION * magnitude else magnitude) or 1.0
        # A tenth of the range under the worst values, so that the extremes count.
        margins = 0.1 * np.where(ranges > ROUNDING * magnitude, ranges, unit)
        if random_value is not None:
            gain = float(front.max() - random_value)
            unit = gain if gain > SINGLE_PRECISION * magnitude else abs(random_value) or unit
        sizes = np.where(sizes > 0, sizes, magnitude or 1.0)
        point = front.min(axis=0) - margins
        return cls(pareto, convex or _convex_part(pareto), point, unit, sizes, precision)

    @cached_property
    def slack(self) -> Floats:
        return self.precision * self.sizes

    @cached_property
    def rounding(self) -> float:
        """A smaller loss is none."""
        return float(ROUNDING * self.sizes.min())

    @cached_property
    def lead_of(self) -> Callable[[Floats], tuple[float, Floats]]:
        """By how much some values beat the convex reference at most, and under which weights."""
        return worst_linear_loss_of(self.convex.values)

    def found(self, values: Floats) -> Flags:
        """For each point of the Pareto reference, whether one of `values` is as good."""
        return covered(self.pareto.values, values + self.slack)

    def best_values(self, weights: Floats) -> Floats:
        """The best value for each row of weights."""
        # Most answers of a table are at the same weights.
        if self.best_linear and (key := weights.tobytes()) not in self._optima:
            found = self.best_linear(weights)
            self._optima[key] = found[0] if found else None
        if (exact := self._optima.get(weights.tobytes())) is not None:
            return exact
        best = targets_of(self.convex)
        return best.values[best.chosen(weights)]

    @cached_property
    def _optima(self) -> dict[bytes, Floats | None]:
        return {}

    def rescaled(self, low: Floats | float, span: Floats | float) -> Self:
        """For exact values that are mapped to `(values - low) / span`."""

        def mapped(reference: Reference) -> Reference:
            values, error = (reference.values - low) / span, reference.error / np.min(span)
            return dataclasses.replace(reference, values=values, error=float(error))

        pareto = mapped(self.pareto)
        return dataclasses.replace(
            self,
            pareto=pareto,
            convex=pareto if self.convex is self.pareto else mapped(self.convex),
            ref_point=(self.ref_point - low) / span,
            sizes=self.sizes / span,
            best_linear=None,
        )


def targets_of(reference: Reference) -> Candidates:
    values, selection = reference.values, reference.selection
    return Candidates(values, values if selection is None else selection)


def union_of(sets: Sequence[SolutionSet], method: str) -> Reference:
    """The best rows of all sets, chosen by their `selection` where they have one."""
    values, selection = np.concatenate([each.values for each in sets]), None
    if any(each.selection is not None for each in sets):
        both = [each.values if each.selection is None else each.selection for each in sets]
        selection = np.concatenate(both)
    best = candidates(values, selection)
    second = best.selection if best.estimated_twice else None
    return Reference(best.values, "union", method=method, selection=second)


def _convex_part(pareto: Reference) -> Reference:
    selection = pareto.selection
    try:
        rows = convex_indices(pareto.values if selection is None else selection)
    except TooLargeError:
        return pareto
    second = None if selection is None else selection[rows]
    return dataclasses.replace(pareto, values=pareto.values[rows], selection=second)
