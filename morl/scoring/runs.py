"""Stored runs as a table of metrics, with a row per run and checkpoint."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morl import metrics
from morl.core.arrays import Floats
from morl.core.files import PathLike
from morl.core.solutions import Reference
from morl.errors import InputError
from morl.results.records import BenchmarkRecord, InstanceRecord, Results, Run
from morl.scoring.answers import SCORES, score_answers
from morl.scoring.cache import ScoreCache, answer_key, scorer_key
from morl.scoring.columns import columns_in
from morl.scoring.progress import Progress, unwatched
from morl.scoring.scorer import (
    KIND_CODES,
    ROUNDING,
    SINGLE_PRECISION,
    Scorer,
    convex_part,
    weights_name,
)
from morl.solving.checkpoint import Checkpoint

COLUMNS = (
    *("benchmark", "instance", "solver", "seed", "steps", "seconds"),
    *("eum", "mul", "additive_epsilon", "convex_epsilon", "hypervolume"),
    *("reference_kind", "reference_error", "convex_reference_kind", "convex_reference_error"),
    *("points", "front_found", "values", "value_standard_error", "eum_standard_error"),
    *("claim_error", "beats_reference", "eum_loss", "scale", "normalised_eum", "normalised_mul"),
    *("normalised_additive_epsilon", "normalised_convex_epsilon"),
    *("online_reward", "online_steps", "episodes", "objectives", "gamma", "final"),
    *("eum_loss_standard_error", "reference_label", "convex_reference_label"),
    *("split", "preference_regret", "preference_regret_standard_error"),
    *("hypervolume_ratio", "nhgr", "eugr"),
    *("utility", "utility_regret", "utility_standard_error", "optimum_error", "criterion"),
    *("optimum_label", "utility_name", "normalised_preference_regret"),
    *("ref_point", "cardinality", "sparsity", "source", "reference_hypervolume", "weights"),
)
_RUN_COLUMNS = (
    *("benchmark", "instance", "solver", "seed", "source", "objectives", "gamma", "split", "scale"),
    *("reference_kind", "reference_error", "reference_label", "ref_point"),
    *("convex_reference_kind", "convex_reference_error", "convex_reference_label"),
    *("criterion", "utility_name", "optimum_error", "optimum_label"),
)
_CHECKPOINT_COLUMNS = (
    *("steps", "seconds", "final", "points", "values", "value_standard_error", "claim_error"),
    *("preference_regret_standard_error", "online_reward", "online_steps", "episodes"),
    *("utility", "utility_standard_error", "weights"),
)
_LOSSES = "mul", "additive_epsilon", "convex_epsilon", "preference_regret"


@dataclass(frozen=True)
class Scored:
    """An experiment's results with their metrics.

    Attributes
    ----------
    rows
        A DataFrame with `COLUMNS`, which `docs/reports.md` explains. In a scalar domain `eum` is
        the return and `mul` the regret.
    scorers
        By instance id. An instance with no reference and no answer has none.
    """

    results: Results
    rows: pd.DataFrame
    scorers: dict[str, Scorer]


def score_results(
    results: Results, folder: PathLike | None = None, progress: Progress = unwatched
) -> Scored:
    """Scores are kept in `folder`, if it is given, and only new answers are then scored."""
    runs = results.runs
    runs_on: defaultdict[str, list[Run]] = defaultdict(list)
    for run in runs:
        runs_on[run.instance].append(run)
    scorers, scales = {}, {}
    for name, own in runs_on.items():
        if found := _scorer(results.instances[name], [run.checkpoints for run in own]):
            scorers[name], scales[name] = found
    benchmarks = {each.label: each for each in results.benchmarks}

    @functools.cache
    def setting(label: str, name: str) -> _Setting:
        benchmark = benchmarks.get(label) or BenchmarkRecord(label, {}, ())
        return _setting(benchmark, results.instances[name], scorers.get(name), scales.get(name))

    settings = [setting(run.benchmark, run.instance) for run in runs]
    by_run = pd.DataFrame(
        [
            {"solver": run.solver, "seed": run.seed, "source": run.source, **each.columns}
            for run, each in zip(runs, settings, strict=True)
        ],
        columns=[*_RUN_COLUMNS, "optimum"],
    )
    by_checkpoint = pd.DataFrame(
        [_recorded(at, at is run.checkpoints[-1]) for run in runs for at in run.checkpoints],
        columns=_CHECKPOINT_COLUMNS,
    )
    scores = _scores(runs, settings, ScoreCache(folder), progress)
    repeated = by_run.loc[by_run.index.repeat([len(run.checkpoints) for run in runs])]
    rows = pd.concat([repeated.reset_index(drop=True), by_checkpoint, scores], axis=1)
    return Scored(results, _with_derived(rows)[list(COLUMNS)], scorers)


class _Setting(NamedTuple):
    """What the runs on one instance of one benchmark share."""

    scorer: Scorer | None
    generalisation: bool
    key: bytes
    columns: dict[str, Any]


def _setting(
    benchmark: BenchmarkRecord, instance: InstanceRecord, scorer: Scorer | None, scale: float | None
) -> _Setting:
    row: dict[str, Any] = {
        **{"benchmark": benchmark.label, "instance": instance.id, "gamma": instance.gamma},
        **{"objectives": len(instance.objectives), "split": benchmark.split, "scale": scale},
        **{"criterion": benchmark.criterion, "utility_name": benchmark.utility},
    }
    if best := benchmark.optima.get(instance.id):
        label = Reference.computed(np.empty(0), best.error).label
        label += ", sampled" if best.standard_error else ""
        row |= {"optimum": best.utility, "optimum_error": best.error, "optimum_label": label}
    generalisation, key = bool(benchmark.split), b""
    if scorer:
        if benchmark.ref_point:
            scorer = dataclasses.replace(scorer, ref_point=np.array(benchmark.ref_point))
        key = scorer_key(scorer, generalisation)
        row["ref_point"] = f"({', '.join(f'{each:z.12g}' for each in scorer.ref_point)})"
        for prefix, reference in ("reference", scorer.pareto), ("convex_reference", scorer.convex):
            row[f"{prefix}_kind"] = KIND_CODES.get(reference.kind, reference.kind)
            row[f"{prefix}_error"], row[f"{prefix}_label"] = reference.error, reference.label
    return _Setting(scorer, generalisation, key, {k: v for k, v in row.items() if v is not None})


def _scores(
    runs: Sequence[Run], settings: Sequence[_Setting], cache: ScoreCache, progress: Progress
) -> pd.DataFrame:
    """`SCORES` for each checkpoint. Most repeat an answer, which is scored once."""
    keys, places = [], {b"": 0}
    new: defaultdict[bytes, dict[bytes, Checkpoint]] = defaultdict(dict)
    for run, setting in zip(runs, settings, strict=True):
        for answer in run.checkpoints:
            key = answer_key(setting.key, answer) if setting.scorer and len(answer.values) else b""
            keys.append(places.setdefault(key, len(places)))
            if key and key not in cache.rows:
                new[setting.key][key] = answer
    setting_of, total = {each.key: each for each in settings}, sum(map(len, new.values()))
    done, used = 0, None
    try:
        for key, answers in new.items():
            scorer, generalisation = setting_of[key][:2]
            assert scorer
            progress("Scoring", done, total)
            rows = score_answers(list(answers.values()), scorer, generalisation)
            for answer_at, row in zip(answers, rows, strict=True):
                cache.rows[answer_at] = row
                progress("Scoring", done := done + 1, total)
        used = set(places) - {b""}
    finally:  # what was scored before an interruption is kept too
        cache.save(used)
    table = np.array([[np.nan] * len(SCORES), *(cache.rows[key] for key in places if key)])
    return pd.DataFrame(table[np.array(keys, dtype=int)], columns=SCORES)


def _with_derived(rows: pd.DataFrame) -> pd.DataFrame:
    flags = {"beats_reference": rows["beats_reference"] == 1, "final": rows["final"].astype(bool)}
    return rows.assign(**_derived(rows), **flags)


def _derived(rows: Any) -> dict[str, Any]:
    """For a table or one row. One more run can move a scale, so none of this is cached."""
    regret = rows["optimum"] - rows["utility"]
    return {
        **{f"normalised_{loss}": rows[loss] / rows["scale"] for loss in _LOSSES},
        "normalised_eum": 1 - rows["eum_loss"] / rows["scale"],
        "utility_regret": np.where(abs(regret) <= ROUNDING * abs(rows["optimum"]), 0.0, regret),
    }


def row_scorer(
    benchmark: BenchmarkRecord, instance: InstanceRecord
) -> Callable[[Checkpoint], dict[str, Any]]:
    """Gives a checkpoint's row at once, without a table. A union is of that answer alone."""
    lasting = "pareto" in instance.references and _scorer(instance, [])
    setting_of = functools.lru_cache(1)(functools.partial(_setting, benchmark, instance))

    def row_of(at: Checkpoint) -> dict[str, Any]:
        setting = setting_of(*(lasting or _scorer(instance, [[at]]) or (None, None)))
        row = dict.fromkeys((*COLUMNS, "optimum"), np.nan) | setting.columns
        row |= zip(_CHECKPOINT_COLUMNS, _recorded(at, final=False), strict=True)
        if setting.scorer and len(at.values):
            (scores,) = score_answers([at], setting.scorer, setting.generalisation)
            row |= zip(SCORES, scores, strict=True)
        return row | _derived(row)

    return row_of


