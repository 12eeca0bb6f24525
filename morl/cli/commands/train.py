"""`morl train`: make a baseline's stored weights again."""

import importlib
from pathlib import Path
from typing import Annotated

import typer

from morl.errors import InputError, unknown_name

_TRAINED = ("helicopter", "tetris")


def register(app: typer.Typer) -> None:
    app.command()(train)


def train(
    domain: Annotated[str, typer.Argument(help=" or ".join(_TRAINED))],
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    seed: int = 0,
    effort: Annotated[float, typer.Option(help="Scales the length of the search.")] = 1.0,
) -> None:
    """Train the weights of a domain's baseline, in a few minutes."""
    from morl.benchmarks.trained import write_trained
    from morl.core.outputs import Outputs, drafted
    from morl.core.seeds import whole_number

    if domain not in _TRAINED:
        raise InputError(unknown_name("domain with trained weights", domain, _TRAINED))
    if not 0 < effort <= 1000:
        raise InputError(f"effort must be above 0 and at most 1000, not {effort}")
    if out.is_dir():
        raise InputError(f"{out} is a folder: give --out the name of a file")
    Outputs(out.parent, "train").require(out.name)  # before the minutes of training
    out.parent.mkdir(parents=True, exist_ok=True)
    training = importlib.import_module(f"morl.benchmarks.{domain}.training")
    found = training.train(whole_number("seed", seed), effort)
    command = f"morl train {domain} --seed {seed} --effort {effort:g} --out {out.name}"
    with drafted(out, "train") as draft:
        write_trained(draft, command, seed, found)
    typer.echo(f"wrote {out}")
