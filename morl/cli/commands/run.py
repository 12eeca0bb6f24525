"""`morl run` and `morl report`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from morl.experiments.records import Results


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
        list[str] | None, typer.Option(help="Add a solver, by name or as module:name.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Run or resume an experiment, and report on it."""
    from morl.reports.api import check_runs, run_with_progress

    try:
        folder, results = run_with_progress(experiment, out, solver, jobs, scheduler)
    except KeyboardInterrupt:
        print("morl: stopped; finished runs are kept, and this command resumes", file=sys.stderr)
        raise typer.Exit(130) from None
    _report(results, folder)
    check_runs(results, folder)


def report(folder: Annotated[Path, typer.Argument(help="A results folder.")]) -> None:
    """Write report.html, results.csv, table.tex and figures/ from stored runs."""
    from morl.experiments.store import ResultStore

    _report(ResultStore(folder).read(), folder)


def _report(results: "Results", folder: Path) -> None:
    from dataclasses import replace

    from morl.reports.report import write_report
    from morl.reports.scores import score_results
    from morl.reports.tables import print_table
    from morl.reports.text import printable

    written = write_report(score_results(results), folder)
    last_with = {table.caption: table for _, table in written.tables}
    for title, table in written.tables:
        print(f"\n{printable(title)}")
        print_table(table if last_with[table.caption] is table else replace(table, caption=""))
    for text in written.warnings:
        print(f"morl: warning: {printable(text)}", file=sys.stderr)
    print(f"\nReport: {written.page}")