def _scorer(
    instance: InstanceRecord, runs: Sequence[Sequence[Checkpoint]]
) -> tuple[Scorer, float] | None:
    """An instance's scorer, and the unit in which its losses are pooled with others'."""
    known, scalar = instance.references, len(instance.objectives) == 1
    pareto = known.get("pareto") or (known.get("convex") if scalar else None)
    if pareto is None:
        sets = _answers([each for run in runs for each in run])
        sets += [reference.values for reference in known.values()]
        if not sets:
            return None
        pareto = Reference(metrics.union_front(sets), "union", method="the union of all runs")
    finals = _answers([run[-1] for run in runs]) if scalar else []
    spread = np.ptp(np.concatenate([pareto.values, *finals]), axis=0).max()
    magnitude, ranges = np.abs(pareto.values).max(), np.ptp(pareto.values, axis=0)
    scale = float(spread if spread > SINGLE_PRECISION * magnitude else magnitude) or 1.0
    # A tenth of the front's range under its worst values, so that its extremes count.
    margins = 0.1 * np.where(ranges > ROUNDING * (magnitude or 1.0), ranges, scale)
    convex = known.get("convex") or convex_part(pareto)
    return Scorer(pareto, convex, pareto.values.min(axis=0) - margins), scale


def _answers(checkpoints: Sequence[Checkpoint]) -> list[Floats]:
    """The measured sets; claims stand in only where nothing at all was measured."""
    answered = [each for each in checkpoints if len(each.values)]
    return [each.values for each in [each for each in answered if each.measured] or answered]


