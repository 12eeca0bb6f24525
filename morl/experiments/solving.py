"""Runs one solver on one instance, and has the judge measure what it returns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from morl.core.instance import Instance
from morl.core.instance_files import as_instance
from morl.core.registry import SOLVERS
from morl.core.seeds import whole_number
from morl.core.solutions import FrontKind, SolutionSet
from morl.core.solver import Progress, Solver, Task
from morl.core.world import EPISODES, FINISHED, FINISHED_SQUARES
from morl.reference import evaluate


def solve(
    instance: Instance, solver: str, *, steps: int = 100_000, seed: int = 0, **settings: Any
) -> SolutionSet:
    """Run a solver for at most `steps` simulator steps; further keywords are its settings."""
    chosen, instance = SOLVERS[solver](**settings), as_instance(instance)
    task = Task(instance, [whole_number("steps", steps, minimum=1)], whole_number("seed", seed))
    *_, found = measured_progress(chosen, task)
    return found


def measured_progress(solver: Solver, task: Task) -> Iterator[SolutionSet]:
    """The solver's answer at each checkpoint, as the judge measures it."""
    solver.check(task.instance)
    for progress in solver.run(task):
        yield _measure(progress, task, "convex" if solver.seeks == "convex" else "pareto")


def _measure(progress: Progress, task: Task, kind: FrontKind) -> SolutionSet:
    if progress.policies:
        results = [evaluate(task.instance, policy) for policy in progress.policies]
        errors = np.array([result.standard_error for result in results])
        return SolutionSet(
            np.array([result.value for result in results]),
            tuple(progress.policies),
            kind,
            standard_errors=None if all(result.exact for result in results) else errors,
            claimed=progress.claimed,
        )
    if progress.claimed is not None:
        return SolutionSet(progress.claimed, (), kind, claimed=progress.claimed, measured=False)
    totals, episodes = task.world.totals, task.world.counters[EPISODES]
    if episodes == 0:
        return SolutionSet(np.zeros((0, task.instance.n_objectives)), (), kind)
    mean = totals[FINISHED] / episodes
    scatter = (totals[FINISHED_SQUARES] / episodes - mean**2).clip(min=0)
    error = np.sqrt(scatter / (episodes - 1)) if episodes > 1 else np.full_like(mean, np.inf)
    return SolutionSet(mean[None], (), kind, standard_errors=error[None])
