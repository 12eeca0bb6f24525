"""`morl front`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from morl.cli.options import (
    Explore,
    Gamma,
    Horizon,
    Kept,
    Keywords,
    Wrappers,
    problem_options,
)
from morl.errors import InputError

if TYPE_CHECKING:
    from morl.core.instance import Instance
    from morl.core.solutions import Reference, SolutionSet

InstanceFile = Annotated[
    Path, typer.Argument(help="A .json or .jsonl file of instances, or a Gymnasium id.")
]
Index = Annotated[int, typer.Option(min=0, help="Which of the file's instances.")]
Kind = Annotated[Literal["pareto", "convex"], typer.Option(help="Which front.")]
Tolerance = Annotated[
    float | None, typer.Option(help="The error to certify where the front cannot be exact.")
]


def register(app: typer.Typer) -> None:
    app.command()(front)


def front(
    file: InstanceFile,
    kind: Kind = "pareto",
    tolerance: Tolerance = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a list with an object per instance.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Also write a .csv or .json file.")] = None,
    gamma: Gamma = None,
    horizon: Horizon = None,
    kwargs: Keywords = "{}",
    explore: Explore = False,
    kept: Kept = None,
    wrappers: Wrappers = None,
) -> None:
    """Print the reference front of a Gymnasium id, or of each instance in a file."""
    from morl.benchmarks.naming import instances_named
    from morl.core.outputs import write_output
    from morl.reference import reference_front
    from morl.reports.tables import Table, print_table
    from morl.reports.text import printable

    problem = problem_options(gamma, horizon, kwargs, explore, kept, wrappers)
    instances = instances_named(file, *problem)
    if out and out.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"cannot write {out}: end the name in .csv or .json")
    as_csv = out is not None and out.suffix.lower() == ".csv"
    if as_csv and len({each.objectives for each in instances}) > 1:
        raise InputError("one table cannot hold fronts of different objectives: write a .json")
    objects = []
    for instance in instances:
        found = reference_front(instance, kind=kind, tolerance=tolerance)
        objects.append(_as_object(instance, found))
        if not as_json:
            print(f"{instance.id}: {describe_front(found)}")
            rows = [[row, *values] for row, values in enumerate(found.values.tolist())]
            print_table(Table(["Policy", *instance.objectives], rows), digits=8)
            print(printable(f"Method: {found.method}."))
    listed = "[\n" + ",\n".join(map(json.dumps, objects)) + "\n]\n"
    if as_json:
        print(listed, end="")
    if out:
        write_output(out, "front", _as_table(objects) if as_csv else listed)


def _as_table(objects: list[dict[str, Any]]) -> str:
    from morl.reports.tables import to_csv

    labels = "instance", "gamma", "reference_label"
    rows = ([*(each[key] for key in labels), *row] for each in objects for row in each["values"])
    return to_csv([*labels, *objects[0]["objectives"]], rows)


def chosen_instance(file: Path, index: int, problem: tuple[Any, ...]) -> "Instance":
    from morl.benchmarks.naming import instances_named

    instances = instances_named(file, *problem)
    if index >= len(instances):
        raise InputError(f"--index {index} is not in {file}: give 0 to {len(instances) - 1}")
    return instances[index]


def describe_front(found: "SolutionSet") -> str:
    name = "Pareto front" if found.kind == "pareto" else "convex set"
    return f"{_reference(found).label} {name}, {len(found)} point{'s' * (len(found) != 1)}"


def _reference(found: "SolutionSet") -> "Reference":
    from morl.core.solutions import Reference

    return Reference.computed(found.values, found.error)


def _as_object(instance: "Instance", found: "SolutionSet") -> dict[str, Any]:
    return {
        "instance": instance.id,
        "kind": found.kind,
        "error": found.error if math.isfinite(found.error) else None,
        "reference_kind": _reference(found).kind,
        "method": found.method,
        "objectives": instance.objectives,
        "values": found.values.tolist(),
        "gamma": instance.gamma,
        "reference_label": _reference(found).label,
    }
