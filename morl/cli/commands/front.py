"""`morl front`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from morl.errors import InputError

if TYPE_CHECKING:
    from morl.core.instance import Instance
    from morl.core.solutions import Reference, SolutionSet

InstanceFile = Annotated[Path, typer.Argument(help="A .json or .jsonl file of instances.")]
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
) -> None:
    """Print the reference front of each instance in a file."""
    from morl.core.instance_files import load_instances
    from morl.reference import reference_front
    from morl.reports.tables import Table, print_table

    objects = []
    for instance in load_instances(file):
        found = reference_front(instance, kind=kind, tolerance=tolerance)
        if as_json:
            objects.append(json.dumps(_as_object(instance, found)))
        else:
            print(f"{instance.id}: {describe_front(found)}")
            rows = [[row, *values] for row, values in enumerate(found.values.tolist())]
            print_table(Table(["Policy", *instance.objectives], rows), digits=8)
    if as_json:
        print("[\n" + ",\n".join(objects) + "\n]")


def chosen_instance(file: Path, index: int) -> "Instance":
    from morl.core.instance_files import load_instances

    instances = load_instances(file)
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
    }
