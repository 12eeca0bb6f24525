"""The metrics of sets read from files, against one reference and one hypervolume point."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morl import metrics
from morl.core.solutions import Reference
from morl.fronts import Fronts
from morl.metrics.arrays import Floats, as_vector
from morl.scoring.scorer import SINGLE_PRECISION, Loss, Scorer, Scores, convex_part

_FILE_PRECISION = 1e-12


@dataclass(frozen=True)
class ScoredSets:
    """A row of metrics per set, in which None stands for a metric that was too costly.

    Attributes
    ----------
    ref_point
        The hypervolume's, in the files' units and signs.
    """

    rows: list[dict[str, Any]]
    fronts: Fronts
    reference: Reference
    ref_point: Floats
    normalised: bool


def score_fronts(
    fronts: Fronts,
    reference: Reference,
    convex: Reference | None = None,
    *,
    ref_point: ArrayLike | None = None,
    normalise: bool = False,
    normalised_point: bool = False,
) -> ScoredSets:
    """Score each set. `normalise` first maps the reference's range of each objective to [0, 1].

    With `normalised_point`, 0 and 1 in `ref_point` are the reference's least and greatest values,
    in the files' signs.
    """
    signs = fronts.signs
    own = {name: metrics.pareto_front(points) for name, points in fronts.maximised().items()}
    low, span = _range(reference.values, fronts.objectives) if normalise else (0.0, 1.0)
    if ref_point is None:
        corner = _below(np.concatenate([reference.values, *own.values()]))
    else:
        flag = "--normalised-ref-point" if normalised_point else "--ref-point"
        point, least = as_vector(ref_point, flag, len(signs)), (reference.values * signs).min(0)
        corner = (least + point * span if normalised_point else point) * signs
        if normalise and not normalised_point:
            warnings.warn(
                "--ref-point is in the files' own units, also with --normalise; for a point such "
                "as 1.1,1.1 on the scale of the reference's range, use --normalised-ref-point",
                stacklevel=2,
            )
        if idle := [name for name, points in own.items() if not (points > corner).all(1).any()]:
            warnings.warn(
                f"no point of {idle[0]!r}{f' and {len(idle) - 1} more' * (len(idle) > 1)} is "
                f"better than {flag} in every objective, so the hypervolume is 0; the point is in "
                f"the files' own {'units and ' * (not normalised_point)}signs, and --minimise "
                "sets the directions",
                stacklevel=2,
            )
    precision = _FILE_PRECISION if reference.kind == "declared" else SINGLE_PRECISION
    scorer = Scorer(reference, convex or convex_part(reference), corner, precision, low, span)
    rows = [
        {
            "name": name,
            "group": fronts.groups[name],
            "points": len(fronts[name]),
            **_row(Scores(points, scorer)),
        }
        for name, points in own.items()
    ]
    return ScoredSets(rows, fronts, reference, corner * signs + 0.0, normalise)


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


def _row(scores: Scores) -> dict[str, Any]:
    mul, excess = scores.mul, scores.excess()
    row = {
        "cardinality": len(scores.values),
        "eum": scores.eum.mean,
        "eum_standard_error": scores.eum.standard_error,
        "eum_exact": scores.eum.exact,
        "mul": mul and mul.size,
        "mul_weights": _weights(mul),
        "additive_epsilon": scores.additive_epsilon,
        "convex_epsilon": scores.convex_epsilon,
        "hypervolume": scores.hypervolume,
        "igd_plus": scores.igd_plus,
        "beats_reference": excess is not None,
        "beats_by": excess and excess.size,
        "beats_at": _weights(excess),
    }
    for refusal in scores.refusals:
        warnings.warn(f"a metric is left empty: {refusal}", stacklevel=2)
    return row


def _weights(loss: Loss | None) -> list[float] | None:
    return None if loss is None or loss.weights is None else loss.weights.tolist()
