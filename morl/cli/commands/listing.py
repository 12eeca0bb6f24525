"""`morl list`."""

import inspect
import json
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from morl.core.registry import DOMAINS, GYMNASIUM_IDS, SOLVERS
from morl.errors import InputError, unknown_name

if TYPE_CHECKING:
    from morl.core.settings import Settings


def register(app: typer.Typer) -> None:
    app.command("list")(listing)


def listing(
    name: Annotated[
        str | None, typer.Argument(help="A domain or a solver, to see its parameters.")
    ] = None,
) -> None:
    """List the domains, solvers and bundled experiments."""
    if name is None:
        _list_all()
    elif name in DOMAINS.entries:
        family = DOMAINS[name]
        print(f"{name}: morl.benchmarks.{family.__name__}, {GYMNASIUM_IDS[name]}\n")
        _describe(family, "Family parameter")
        _describe(family.instance_type, "Instance key")
    elif name in SOLVERS.entries:
        _describe(SOLVERS[name], "Setting")
    else:
        raise InputError(unknown_name("domain or solver", name, DOMAINS.names() + SOLVERS.names()))


def _list_all() -> None:
    from morl.experiments.loading import bundled_experiments

    _print(["Domain", "Problem"], [[name, _summary(DOMAINS[name])] for name in DOMAINS.names()])
    solvers = sorted(SOLVERS.names(), key=lambda name: SOLVERS[name].seeks)
    _print(
        ["Solver", "Access", "Seeks", "Method"],
        [[n, SOLVERS[n].access, SOLVERS[n].seeks, _summary(SOLVERS[n])] for n in solvers],
    )
    _print(["Experiment", "Runs"], [list(pair) for pair in bundled_experiments().items()])


def _describe(settings: "type[Settings]", heading: str) -> None:
    from pydantic_core import to_jsonable_python

    print(inspect.getdoc(settings))
    defaults = {
        key: "required"
        if field.is_required()
        else json.dumps(to_jsonable_python(field.get_default(call_default_factory=True)))
        for key, field in settings.model_fields.items()
    }
    if defaults:
        _print([heading, "Default"], [list(pair) for pair in defaults.items()])


def _summary(described: type) -> str:
    return " ".join((inspect.getdoc(described) or "").partition("\n\n")[0].split())


def _print(columns: list[str], rows: list[list[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(column, no_wrap=column != columns[-1], overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table)
