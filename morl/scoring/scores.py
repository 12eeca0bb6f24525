"""The metrics of an answer against a scorer, from which the columns are made."""

import contextlib
import functools
import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from morl import metrics
from morl.core.arrays import Floats
from morl.core.solutions import Reference, SolutionSet
from morl.errors import TooLargeError
from morl.metrics.batches import Batch, is_small
from morl.metrics.envelope import DegenerateError
from morl.metrics.expectation import sampling_error
from morl.metrics.hulls import hull_epsilon, hull_volume
from morl.metrics.selection import Candidates, candidates, chosen_hypervolume, sampled_utilities
from morl.scoring.scorer import Scorer, targets_of, union_of

T = TypeVar("T")

_STANDARD_ERRORS = 4
_SETS_AT_ONCE = 256


class Loss(NamedTuple):
    """`weights` are those under which a loss of linear utility occurs."""

    size: float
    weights: list[float] | None = None


def score_together(
    answers: Sequence[SolutionSet], scorer: Scorer
) -> Iterator[tuple[int, "Scores"]]:
    """The scores of the answers that are not empty, in any order, each with its answer's place."""
    small, targets = [], max(len(scorer.pareto.values), len(scorer.convex.values))
    for number, answer in enumerate(answers):
        if len(answer):
            scores = Scores(answer, scorer)
            if is_small(scores.front, targets):
                small.append((number, scores))
            else:
                yield number, scores
    for start in range(0, len(small), _SETS_AT_ONCE):
        chunk = small[start : start + _SETS_AT_ONCE]
        shared = _Shared([scores.front for _, scores in chunk], scorer)
        for place, (number, scores) in enumerate(chunk):
            scores.shared, scores.place = shared, place
            yield number, scores


def expected_utility(answer: SolutionSet) -> float:
    """The one score that needs no reference."""
    own = union_of([answer], "")
    return Scores(answer, Scorer.against(own, own)).eum


class _Shared:
    """The metrics of a batch, with an entry for each of its sets."""

    def __init__(self, sets: Sequence[Candidates], scorer: Scorer) -> None:
        self.batch, self.scorer = Batch(sets), scorer
        self.pareto, self.convex = targets_of(scorer.pareto), targets_of(scorer.convex)

    @cached_property
    def utilities(self) -> list[list[float]] | None:
        with contextlib.suppress(TooLargeError, DegenerateError):
            return [each.tolist() for each in self.batch.expected_utilities()]
        return None

    @cached_property
    def worst_losses(self) -> list[Loss]:
        losses, weights = self.batch.worst_losses(self.convex)
        return list(map(Loss, self._beyond_rounding(losses), weights.tolist()))

    @cached_property
    def epsilons(self) -> list[float]:
        return self._beyond_rounding(self.batch.epsilons(self.pareto))

    @cached_property
    def convex_epsilons(self) -> list[float]:
        return self._beyond_rounding(self.batch.epsilons(self._vertices))

    @cached_property
    def shares_of_vertices_found(self) -> Any:
        return self.batch.shares_found(self._vertices, self.scorer.slack).tolist()

    @cached_property
    def shares_found(self) -> Any:
        return self.batch.shares_found(self.pareto, self.scorer.slack).tolist()

    @cached_property
    def pass_beyond(self) -> Any:
        """A union holds the answers themselves, so only a convex reference can then be passed."""
        ceiling = self.convex if self.scorer.pareto.kind == "union" else self.pareto
        return self.batch.pass_beyond(ceiling, self.scorer.slack).tolist()

    @cached_property
    def shapes(self) -> list[list[Any]]:
        return [each.tolist() for each in self.batch.shapes()]

    @property
    def _vertices(self) -> Candidates:
        if self.scorer.convex is self.scorer.pareto:
            metrics.convex_coverage_set(self.convex.selection)  # says why it was not pruned
        return self.convex

    def _beyond_rounding(self, losses: Floats) -> list[float]:
        return list(np.where(abs(losses) > self.scorer.rounding, losses, 0.0).tolist())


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


@functools.lru_cache(maxsize=4)
def _references_scores(scorer: Scorer) -> tuple["Scores", "Scores"]:
    pareto, convex = (
        Scores(SolutionSet(each.values, selection=each.selection), scorer)
        for each in (scorer.pareto, scorer.convex)
    )
    return pareto, convex


