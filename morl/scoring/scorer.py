"""From a set of values and a reference to scores: for files, runs and competitions alike."""

import contextlib
import dataclasses
import functools
import hashlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from morl import metrics
from morl.core.arrays import Flags, Floats
from morl.core.solutions import Reference
from morl.errors import TooLargeError
from morl.metrics.expectation import sampled_loss
from morl.metrics.loss import worst_linear_loss

T = TypeVar("T")

ROUNDING = 1e-11
SINGLE_PRECISION = 1e-6
_STANDARD_ERRORS = 4

KIND_CODES = {"bounded": "approximate", "best known": "approximate"}
"""Programs read the field `reference_kind`, so it keeps the words that it was released with."""


class Loss(NamedTuple):
    """`weights` are those under which a loss of linear utility occurs."""

    size: float
    weights: Floats | None = None


@dataclass(frozen=True, eq=False)
class Scorer:
    """What sets are measured against. All its values are in the problem's units, and maximised.

    Attributes
    ----------
    convex
        It may hold points under the hull too, if they were too costly to prune.
    ref_point
        The hypervolume's.
    precision
        Values that differ by this share of an objective's size are the same point. Other people's
        environments and programs often sum in single precision.
    low, span
        Metrics are taken of `(values - low) / span`.
    """

    pareto: Reference
    convex: Reference
    ref_point: Floats
    precision: float = SINGLE_PRECISION
    low: Floats | float = 0.0
    span: Floats | float = 1.0

    def scaled(self, values: Floats) -> Floats:
        return (values - self.low) / self.span

    @cached_property
    def sizes(self) -> Floats:
        """Each objective's largest magnitude, or that of the others where it is always 0."""
        sizes = np.abs(self.pareto.values).max(axis=0)
        return np.where(sizes > 0, sizes, sizes.max() or 1.0)

    @cached_property
    def rounding(self) -> float:
        """A smaller loss is none."""
        return float(ROUNDING * (self.sizes / self.span).min())

    @cached_property
    def best(self) -> "Scores":
        return Scores(self.convex.values, self)

    @cached_property
    def whole_front(self) -> "Scores":
        return Scores(self.pareto.values, self)

    @cached_property
    def unit(self) -> "Scorer | None":
        """The same in units that put the Pareto reference in [0, 1], with the origin as the
        reference point; None if it has no extent in some objective.
        """
        low, span = self.pareto.values.min(axis=0), np.ptp(self.pareto.values, axis=0)
        if (span <= self.precision * self.sizes).any():
            return None
        return dataclasses.replace(self, ref_point=low, low=low, span=span)

    def found(self, values: Floats) -> Flags:
        """For each point of the Pareto reference, whether one of `values` is as good."""
        front, values = self.pareto.values, values + self.precision * self.sizes
        if front.shape[1] == 2:  # such fronts can be too large to compare every pair
            first, second = values[np.argsort(-values[:, 0])].T
            best = np.r_[-np.inf, np.maximum.accumulate(second)]
            return np.asarray(best[np.searchsorted(-first, -front[:, 0], "right")] >= front[:, 1])
        found = np.zeros(len(front), dtype=bool)
        for value in values:
            found |= (front <= value).all(axis=1)
        return found


def convex_part(pareto: Reference) -> Reference:
    with contextlib.suppress(TooLargeError):
        values = metrics.convex_coverage_set(pareto.values)
        return Reference(values, pareto.kind, pareto.error, pareto.method)
    return pareto


def _unless_too_costly(metric: Callable[["Scores"], T]) -> "cached_property[T | None]":
    """One metric that is out of reach must not cost the others."""

    @functools.wraps(metric)
    def attempt(scores: "Scores") -> T | None:
        try:
            return metric(scores)
        except TooLargeError as refusal:
            scores.refusals.append(str(refusal))
            return None

    return cached_property(attempt)