def score_matrix(rows: pd.DataFrame, column: str) -> Floats:
    """One solver's rows at one checkpoint as an `(instances, seeds)` matrix, for statistics."""
    if len(gammas := sorted(set(gammas_of(rows)))) > 1:
        raise InputError(f"runs under {name_gammas(gammas)} cannot be pooled: report them apart")
    scored = rows[rows[column].notna()]
    instances, seeds = (pd.factorize(scored[key], sort=True)[0] for key in ("instance", "seed"))
    matrix = np.full((instances.max(initial=-1) + 1, seeds.max(initial=-1) + 1), np.nan)
    matrix[instances, seeds] = scored[column]
    return matrix


def gammas_of(rows: pd.DataFrame) -> "pd.Series[float]":
    """With −1 for imported runs whose discount was not stated, so that those group together."""
    return rows["gamma"].fillna(-1.0)


def name_gammas(gammas: list[float]) -> str:
    return " and ".join(f"γ = {gamma:.10g}" if gamma >= 0 else "an unstated γ" for gamma in gammas)


def _recorded(at: Checkpoint, final: bool) -> tuple[Any, ...]:
    """The `_CHECKPOINT_COLUMNS`."""
    errors, values, points = at.standard_errors, at.values, len(at.values)
    kind = "exact" if errors is None else "estimated"
    error = claim_error = regret_error = np.nan
    if not (points and at.measured):
        kind = "claimed" if points else "none"
    else:
        error = 0.0 if errors is None else float(errors.max())
        claim_error = np.nan if at.claimed is None else float(abs(at.claimed - values).max())
    if points and at.weights is not None:
        points = len(np.unique(values, axis=0))
        # An upper bound: the errors of all weights and objectives may go together.
        regret_error = 0.0 if errors is None else float((abs(at.weights) * errors).sum(1).mean())
    online = len(at.online_reward) == 1 and at.online_steps
    utility = (np.nan, np.nan) if at.utility is None else (at.utility, at.utility_error)
    return (
        *(at.steps, at.seconds, final, points, kind, error, claim_error, regret_error),
        *(float(at.online_reward[0]) if online else np.nan, at.online_steps, at.episodes, *utility),
        weights_name(at.weights),
    )


def lasting_scores(
    benchmark: BenchmarkRecord, instances: list[InstanceRecord]
) -> Callable[[Sequence[Checkpoint]], dict[str, float]]:
    """The `Recorder`'s dict: the means over the instances of what no later run can change."""
    scorers = [row_scorer(benchmark, each) for each in instances]
    scalar = len(instances[0].objectives) == 1
    known = all("pareto" in each.references or (scalar and each.references) for each in instances)
    names = [
        column.name
        for column in columns_in("recorder")
        if column.needs in ("", "optimum")
        or (column.needs == "ref_point" and benchmark.ref_point)
        or (known and not (scalar and column.name.startswith(("norm", "hyper", "nhgr", "eugr"))))
    ]

    def scores(checkpoints: Sequence[Checkpoint]) -> dict[str, float]:
        rows = [row_of(at) for row_of, at in zip(scorers, checkpoints, strict=True)]
        means = {name: sum(float(row[name]) for row in rows) / len(rows) for name in names}
        return {name: mean for name, mean in means.items() if np.isfinite(mean)}

    return scores
