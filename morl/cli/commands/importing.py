"""`morl import`."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import typer

from morl.cli.options import (
    Explore,
    Gamma,
    Horizon,
    Kept,
    Keywords,
    Wrappers,
    problem_options,
    say,
)
from morl.cli.reading_options import warnings_as_notes, with_reading_options
from morl.errors import InputError, unknown_name
from morl.reports.text import printable


def register(app: typer.Typer) -> None:
    app.command("import")(import_fronts)


def _field(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Fields (a value, or a column as '{name}')")


@with_reading_options
def import_fronts(
    sources: Annotated[list[Path], typer.Argument(help="A folder of fronts, or one long table.")],
    *,
    out: Annotated[Path, typer.Option(help="The results folder, which may hold other runs.")],
    pattern: Annotated[
        str | None,
        typer.Option(help="The paths below the folder, as '{solver}/seed_{seed}/{benchmark}.csv'."),
    ] = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[BENCHMARK=]PROBLEM",
            help="An instance file or Gymnasium id, which may hold '{benchmark}'. By default the "
            "reference is the union of the runs.",
        ),
    ] = None,
    ref_point: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[BENCHMARK=]POINT",
            help="The hypervolume's, in the files' own units and signs, as 0,-100.",
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace stored sets that came from other files.")
    ] = False,
    benchmark: Annotated[str | None, _field("By default, the source's name.")] = None,
    solver: Annotated[str | None, _field("By default, the file's name.")] = None,
    seed: Annotated[str | None, _field("By default, that in the path, or 0.")] = None,
    steps: Annotated[str | None, _field("By default, 0.")] = None,
    reading: dict[str, Any],
    gamma: Gamma = None,
    horizon: Horizon = None,
    kwargs: Keywords = "{}",
    explore: Explore = False,
    kept: Kept = None,
    wrappers: Wrappers = None,
) -> None:
    """Store other programs' fronts as claimed runs, for `morl report`."""
    from morl.recording.claims import read_claims
    from morl.recording.importing import import_claims
    from morl.results.store import ResultStore

    fields = {"benchmark": benchmark, "solver": solver, "seed": seed, "steps": steps}
    given = {name: text for name, text in fields.items() if text is not None}
    problem = problem_options(gamma, horizon, kwargs, explore, kept, wrappers)
    if any(problem[1:]) and not reference:
        raise InputError(
            "--keep-objectives, --wrapper, --horizon, --kwargs and --explore need a --reference"
        )
    if gamma is not None and not 0 <= gamma <= 1:
        raise InputError(f"--gamma must be from 0 to 1, not {gamma:g}")
    with warnings_as_notes():
        claims, unmatched, summaries = read_claims(sources, out, pattern, given, reading)
        names = dict.fromkeys(claim.benchmark for claim in claims)
        points = _by_benchmark("--ref-point", ref_point or [], names)
        imported = import_claims(
            claims,
            ResultStore(out),
            ties=_ties(reference or [], names, problem),
            ref_points={name: _point(text) for name, text in points.items()},
            gamma=gamma,
            replace=replace,
        )
        for path in unmatched:
            say(f"does not match: {printable(str(path))}")
        # Without the counts, most benchmarks of a study have the same summary.
        for summary in dict.fromkeys(each.partition(". ")[2] for each in summaries):
            say(printable(summary))
    for each in imported:
        print(
            printable(
                f"{each.benchmark}: {_counted(each.runs, 'run')} of {', '.join(each.solvers)}. "
                f"Objectives: {', '.join(each.objectives)}. Reference: {each.reference}."
            )
        )
    changed = sum(each.changed for each in imported)
    left = f" {_counted(len(unmatched), 'file')} did not match." * bool(unmatched)
    done = f"Stored {_counted(changed, 'run')}" if changed else "Nothing has changed"
    print(f"{done}, from {_counted(len(claims), 'set')}.{left} Next: morl report {out}")


def _by_benchmark(option: str, texts: list[str], names: Collection[str]) -> dict[str, str]:
    """A value without a benchmark's name serves those that are not named."""
    shared, own = [], {}
    for text in texts:
        if name := max(
            (each for each in names if text.startswith(f"{each}=")), key=len, default=""
        ):
            own[name] = text.removeprefix(f"{name}=")
        elif "=" in text and not Path(text).is_file() and "{benchmark}" not in text:
            raise InputError(
                f"{option}: {unknown_name('benchmark', text.partition('=')[0], names)}"
            )
        else:
            shared.append(text)
    if len(shared) > 1:
        raise InputError(f"{option} has {shared[0]} and {shared[1]}: write each as BENCHMARK=VALUE")
    return {name: text for text in shared for name in names} | own


def _ties(texts: list[str], names: Collection[str], problem: tuple[Any, ...]) -> dict[str, Any]:
    from morl.benchmarks.naming import instances_named

    ties, chosen = {}, _by_benchmark("--reference", texts, names)
    for text in texts:
        if "{benchmark}" not in text and len(both := [n for n in chosen if chosen[n] == text]) > 1:
            raise InputError(
                f"--reference {text} would serve both {both[0]!r} and {both[1]!r}: name one, as in "
                f"--reference '{both[0]}={text}'"
            )
    for name, text in chosen.items():
        source = Path(text.replace("{benchmark}", name))
        # Gymnasium imports whatever module stands before a colon, and the name is from a file.
        if "{benchmark}" in text and ":" in name and not source.is_file():
            raise InputError(f"give this id in full: --reference '{name}={source}'")
        try:
            ties[name], *others = instances_named(source, *problem)
        except InputError as error:
            raise InputError(
                f"--reference takes an instance file or a Gymnasium id: {error}"
            ) from None
        if others:
            raise InputError(
                f"{source} holds {len(others) + 1} instances, but a benchmark is tied to one: give "
                f"a file with only the instance on which the fronts of {name!r} were found"
            )
    return ties


def _point(text: str) -> list[float]:
    try:
        point = [float(item) for item in text.replace("−", "-").strip("()[] ").split(",")]
    except ValueError:
        point = [math.nan]
    if not all(map(math.isfinite, point)):
        raise InputError(f"a reference point is numbers such as 0,-1.5, not {text!r}")
    return point


def _counted(count: int, what: str) -> str:
    return f"{count:,} {what}{'s' * (count != 1)}"
