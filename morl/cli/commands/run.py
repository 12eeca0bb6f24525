"""`morl run` and `morl report`."""

import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from morl.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(run)
    app.command()(report)


def run(
    experiment: Annotated[
        str, typer.Argument(help="An experiment file, or the name of a bundled one.")
    ] = "demo",
    out: Annotated[
        Path | None, typer.Option(help="The results folder.", show_default="results/NAME")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Worker processes.", show_default="one per core")
    ] = None,
    solver: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Add a solver, by name or as module:name."),
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="[LABEL.]KEY=VALUE", help="Change a key of the experiment."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Run or resume an experiment, and report on it."""
    from morl.api import check_runs, run_with_progress
    from morl.cli.reporting import print_report

    keys = dict(map(_key_and_value, changes or ()))
    try:
        folder, results = run_with_progress(experiment, out, solver, jobs, scheduler, keys)
    except KeyboardInterrupt:
        print("morl: stopped; finished runs are kept, and this command resumes", file=sys.stderr)
        raise typer.Exit(130) from None
    print_report(results, folder)
    check_runs(results, folder)


def _key_and_value(change: str) -> tuple[str, Any]:
    """The value is read as TOML, or else as text."""
    key, equals, text = change.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as steps=1000, not {change!r}")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        return key, text


def report(folder: Annotated[Path, typer.Argument(help="A results folder.")]) -> None:
    """Write report.html, results.csv, table.tex and figures/ from stored runs."""
    from morl.cli.reporting import print_report
    from morl.experiments.store import ResultStore

    print_report(ResultStore(folder).read(), folder)
