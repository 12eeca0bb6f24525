"""`morl compile`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command("compile")(compile_ahead)


def compile_ahead(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Experiments, by name or file, or domains.", show_default="demo"),
    ] = None,
    solver: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also compile this solver for them.")
    ] = None,
) -> None:
    """Compile ahead of time, as for a cluster's image, so that later runs start at once."""
    from morl.core.registry import DOMAINS
    from morl.experiments.loading import load_experiment
    from morl.experiments.warming import warm_up
    from morl.reports.text import printable

    sources = [
        {"benchmarks": [{"domain": name, "count": 1}]} if name in DOMAINS.entries else name
        for name in names or ["demo"]
    ]
    experiments = [load_experiment(each, solvers=solver, need_solvers=False) for each in sources]
    for experiment in experiments:
        for done in warm_up(experiment):
            print(printable(done), flush=True)
