"""Results whose scores are known: on the front {(100, 100)}, the point (x, x) has EUM x."""

import dataclasses

import numpy as np

from morl.core.solutions import Reference
from morl.results.records import BenchmarkRecord, InstanceRecord, Results, Run
from morl.scoring.runs import score_results
from morl.solving.checkpoint import Checkpoint


def run(solver, eum, seed=0, on="a", benchmark="maze", source="run", error=None, weights=None):
    """`eum` is the score after 1,000 steps, or a mapping from steps to scores."""
    checkpoints = []
    for steps, score in (eum if isinstance(eum, dict) else {1000: eum}).items():
        values = np.full((0 if score is None else 1, 2), score, dtype=float)
        if weights is not None:
            values = values.repeat(len(weights), axis=0)
        errors = None if error is None else np.full_like(values, error)
        measured = source != "imported"
        checkpoints.append(
            Checkpoint(values, standard_errors=errors, measured=measured, steps=steps, seconds=1.0)
        )
        if weights is not None:
            checkpoints[-1] = dataclasses.replace(checkpoints[-1], weights=np.array(weights, float))
    about = solver, solver, {}, "pareto", "interaction", seed, steps, tuple(checkpoints), {}
    return Run(f"{solver}{on}{seed}", benchmark, on, *about, source)


def seeds(solver, scores, **options):
    return [run(solver, score, seed, **options) for seed, score in enumerate(scores)]


def results(runs, unknown=(), report=None, **benchmarks):
    """The instances in `unknown` have no reference. Keywords give benchmarks' further fields."""
    best = Reference.computed(np.array([[100.0, 100.0]]), 0.0)
    instances = {
        name: InstanceRecord(
            name, {}, ("x", "y"), 1.0, np.zeros(2), {} if name in unknown else {"pareto": best}
        )
        for name in dict.fromkeys(each.instance for each in runs)
    }
    records = [
        BenchmarkRecord(label, {}, (), **benchmarks.get(label, {}))
        for label in dict.fromkeys(each.benchmark for each in runs)
    ]
    return Results("made up", "", None, records, instances, runs, report=report or {})


def scored(runs, lost=None, **options):
    """`lost` gives the results' `failures`, `unsupported`, `damaged` or `missing`."""
    return score_results(dataclasses.replace(results(runs, **options), **lost or {}))
