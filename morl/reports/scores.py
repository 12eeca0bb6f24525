"""Stored runs as a table of metrics, with a row per run and checkpoint."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from morl.core.arrays import Floats
from morl.errors import InputError
from morl.experiments.records import Checkpoint, InstanceRecord, Results, RunRecord
from morl.reports.style import looks
from morl.reports.yardsticks import Yardstick, yardstick

COLUMNS = (
    *("benchmark", "instance", "solver", "seed", "steps", "seconds"),
    *("eum", "mul", "additive_epsilon", "convex_epsilon", "hypervolume"),
    *("reference_kind", "reference_error", "convex_reference_kind", "convex_reference_error"),
    *("points", "front_found", "values", "value_standard_error", "eum_standard_error"),
    *("claim_error", "beats_reference", "eum_loss", "scale", "normalised_eum", "normalised_mul"),
    *("normalised_additive_epsilon", "normalised_convex_epsilon"),
    *("online_reward", "online_steps", "episodes", "objectives", "gamma", "final"),
)


@dataclass(frozen=True)
class Scored:
    """An experiment's results with their metrics.

    Attributes
    ----------
    rows
        A DataFrame with `COLUMNS`, which `docs/reports.md` explains. In a scalar domain `eum` is
        the return and `mul` the regret.
    yardsticks
        By instance id.
    """

    results: Results
    rows: pd.DataFrame
    yardsticks: dict[str, Yardstick]

    @cached_property
    def looks(self) -> dict[str, dict[str, Any]]:
        """Each solver's colour and marker, the same in every figure."""
        return looks(run.solver for run in self.results.runs)


def score_results(results: Results) -> Scored:
    runs_on: defaultdict[str, list[RunRecord]] = defaultdict(list)
    for run in results.runs:
        runs_on[run.instance].append(run)
    yardsticks = {
        name: found
        for name, runs in runs_on.items()
        if (found := yardstick(results.instances[name], runs))
    }
    # Most checkpoints repeat a set that was seen before on the same instance.
    seen: dict[tuple[str, bytes], dict[str, float]] = {}
    rows = (
        [row.get(column, np.nan) for column in COLUMNS]
        for run in results.runs
        for row in _rows(run, results.instances[run.instance], yardsticks.get(run.instance), seen)
    )
    return Scored(results, pd.DataFrame(rows, columns=COLUMNS), yardsticks)


def score_matrix(rows: pd.DataFrame, column: str) -> Floats:
    """One solver's rows at one checkpoint as an `(instances, seeds)` matrix, for statistics."""
    if len(gammas := sorted(set(rows["gamma"]))) > 1:
        raise InputError(f"runs under {name_gammas(gammas)} cannot be pooled: report them apart")
    scored = rows[rows[column].notna()]
    instances, seeds = (pd.factorize(scored[key], sort=True)[0] for key in ("instance", "seed"))
    matrix = np.full((instances.max(initial=-1) + 1, seeds.max(initial=-1) + 1), np.nan)
    matrix[instances, seeds] = scored[column]
    return matrix


def name_gammas(gammas: list[float]) -> str:
    return " and ".join(f"γ = {gamma:.10g}" for gamma in gammas)


def _rows(
    run: RunRecord,
    instance: InstanceRecord,
    against: Yardstick | None,
    seen: dict[tuple[str, bytes], dict[str, float]],
) -> Iterator[dict[str, Any]]:
    for checkpoint in run.checkpoints:
        row = {
            "benchmark": run.benchmark,
            "instance": run.instance,
            "solver": run.solver,
            "seed": run.seed,
            "objectives": len(instance.objectives),
            "gamma": instance.gamma,
            "final": checkpoint is run.checkpoints[-1],
            "beats_reference": False,
            **_recorded(checkpoint),
        }
        if against:
            row |= {
                "reference_kind": against.pareto.kind,
                "reference_error": against.pareto.error,
                "convex_reference_kind": against.convex.kind,
                "convex_reference_error": against.convex.error,
                "scale": against.scale,
            }
        if against and len(checkpoint.values):
            key = run.instance, checkpoint.values.tobytes()
            if key not in seen:
                seen[key] = _normalised(against.measure(checkpoint.values), against.scale)
            row |= {**seen[key], "beats_reference": against.is_beaten_by(checkpoint)}
        yield row


def _normalised(measures: dict[str, float], scale: float) -> dict[str, float]:
    losses = ("mul", "additive_epsilon", "convex_epsilon")
    return {
        **measures,
        **{f"normalised_{name}": measures[name] / scale for name in losses},
        "normalised_eum": 1 - measures["eum_loss"] / scale,
    }


def _recorded(checkpoint: Checkpoint) -> dict[str, Any]:
    errors, claimed, values = checkpoint.standard_errors, checkpoint.claimed, checkpoint.values
    row: dict[str, Any] = {
        "steps": checkpoint.steps,
        "seconds": checkpoint.seconds,
        "points": len(values),
        "values": "exact" if errors is None else "estimated",
        "online_steps": checkpoint.online_steps,
        "episodes": checkpoint.episodes,
    }
    if len(checkpoint.online_reward) == 1 and checkpoint.online_steps:
        row["online_reward"] = float(checkpoint.online_reward[0])
    if not len(values):
        row["values"] = "none"
    elif not checkpoint.measured:
        row["values"] = "claimed"
    else:
        row["value_standard_error"] = 0.0 if errors is None else float(errors.max())
        if claimed is not None:
            row["claim_error"] = float(np.abs(claimed - values).max())
    return row
