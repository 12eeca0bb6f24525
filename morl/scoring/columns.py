"""The one table of columns, which every output reads.

A new metric is one entry in `COLUMNS`. It is then in `results.csv`, the `Recorder`'s dict,
`morl score`, a report's choice of `metrics` and, after `python docs/listings.py`, the manual.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from morl.results.records import Run
from morl.scoring.scores import Scores
from morl.scoring.settings import Moment, Setting, kind_in_a_word

T = TypeVar("T")

Place: TypeAlias = Literal["results", "recorder", "score", "score table"]
Needs: TypeAlias = Literal["", "reference", "convex_reference", "optimum", "ref_point"]

_RESULTS: tuple[Place, ...] = ("results",)
_RUNS: tuple[Place, ...] = ("results", "recorder")
_FILES: tuple[Place, ...] = ("score",)
_UNPRINTED: tuple[Place, ...] = (*_RUNS, "score")


@dataclass(frozen=True)
class Column(Generic[T]):
    """A column. It is a metric, which tables and curves can show, if it has a title.

    Attributes
    ----------
    source, compute
        What the column is a function of, and that function: an answer's `Scores`, a `Moment` of a
        run, the `Run`, or its `Setting`. Each distinct source is computed once.
    title, scalar_title
        How it is printed; the second with one objective, if that differs.
    best
        Its value at the reference, where that is fixed.
    needs
        What it is measured against; for a reference or optimum, the prefix of its own columns.
    normalised
        The column with its form that means the same on every instance, which may be itself.
    error
        The column with its standard error.
    places
        `"score"` is the JSON and CSV of `morl score`, and `"score table"` what that prints.
    missing
        Its value where there is no answer, or where `compute` gives None.
    """

    name: str
    source: type[T]
    compute: Callable[[T], Any]
    meaning: str
    _: KW_ONLY
    title: str = ""
    scalar_title: str = ""
    lower_is_better: bool = False
    best: float | None = None
    needs: Needs = ""
    normalised: str | None = None
    error: str | None = None
    places: tuple[Place, ...] = (*_UNPRINTED, "score table")
    missing: Any = math.nan


def _label(name: str, source: type[T], compute: Callable[[T], Any], meaning: str) -> Column[T]:
    """A column that says what a row of `results.csv` is of."""
    return Column(name, source, compute, meaning, places=_RESULTS)


def _loss(name: str, compute: Callable[[Scores], Any], meaning: str, **more: Any) -> Column[Scores]:
    more = {"needs": "convex_reference", "normalised": f"normalised_{name}", **more}
    return Column(name, Scores, compute, meaning, lower_is_better=True, best=0.0, **more)


def _scaled(name: str, **more: Any) -> Column[Scores]:
    def compute(scores: Scores) -> float | None:
        loss: float | None = getattr(scores, name)
        return loss and loss / scores.scorer.scale

    own = f"normalised_{name}"
    return _loss(own, compute, f"`{name}` over `scale`", normalised=own, places=_RUNS, **more)


def _ratio(
    name: str, compute: Callable[[Scores], Any], meaning: str, **more: Any
) -> Column[Scores]:
    return Column(name, Scores, compute, meaning, best=1.0, normalised=name, places=_RUNS, **more)


# Programs may read `results.csv` by position, so a new column goes at the end.
COLUMNS: list[Column[Any]] = [
    _label("benchmark", Setting, lambda on: on.benchmark.label, "The benchmark's label"),
    _label("instance", Setting, lambda on: on.instance.id, "The instance's id"),
    _label("solver", Run, lambda run: run.solver, "The solver's label"),
    _label("seed", Run, lambda run: run.seed, "The run's seed"),
    Column("steps", Moment, lambda now: now.at.steps, "The checkpoint's steps", places=_RUNS),
    Column(
        "seconds",
        Moment,
        lambda now: now.at.seconds,
        "The solver's time, without compiling and evaluating",
        title="Seconds",
        lower_is_better=True,
        places=_RUNS,
    ),
    Column(
        "eum",
        Scores,
        lambda scores: scores.eum,
        "The expected linear utility under uniform weights; with one objective, the return",
        title="EUM",
        scalar_title="Return",
        normalised="normalised_eum",
        error="eum_standard_error",
    ),
    _loss(
        "mul",
        lambda scores: scores.mul,
        "The largest loss of linear utility; with one objective, the regret",
        title="MUL",
        scalar_title="Regret",
    ),
    _loss(
        "additive_epsilon",
        lambda scores: scores.additive_epsilon,
        "What must be added to every objective to cover the Pareto reference",
        title="Additive ε",
        needs="reference",
    ),
    _loss(
        "convex_epsilon",
        lambda scores: scores.convex_epsilon,
        "What must be added to every objective to cover the convex reference",
        title="Convex ε",
    ),
    Column(
        "hypervolume",
        Scores,
        lambda scores: scores.hypervolume,
        "The volume that the answer dominates above `ref_point`",
        title="Hypervolume",
        needs="ref_point",
        normalised="hypervolume_ratio",
    ),
    _label(
        "reference_kind",
        Setting,
        lambda on: on.scorer and kind_in_a_word(on.scorer.pareto),
        "`exact`, `approximate` (bounded or best known), `declared` or `union`",
    ),
    Column(
        "reference_error",
        Setting,
        lambda on: on.scorer and on.scorer.pareto.error,
        "The Pareto reference's proven error",
        needs="reference",
        places=_RUNS,
    ),
    _label(
        "convex_reference_kind",
        Setting,
        lambda on: on.scorer and kind_in_a_word(on.scorer.convex),
        "As `reference_kind`, for the convex reference",
    ),
    _label(
        "convex_reference_error",
        Setting,
        lambda on: on.scorer and on.scorer.convex.error,
        "The convex reference's proven error",
    ),
    Column(
        "points",
        Scores,
        lambda scores: scores.points,
        "The size of the answer",
        places=_UNPRINTED,
        missing=0,
    ),
    _ratio(
        "front_found",
        lambda scores: scores.front_found,
        "The share of the Pareto reference that the answer covers",
        title="Share of front",
        needs="reference",
    ),
    Column(
        "values",
        Scores,
        lambda scores: scores.kind_of_values,
        "`exact`, `estimated`, `claimed` (bare vectors, never measured) or `none`",
        places=_RESULTS,
        missing="none",
    ),
    Column(
        "value_standard_error",
        Scores,
        lambda scores: scores.value_standard_error,
        "The largest standard error of a measured value, or of a logged mean",
        places=_UNPRINTED,
    ),
    Column(
        "eum_standard_error",
        Scores,
        lambda scores: scores.eum_standard_error,
        "From rollouts, and from sampling weights where EUM is too costly to integrate",
        places=_UNPRINTED,
    ),
    Column(
        "claim_error",
        Moment,
        lambda now: now.claim_error,
        "How far the solver's claims were from the measured values",
        places=_RUNS,
    ),
    Column(
        "beats_reference",
        Scores,
        lambda scores: scores.excess is not None,
        "Whether the values pass the reference by more than the errors of both explain",
        needs="convex_reference",
        places=_UNPRINTED,
        missing=False,
    ),
    _loss(
        "eum_loss",
        lambda scores: scores.eum_loss[0],
        "The convex reference's EUM less the answer's",
        title="EUM loss",
        normalised="normalised_eum",
        error="eum_loss_standard_error",
        places=_RUNS,
    ),
    _label(
        "scale",
        Setting,
        lambda on: on.scorer and on.scorer.scale,
        "The unit in which instances are pooled: the reference's widest range of an objective. "
        "With one objective, the best return less a random policy's. Where that is 0 or unknown, "
        "the reference's largest magnitude.",
    ),
    _ratio(
        "normalised_eum",
        lambda scores: 1 - scores.eum_loss[0] / scores.scorer.scale,
        "1 less `eum_loss` over `scale`",
        title="EUM",
        scalar_title="Score",
        needs="convex_reference",
    ),
    _scaled("mul", title="MUL", scalar_title="Regret"),
    _scaled("additive_epsilon", title="Additive ε", needs="reference"),
    _scaled("convex_epsilon", title="Convex ε"),
    Column(
        "online_reward",
        Moment,
        lambda now: now.online_reward,
        "With one objective, the sum of the rewards earned while learning",
        title="Online reward",
        places=_RESULTS,
    ),
    _label("online_steps", Moment, lambda now: now.at.online_steps, "The real steps so far"),
    _label("episodes", Moment, lambda now: now.at.episodes, "The real episodes finished so far"),
    _label("objectives", Setting, lambda on: len(on.instance.objectives), "How many there are"),
    _label("gamma", Setting, lambda on: on.instance.gamma, "Different discounts are never pooled"),
    _label("final", Moment, lambda now: now.final, "Whether this is the run's last checkpoint"),
    _label(
        "eum_loss_standard_error",
        Scores,
        lambda scores: scores.eum_loss[1],
        "As `eum_standard_error`, for `eum_loss`",
    ),
    _label(
        "reference_label",
        Setting,
        lambda on: on.scorer and on.scorer.pareto.label,
        "The Pareto reference's kind and error, in words",
    ),
    _label(
        "convex_reference_label",
        Setting,
        lambda on: on.scorer and on.scorer.convex.label,
        "The convex reference's kind and error, in words",
    ),
    _label(
        "split",
        Setting,
        lambda on: on.benchmark.split,
        "`train` or `test`, where the solvers learnt from a training set",
    ),
    _loss(
        "preference_regret",
        lambda scores: scores.preference_regret,
        "For an agent that takes a preference: its mean loss at the weights that it was asked "
        "for, each scaled to sum to 1",
        title="Preference regret",
        error="preference_regret_standard_error",
    ),
    Column(
        "preference_regret_standard_error",
        Scores,
        lambda scores: scores.preference_regret_standard_error,
        "From rollouts",
        places=(*_RESULTS, *_FILES),
    ),
    _ratio(
        "hypervolume_ratio",
        lambda scores: scores.hypervolume_ratio,
        "`hypervolume` over `reference_hypervolume`",
        title="HV ratio",
        needs="reference",
    ),
    _ratio(
        "nhgr",
        lambda scores: scores.nhgr if scores.scorer.generalisation else None,
        "With a training set: the ratio of normalised hypervolumes, in [0, 1]",
        title="NHGR",
        needs="reference",
    ),
    _ratio(
        "eugr",
        lambda scores: scores.eugr if scores.scorer.generalisation else None,
        "With a training set: the ratio of EUMs, in [0, 1]",
        title="EUGR",
        needs="convex_reference",
    ),
    Column(
        "utility",
        Moment,
        lambda now: now.at.utility,
        "Where the benchmark has a utility, that of the best policy; under a constraint, its "
        "objective",
        title="Utility",
        error="utility_standard_error",
        places=_RUNS,
    ),
    Column(
        "utility_regret",
        Moment,
        lambda now: now.utility_regret,
        "The optimal utility less `utility`; empty for a run that is not `feasible`",
        title="Utility regret",
        lower_is_better=True,
        best=0.0,
        needs="optimum",
        error="utility_standard_error",
        places=_RUNS,
    ),
    Column(
        "utility_standard_error",
        Moment,
        lambda now: None if now.at.utility is None else now.at.utility_error,
        "From rollouts",
        places=_RUNS,
    ),
    _label(
        "optimum_error",
        Setting,
        lambda on: on.optimum and on.optimum.error,
        "The optimal utility's proven error",
    ),
    _label("criterion", Setting, lambda on: on.benchmark.criterion, "`esr` or `ser`"),
    _label("optimum_label", Setting, lambda on: on.optimum_label, "The optimum's kind, in words"),
    _label("utility_name", Setting, lambda on: on.benchmark.utility, "The benchmark's utility"),
    _scaled("preference_regret", title="Preference regret"),
    _label(
        "ref_point",
        Setting,
        lambda on: on.scorer and f"({', '.join(f'{x:z.12g}' for x in on.scorer.ref_point)})",
        "The hypervolume's: the one that was given, or else a tenth of the reference's range "
        "under its worst values",
    ),
    Column(
        "cardinality",
        Scores,
        lambda scores: scores.cardinality,
        "The number of distinct undominated points",
        title="Cardinality",
        places=_UNPRINTED,
    ),
    Column(
        "sparsity",
        Scores,
        lambda scores: scores.sparsity,
        "The mean squared gap between those points",
        title="Sparsity",
        lower_is_better=True,
        places=_RUNS,
    ),
    _label(
        "source",
        Run,
        lambda run: run.source,
        "`run`, `shipped` (a baseline of the suite), `recorded` (the steps are your own count) or "
        "`imported` (values and steps are claimed)",
    ),
    Column(
        "reference_hypervolume",
        Scores,
        lambda scores: scores.reference_hypervolume,
        "The hypervolume of the Pareto reference, or of the hull",
        needs="reference",
        places=_RESULTS,
    ),
    Column(
        "weights",
        Scores,
        lambda scores: scores.weights_name,
        "Names the weights of `preference_regret`. Regrets are compared at the same weights only.",
        places=(*_RESULTS, *_FILES),
        missing="",
    ),
    Column(
        "scored_against",
        Scores,
        lambda scores: "hull" if scores.against_hull else "pareto",
        "`pareto`, or `hull` for an answer that draws at random. Every mixture of the convex "
        "reference then stands in for the Pareto reference.",
        places=_RESULTS,
        missing="",
    ),
    Column(
        "violation",
        Moment,
        lambda now: now.at.violation,
        "Under a constraint, the largest shortfall of a bound",
        title="Violation",
        lower_is_better=True,
        best=0.0,
        error="violation_standard_error",
        places=_RUNS,
    ),
    Column(
        "violation_standard_error",
        Moment,
        lambda now: now.violation_error,
        "From rollouts",
        places=_RUNS,
    ),
    Column(
        "feasible",
        Moment,
        lambda now: None if now.feasible is None else float(now.feasible),
        "1 if the bounds are met, to within three standard errors where they are sampled; else 0",
        title="Feasible",
        best=1.0,
        places=_RUNS,
    ),
    Column(
        "igd_plus",
        Scores,
        lambda scores: scores.igd_plus,
        "The mean distance by which the Pareto reference's points are missed",
        title="IGD+",
        lower_is_better=True,
        best=0.0,
        needs="reference",
        places=("score", "score table"),
    ),
    Column(
        "eum_exact",
        Scores,
        lambda scores: scores.eum_exact,
        "Whether EUM was integrated over the weights, rather than sampled",
        places=_FILES,
    ),
    Column(
        "mul_weights",
        Scores,
        lambda scores: scores.worst_loss and scores.worst_loss.weights,
        "The weights under which the loss is `mul`",
        places=_FILES,
    ),
    Column(
        "beats_by",
        Scores,
        lambda scores: scores.excess and scores.excess.size,
        "By how much the set beats the reference",
        places=_FILES,
    ),
    Column(
        "beats_at",
        Scores,
        lambda scores: scores.excess and scores.excess.weights,
        "The weights under which it does; empty if it does so only in additive ε",
        places=_FILES,
    ),
]


def columns_in(place: Place) -> list[Column[Any]]:
    return [column for column in COLUMNS if place in column.places]


def metric_columns() -> dict[str, Column[Any]]:
    """By name, the columns that a report can show."""
    return {column.name: column for column in columns_in("results") if column.title}
