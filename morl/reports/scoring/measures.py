"""The metrics of sets read from files, against one reference and one hypervolume point."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from morl import metrics
from morl.errors import TooLargeError
from morl.metrics.arrays import Floats, as_vector
from morl.metrics.loss import worst_linear_loss
from morl.reports.fronts import Fronts
from morl.reports.scoring.references import ScoringReference

T = TypeVar("T")

# How far, as a share of an objective's size, a set must pass the reference to be flagged. Values
# that are held against a computed front have often been summed in single precision.
_ROUNDING = {"file": 1e-12, "exact": 1e-6, "approximate": 1e-6}


@dataclass(frozen=True)
class Scores:
    """A row of metrics per set, in which None stands for a metric that was too costly.

    Attributes
    ----------
    ref_point
        The hypervolume's, in the files' units and signs.
    sets, targets
        The sets' and the reference's undominated points as scored: maximised, perhaps normalised.
    """

    rows: list[dict[str, Any]]
    fronts: Fronts
    reference: ScoringReference
    ref_point: Floats
    normalised: bool
    sets: dict[str, Floats]
    targets: Floats


def score_fronts(
    fronts: Fronts,
    reference: ScoringReference,
    *,
    ref_point: ArrayLike | None = None,
    normalise: bool = False,
) -> Scores:
    """Score each set. `normalise` first maps the reference's range of each objective to [0, 1]."""
    signs = fronts.signs
    own = {name: metrics.pareto_front(points) for name, points in fronts.maximised().items()}
    if ref_point is None:
        corner = _below(np.concatenate([reference.values, *own.values()]))
    else:
        corner = as_vector(ref_point, "--ref-point", len(signs)) * signs
        if idle := [name for name, points in own.items() if not (points > corner).all(1).any()]:
            warnings.warn(
                f"no point of {idle[0]!r}{f' and {len(idle) - 1} more' * (len(idle) > 1)} is "
                "better than --ref-point in every objective, so the hypervolume is 0; the point "
                "is in the files' own units and signs, and --minimise sets the directions",
                stacklevel=2,
            )
    low, span = _range(reference.values, fronts.objectives) if normalise else (0.0, 1.0)

    def scaled(points: Floats) -> Floats:
        return (points - low) / span

    sets, targets = {name: scaled(own[name]) for name in own}, scaled(reference.values)
    if reference.convex is None:
        convex = _unless_too_large(metrics.convex_coverage_set, targets)
    else:
        convex = scaled(reference.convex)
    slack = None
    if reference.kind != "union":
        rounding = _ROUNDING[reference.kind] * np.abs(reference.values).max(axis=0)
        slack = (rounding + (reference.error if np.isfinite(reference.error) else 0.0)) / span
    rows = [
        {
            "name": name,
            "group": fronts.groups[name],
            "points": len(fronts[name]),
            **_measure(points, targets, convex, scaled(corner)),
            **_excess(points, targets, convex, slack),
        }
        for name, points in sets.items()
    ]
    return Scores(rows, fronts, reference, corner * signs + 0.0, normalise, sets, targets)


def _below(points: Floats) -> Floats:
    """A tenth of each objective's range under its worst value, so that the extremes count."""
    worst, ranges = points.min(axis=0), np.ptp(points, axis=0)
    sizes = np.where(worst == 0, 1.0, np.abs(worst))
    return np.asarray(worst - 0.1 * np.where(ranges > 1e-12 * np.abs(worst), ranges, sizes))


def _range(values: Floats, objectives: tuple[str, ...]) -> tuple[Floats, Floats]:
    low, span = values.min(axis=0), np.ptp(values, axis=0)
    if (flat := span <= 1e-12 * np.abs(low)).any():
        warnings.warn(
            f"the reference has no range in {', '.join(np.compress(flat, objectives))}, "
            "so that is shifted but not scaled",
            stacklevel=3,
        )
    return low, np.where(flat, 1.0, span)


def _unless_too_large(metric: Callable[..., T], *arguments: Floats | None) -> T | None:
    """One metric that is out of reach should not cost the user all the others."""
    try:
        return None if any(each is None for each in arguments) else metric(*arguments)
    except TooLargeError as refusal:
        warnings.warn(f"a metric is left empty: {refusal}", stacklevel=2)
        return None


def _measure(
    points: Floats, targets: Floats, convex: Floats | None, corner: Floats
) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", metrics.EstimateWarning)  # the row says so
        eum = _unless_too_large(metrics.utility_summary, points)
    loss = _unless_too_large(worst_linear_loss, points, targets if convex is None else convex)
    return {
        "cardinality": len(points),
        "eum": eum and eum.mean,
        "eum_standard_error": eum and eum.standard_error,
        "eum_exact": eum and eum.exact,
        "mul": loss and loss[0],
        "mul_weights": loss and loss[1].tolist(),
        "additive_epsilon": _unless_too_large(metrics.additive_epsilon, points, targets),
        "convex_epsilon": _unless_too_large(metrics.additive_epsilon, points, convex),
        "hypervolume": _unless_too_large(metrics.hypervolume, points, corner),
        "igd_plus": _unless_too_large(metrics.igd_plus, points, targets),
    }


def _excess(
    points: Floats, targets: Floats, convex: Floats | None, slack: Floats | None
) -> dict[str, Any]:
    """Whether the set passes the reference: under some weights if it can, else by additive ε."""
    beaten_by = beaten_at = None
    if slack is not None:
        rivals = targets if convex is None else convex
        beyond = _unless_too_large(metrics.additive_epsilon, targets, points - slack)
        if beyond is not None and beyond > 0:
            gain = _unless_too_large(worst_linear_loss, rivals, points - slack)
            if gain is not None and gain[0] > 0:
                beaten_by, weights = worst_linear_loss(rivals, points)
                beaten_at = weights.tolist()
            else:
                beaten_by = metrics.additive_epsilon(targets, points)
    return {"beats_reference": beaten_by is not None, "beats_by": beaten_by, "beats_at": beaten_at}
