"""`morl export`."""

from pathlib import Path
from typing import Annotated

import typer

from morl.cli.commands.front import Index, InstanceFile, chosen_instance
from morl.cli.options import Explore, Gamma, Horizon, Kept, Keywords, Wrappers, problem_options


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    file: InstanceFile,
    out: Annotated[
        Path | None, typer.Option(help="The model file.", show_default="NAME.prism")
    ] = None,
    index: Index = 0,
    gamma: Gamma = None,
    horizon: Horizon = None,
    kwargs: Keywords = "{}",
    explore: Explore = False,
    kept: Kept = None,
    wrappers: Wrappers = None,
) -> None:
    """Write a finite instance as a PRISM model, for PRISM or Storm."""
    from morl.core.outputs import drafted
    from morl.reference.prism import export_prism

    target = out or Path(f"{file.stem}.prism")
    with drafted(target, "export") as draft:
        problem = problem_options(gamma, horizon, kwargs, explore, kept, wrappers)
        export_prism(chosen_instance(file, index, problem), draft)
    print(f"Wrote {target}")
