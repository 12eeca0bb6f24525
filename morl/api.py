"""Experiments from Python: run one, and read its results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from morl.core.files import PathLike
from morl.errors import RunsFailedError
from morl.experiments.loading import load_experiment
from morl.experiments.records import Results
from morl.experiments.runner import run_experiment
from morl.experiments.store import ResultStore
from morl.reports.report import write_report
from morl.reports.text import printable
from morl.scoring.runs import score_results

_MOST_LISTED = 5


def run(
    experiment: PathLike | Mapping[str, Any] = "demo",
    out: PathLike | None = None,
    *,
    solvers: Sequence[Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run or resume an experiment, write its report, and return `load_results(out)`.

    Parameters
    ----------
    experiment
        A TOML file, the name of a bundled experiment, or a mapping with the file's keys.
    out
        The results folder; by default `results/NAME`.
    solvers
        Further solvers: names, functions or objects.
    jobs
        Worker processes; by default one per core.
    scheduler
        The address of a Dask scheduler, to run there.

    Raises
    ------
    RunsFailedError
        If a run failed. The other runs are stored and the report is written first.
    """
    folder, results = run_with_progress(experiment, out, solvers, jobs, scheduler)
    scored = score_results(results)
    write_report(scored, folder)
    check_runs(results, folder)
    return scored.rows


def load_results(folder: PathLike) -> pd.DataFrame:
    """The rows of `results.csv`, one per run and checkpoint, computed from the stored runs."""
    return score_results(ResultStore(folder).read()).rows


def run_with_progress(
    source: PathLike | Mapping[str, Any],
    out: PathLike | None,
    solvers: Sequence[Any] | None,
    jobs: int | None,
    scheduler: str | None,
    changes: Mapping[str, Any] | None = None,
) -> tuple[Path, Results]:
    experiment = load_experiment(source, solvers=solvers, changes=changes)
    folder = Path("results", experiment.name) if out is None else Path(out)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        runs = bar.add_task("Runs", total=None)
        results = run_experiment(
            experiment,
            folder,
            jobs=jobs,
            scheduler=scheduler,
            progress=lambda done, total: bar.update(runs, completed=done, total=total),
        )
    return folder, results


def check_runs(results: Results, folder: Path) -> None:
    """Raise if runs failed, or if every solver refused every instance."""
    failures = results.failures or ([] if results.runs else results.unsupported)
    if not failures:
        return
    lines = [
        printable(f"{each.solver} on {each.instance}, seed {each.seed}: {each.reason}")
        for each in failures[:_MOST_LISTED]
    ]
    summary = (
        f"{len(failures)} of {len(failures) + len(results.runs)} runs have no result; "
        f"{folder / 'report.html'} lists them, and the same command tries them again"
    )
    raise RunsFailedError("\n  ".join([summary, *lines]))