@functools.lru_cache(maxsize=8)
def _volume_of_hull(convex: Reference, ref_point: tuple[float, ...]) -> float | str:
    """The volume, or why there is none."""
    try:
        return hull_volume(convex.values, np.array(ref_point))
    except TooLargeError as refusal:
        return str(refusal)


class Scores:
    """The metrics of an answer that is not empty, each computed when it is first read.

    A metric that is too costly is None, and `refusals` says why.

    Attributes
    ----------
    front
        The answer's rows that some user may choose. A metric should choose among them by their
        `selection`, and then read their `values`.
    against_hull
        The answer draws at random, so every mixture of the convex reference is within its reach.
        That hull then takes the place of the Pareto reference.
    """

    def __init__(self, answer: SolutionSet, scorer: Scorer) -> None:
        self.answer, self.scorer, self.place = answer, scorer, 0
        self.front = candidates(answer.values, answer.selection, answer.standard_errors)
        self.against_hull = answer.stochastic and answer.values.shape[1] > 1
        self.refusals: list[str] = []

    @cached_property
    def shared(self) -> _Shared:
        return _Shared([self.front], self.scorer)

    @property
    def whole_front(self) -> "Scores":
        return _references_scores(self.scorer)[0]

    @property
    def best(self) -> "Scores":
        return _references_scores(self.scorer)[1]

    @property
    def points(self) -> int:
        """An agent may give one policy for several weights."""
        values = self.answer.values
        return len(values if self.answer.weights is None else np.unique(values, axis=0))

    @property
    def kind_of_values(self) -> str:
        if not self.answer.measured:
            return "claimed"
        return "exact" if self.answer.standard_errors is None else "estimated"

    @property
    def value_standard_error(self) -> float | None:
        errors = self.answer.standard_errors
        if errors is not None:
            return float(errors.max())
        return 0.0 if self.answer.measured else None

    @cached_property
    def _sampled(self) -> tuple[Floats, float]:
        return sampled_utilities(self.front)

    @property
    def eum_exact(self) -> bool:
        return self.shared.utilities is not None

    @property
    def eum(self) -> float:
        found = self.shared.utilities
        return found[0][self.place] if found else float(self._sampled[0].mean())

    @property
    def eum_standard_error(self) -> float:
        if found := self.shared.utilities:
            return found[1][self.place]
        return math.hypot(sampling_error(self._sampled[0]), self._sampled[1])

    @cached_property
    def eum_loss(self) -> tuple[float, float]:
        """With its standard error. Sampled sets meet the same users, so equal ones lose 0."""
        best = self.best
        if best.eum_exact and self.eum_exact:
            loss, error = best.eum - self.eum, self.eum_standard_error
        else:
            losses = best._sampled[0] - self._sampled[0]
            loss, error = float(losses.mean()), math.hypot(sampling_error(losses), self._sampled[1])
        return loss if abs(loss) > self.scorer.rounding else 0.0, error

    @_unless_too_costly
    def worst_loss(self) -> Loss:
        return self.shared.worst_losses[self.place]

    @property
    def mul(self) -> float | None:
        return self.worst_loss.size if self.worst_loss else None

    @_unless_too_costly
    def additive_epsilon(self) -> float:
        if self.against_hull:
            epsilon = hull_epsilon(self.front, self.scorer.convex.values)
            return epsilon if abs(epsilon) > self.scorer.rounding else 0.0
        return self.shared.epsilons[self.place]

    @_unless_too_costly
    def convex_epsilon(self) -> float:
        return self.shared.convex_epsilons[self.place]

    @_unless_too_costly
    def front_found(self) -> float:
        if self.against_hull:
            return float(self.shared.shares_of_vertices_found[self.place])
        return float(self.shared.shares_found[self.place])

    @property
    def cardinality(self) -> int:
        return int(self.shared.shapes[0][self.place])

    @property
    def sparsity(self) -> float:
        return float(self.shared.shapes[1][self.place])

    @_unless_too_costly
    def igd_plus(self) -> float:
        return metrics.igd_plus(self.front.values, self.scorer.pareto.values)

    @_unless_too_costly
    def hypervolume(self) -> float:
        return chosen_hypervolume(self.front, self.scorer.ref_point)

    def _hull_volume(self, ref_point: Floats) -> float | None:
        volume = _volume_of_hull(self.scorer.convex, tuple(ref_point))
        if isinstance(volume, str):
            self.refusals.append(volume)
            return None
        return volume

    @cached_property
    def reference_hypervolume(self) -> float | None:
        if self.against_hull:
            return self._hull_volume(self.scorer.ref_point)
        return self.whole_front.hypervolume

    @property
    def hypervolume_ratio(self) -> float | None:
        """To that of the reference, if that has any."""
        whole = self.reference_hypervolume
        return self.hypervolume / whole if whole and self.hypervolume is not None else None

    @_unless_too_costly
    def _volume_above_nadir(self) -> float:
        return chosen_hypervolume(self.front, self.scorer.pareto.values.min(axis=0))

    @property
    def nhgr(self) -> float | None:
        """Teoh et al.'s normalised hypervolume generalisation ratio, against the reference."""
        if (np.ptp(self.scorer.pareto.values, axis=0) <= self.scorer.slack).any():
            return None
        if self.against_hull:
            whole = self._hull_volume(self.scorer.pareto.values.min(axis=0))
        else:
            whole = self.whole_front._volume_above_nadir
        own = self._volume_above_nadir
        return min(own / whole, 1.0) if whole and own is not None else None

    @property
    def eugr(self) -> float | None:
        """Their expected utility generalisation ratio. It would reward a loss where the best EUM
        is negative, so there is none then.
        """
        best = self.best.eum
        return min(max(self.eum / best, 0.0), 1.0) if best > 0 else None

    @cached_property
    def weights(self) -> Floats | None:
        """Those for which an agent gave each row of its answer, scaled to sum to 1."""
        if (weights := self.answer.weights) is None:
            return None
        sums = weights.sum(axis=1, keepdims=True)
        return np.asarray(weights / np.where(sums > 0, sums, 1.0))

    @property
    def weights_name(self) -> str | None:
        """The same for the same weights, in any order and in single precision too."""
        if self.weights is None:
            return None
        # The offset keeps weights such as 1/64 from lying just between two roundings.
        rows = np.floor(self.weights * 1e4 + 1 / math.pi) + 0.0
        digest = hashlib.sha256(rows[np.lexsort(rows.T)].tobytes()).hexdigest()
        return f"{len(rows)} weights ({digest[:8]})"

    @cached_property
    def regrets(self) -> Floats | None:
        """At each of the weights."""
        if self.weights is None:
            return None
        wanted = self.scorer.best_values(self.weights)
        return np.asarray((self.weights * (wanted - self.answer.values)).sum(axis=1))

    @property
    def preference_regret(self) -> float | None:
        if self.regrets is None:
            return None
        regret = float(self.regrets.mean())
        return regret if abs(regret) > self.scorer.rounding else 0.0

    @property
    def preference_regret_standard_error(self) -> float | None:
        """An upper bound: the errors of all weights and objectives may go together."""
        if self.weights is None:
            return None
        errors = self.answer.standard_errors
        return 0.0 if errors is None else float((self.weights * errors).sum(axis=1).mean())

    @cached_property
    def excess(self) -> Loss | None:
        """By how much the answer beats the reference, if errors cannot explain that.

        A measured policy may randomise, and so lie above the Pareto reference, but not above the
        convex one.
        """
        pareto, convex = self.scorer.pareto, self.scorer.convex
        if min(pareto.slack, convex.slack) == math.inf:
            return None
        with contextlib.suppress(TooLargeError):
            if not self.shared.pass_beyond[self.place]:
                return None
            values, _, errors = self.front
            sure = values - self.scorer.slack - (0 if errors is None else _STANDARD_ERRORS * errors)
            if not np.isfinite(sure).all():
                return None
            if self.scorer.lead_of(sure)[0] > convex.slack:
                size, weights = self.scorer.lead_of(values)
                return Loss(size, weights.tolist())
            claimed = not self.answer.measured
            if claimed and metrics.additive_epsilon(pareto.values, sure) > pareto.slack:
                return Loss(metrics.additive_epsilon(pareto.values, values))
        return None
