"""The metrics of sets read from files, against one reference and one hypervolume point."""

import dataclasses
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morl import metrics
from morl.core.solutions import Reference, SolutionSet
from morl.fronts import Fronts
from morl.metrics.arrays import Floats, as_points, as_vector
from morl.metrics.regret import spread_weights
from morl.metrics.selection import candidates
from morl.scoring.columns import columns_in
from morl.scoring.rows import answer_rows
from morl.scoring.scorer import SINGLE_PRECISION, Scorer

_FILE_PRECISION = 1e-12
_USERS = 256
_OF_WEIGHTS = "preference_regret", "preference_regret_standard_error", "weights"
_OF_MEANS = ("value_standard_error",)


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
    own = fronts.maximised()
    as_points(reference.values, "the reference")  # refuses values whose squares overflow
    low, span = _range(reference.values, fronts.objectives) if normalise else (0.0, 1.0)
    precision = _FILE_PRECISION if reference.kind == "declared" else SINGLE_PRECISION
    scorer = Scorer.against(reference, convex, precision=precision)
    if ref_point is None:
        corner = scorer.ref_point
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
    scorer = dataclasses.replace(scorer, ref_point=corner).rescaled(low, span)
    answers = [_answer(fronts, name, points, low, span) for name, points in own.items()]
    warn_of_luck(fronts)
    absent = _OF_WEIGHTS * (not fronts.weights) + _OF_MEANS * (not fronts.standard_errors)
    columns = [column for column in columns_in("score") if column.name not in absent]
    rows = []
    for name, cells in zip(own, answer_rows(answers, scorer, columns, _warn), strict=True):
        row: dict[str, Any] = {"name": name, "group": fronts.groups[name], "points": None}
        row |= zip([column.name for column in columns], cells, strict=True)
        rows.append(row | {"points": len(fronts[name])})  # with the dominated ones
    return ScoredSets(rows, fronts, reference, corner * signs + 0.0, normalise)


def _answer(
    fronts: Fronts, name: str, points: Floats, low: Floats | float, span: Floats | float
) -> SolutionSet:
    """A set on the scale of the scores. Its weights change too, so as to keep their meaning."""
    errors, weights = fronts.standard_errors.get(name), fronts.weights.get(name)
    if errors is None and weights is None:
        points = metrics.pareto_front(points)
    return SolutionSet(
        as_points((points - low) / span, name),
        standard_errors=None if errors is None else errors / span,
        weights=None if weights is None else weights * span,
        measured=False,
    )


def warn_of_luck(fronts: Fronts) -> None:
    """A log's means both choose each user's policy and value it, so noise can only raise EUM.

    Choosing on half of the episodes and valuing on the others errs on the low side instead.
    """
    signs, lucky = fronts.signs, []
    for name, halves in fronts._halves.items():
        if len(halves) > 1:
            first, second = halves[:, 0] * signs, halves[:, 1] * signs
            weights = spread_weights(_USERS, len(signs))
            eum = (weights @ (fronts[name] * signs).T).max(axis=1).mean()
            error = (weights * fronts.standard_errors[name].mean(axis=0)).sum(axis=1).mean()
            pairs = candidates(first, second), candidates(second, first)
            held_out = np.mean([(weights * p.values[p.chosen(weights)]).sum(axis=1) for p in pairs])
            lucky += [(eum - held_out, name)] * bool(eum - held_out > error)
    if lucky:
        gain, name = max(lucky)
        warnings.warn(
            f"the policies of {name!r}{f' and {len(lucky) - 1} more' * (len(lucky) > 1)} have too "
            f"few episodes to be told apart, so the luckiest means flatter the scores: EUM is "
            f"{gain:.3g} lower when half of the episodes choose a policy and the others value it",
            stacklevel=2,
        )


def _warn(refusal: str) -> None:
    warnings.warn(f"a metric is left empty: {refusal}", stacklevel=2)


def _range(values: Floats, objectives: tuple[str, ...]) -> tuple[Floats, Floats]:
    low, span = values.min(axis=0), np.ptp(values, axis=0)
    if (flat := span <= 1e-12 * np.abs(low)).any():
        warnings.warn(
            f"the reference has no range in {', '.join(np.compress(flat, objectives))}, "
            "so that is shifted but not scaled",
            stacklevel=3,
        )
    return low, np.where(flat, 1.0, span)