@dataclass(eq=False)
class Scores:
    """The metrics of a set that is not empty, each computed when it is first read.

    Only `eum` needs no scorer. A metric that is too costly is None, and `refusals` says why.
    """

    values: Floats
    scorer: Scorer | None = None
    refusals: list[str] = field(default_factory=list)
    passes_reference: bool = field(default=True, init=False)  # as far as is known

    @property
    def _against(self) -> Scorer:
        assert self.scorer
        return self.scorer

    @cached_property
    def _points(self) -> Floats:
        return self.scorer.scaled(self.values) if self.scorer else self.values

    @property
    def _pareto(self) -> Floats:
        return self._against.scaled(self._against.pareto.values)

    @property
    def _convex(self) -> Floats:
        return self._against.scaled(self._against.convex.values)

    def _beyond_rounding(self, loss: float) -> float:
        return loss if abs(loss) > self._against.rounding else 0.0

    def take_losses(self, mul: float, additive_epsilon: float, convex_epsilon: float) -> None:
        """Adopt losses that were computed together with those of other sets."""
        self.mul = Loss(self._beyond_rounding(mul))
        self.additive_epsilon = self._beyond_rounding(additive_epsilon)
        self.convex_epsilon = self._beyond_rounding(convex_epsilon)

    @cached_property
    def eum(self) -> metrics.UtilitySummary:
        with warnings.catch_warnings(action="ignore", category=metrics.EstimateWarning):
            return metrics.utility_summary(self._points)  # which says if it is an estimate

    @cached_property
    def eum_loss(self) -> tuple[float, float]:
        """The reference's EUM less this set's, and the standard error of that."""
        best = self._against.best.eum
        exact = best.exact and self.eum.exact
        loss, error = (
            (best.mean - self.eum.mean, 0.0) if exact else sampled_loss(self._points, self._convex)
        )
        return self._beyond_rounding(loss), error

    @_unless_too_costly
    def mul(self) -> Loss:
        loss, weights = worst_linear_loss(self._points, self._convex)
        return Loss(self._beyond_rounding(loss), weights)

    @_unless_too_costly
    def additive_epsilon(self) -> float:
        return self._beyond_rounding(metrics.additive_epsilon(self._points, self._pareto))

    @_unless_too_costly
    def convex_epsilon(self) -> float:
        convex = self._convex
        if self._against.convex is self._against.pareto:  # this says why it was not pruned
            convex = metrics.convex_coverage_set(convex)
        return self._beyond_rounding(metrics.additive_epsilon(self._points, convex))

    @_unless_too_costly
    def hypervolume(self) -> float:
        return metrics.hypervolume(self._points, self._against.scaled(self._against.ref_point))

    @property
    def hypervolume_ratio(self) -> float | None:
        """To that of the Pareto reference, if that has any."""
        whole = self._against.whole_front.hypervolume
        return self.hypervolume / whole if whole and self.hypervolume is not None else None

    @property
    def nhgr(self) -> float | None:
        """Teoh et al.'s normalised hypervolume generalisation ratio, against the reference."""
        unit = self._against.unit
        ratio = Scores(self.values, unit).hypervolume_ratio if unit else None
        return ratio and min(ratio, 1.0)

    @property
    def eugr(self) -> float | None:
        """Their expected utility generalisation ratio. It would reward a loss where the best EUM
        is negative, so there is none then.
        """
        best = self._against.best.eum.mean
        return min(max(self.eum.mean / best, 0.0), 1.0) if best > 0 else None

    def preference_regret(self, weights: Floats) -> float:
        """Row i of the values was earned for row i of `weights`."""
        regret = metrics.preference_regret(self._points, self._convex, weights=weights)
        return self._beyond_rounding(regret)

    @cached_property
    def front_found(self) -> float:
        return float(self._against.found(self.values).mean())

    @cached_property
    def cardinality(self) -> float:
        return metrics.cardinality(self._points)

    @cached_property
    def sparsity(self) -> float:
        return metrics.sparsity(self._points)

    @_unless_too_costly
    def igd_plus(self) -> float:
        return metrics.igd_plus(self._points, self._pareto)

    def excess(
        self, standard_errors: Floats | None = None, may_randomise: bool = False
    ) -> Loss | None:
        """By how much the set beats the reference, if errors cannot explain that.

        A policy that randomises can lie above the Pareto reference, but not above the convex one.
        """
        if not self.passes_reference:
            return None
        against = self._against
        pareto, convex = against.pareto, against.convex
        sure = self.values - against.precision * against.sizes
        sure = sure if standard_errors is None else sure - _STANDARD_ERRORS * standard_errors
        if min(pareto.slack, convex.slack) == np.inf or not np.isfinite(sure).all():
            return None
        with contextlib.suppress(TooLargeError):
            if (beyond := metrics.additive_epsilon(pareto.values, sure)) <= 0:
                return None
            if worst_linear_loss(convex.values, sure)[0] > convex.slack:
                return Loss(*worst_linear_loss(self._convex, self._points))
            if beyond > pareto.slack and not may_randomise:
                return Loss(metrics.additive_epsilon(self._pareto, self._points))
        return None


def weights_name(weights: Floats | None) -> str:
    """The same for the same weights, in any order and at any scale."""
    if weights is None or not len(weights):
        return ""
    rows = np.round(weights / weights.sum(axis=1, keepdims=True), 5) + 0.0
    digest = hashlib.sha256(rows[np.lexsort(rows.T)].tobytes()).hexdigest()
    return f"{len(rows)} weights ({digest[:8]})"
