"""`morl score`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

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
from morl.cli.reading_options import note, warnings_as_notes, with_reading_options
from morl.errors import InputError
from morl.reports.text import printable


def register(app: typer.Typer) -> None:
    app.command()(score)


def _output(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Output")


@with_reading_options
def score(
    files: Annotated[list[Path], typer.Argument(help="Files or folders of fronts.")],
    *,
    reference: Annotated[
        Path | None,
        typer.Option(help="A front file, instance file or Gymnasium id. By default, the union."),
    ] = None,
    ref_point: Annotated[
        str | None,
        typer.Option(help="The hypervolume's, in the files' own units and signs, as 0,-100."),
    ] = None,
    normalised_ref_point: Annotated[
        str | None,
        typer.Option(
            "--normalised-ref-point",
            "--normalized-ref-point",
            help="Normalise, with this point: 0 is the reference's least value, 1 its greatest.",
        ),
    ] = None,
    normalise: Annotated[
        bool,
        typer.Option(
            "--normalise", "--normalize", help="Scale objectives by the reference's range."
        ),
    ] = False,
    reading: dict[str, Any],
    as_json: Annotated[bool, _output("Print a list with an object per set.", "--json")] = False,
    as_csv: Annotated[bool, _output("Print CSV with a row per set.", "--csv")] = False,
    as_latex: Annotated[bool, _output("Print a booktabs table.", "--latex")] = False,
    by: Annotated[
        Literal["set", "group"] | None, _output("A row per set, or per group with intervals.")
    ] = None,
    plot: Annotated[Path | None, _output("Save a figure as .pdf, .png or .svg.")] = None,
    out: Annotated[Path | None, _output("Write every format into this folder.")] = None,
    gamma: Gamma = None,
    horizon: Horizon = None,
    kwargs: Keywords = "{}",
    explore: Explore = False,
    kept: Kept = None,
    wrappers: Wrappers = None,
) -> None:
    """Score fronts from files, whatever program wrote them."""
    from morl.core.outputs import Outputs, write_output
    from morl.fronts import read_fronts
    from morl.reports import set_scores
    from morl.scoring.references import find_reference
    from morl.scoring.sets import score_fronts

    if as_json + as_csv + as_latex > 1:
        raise InputError("choose one of --json, --csv and --latex; --out FOLDER writes them all")
    if plot:
        set_scores.check_figure_path(plot)
    if None not in (ref_point, normalised_ref_point):
        raise InputError("choose one of --ref-point and --normalised-ref-point")
    scaled = normalised_ref_point is not None
    point = normalised_ref_point if scaled else ref_point
    corner = None if point is None else _numbers(point)
    with warnings_as_notes():
        fronts = read_fronts(files, **reading)
        fronts, pareto, convex = find_reference(
            fronts,
            reference,
            objectives=reading["objectives"],
            decimal=reading["decimal"],
            directions_given=reading["minimise"] is not None,
            problem=problem_options(gamma, horizon, kwargs, explore, kept, wrappers),
        )
        scores = score_fronts(
            fronts,
            pareto,
            convex,
            ref_point=corner,
            normalise=normalise or scaled,
            normalised_point=scaled,
        )
        if plot:
            write_output(plot, "score", set_scores.as_figure(scores, plot.suffix))
        if out:
            set_scores.write_all(scores, Outputs(out, "score", filter(None, [*files, reference])))
    if not (as_json or as_csv or as_latex):
        set_scores.show(scores, by)
        return
    write = set_scores.as_json if as_json else set_scores.as_csv if as_csv else set_scores.as_latex
    print(
        write(scores, by or ("group" if as_latex and set_scores.is_grouped(scores) else "set")),
        end="",
    )
    print(f"morl: {printable(fronts.summary())}", file=sys.stderr)
    for flag in set_scores.flags(scores):
        note(flag)


def _numbers(text: str) -> list[float]:
    try:
        return [float(item) for item in text.replace("−", "-").strip("()[] ").split(",")]
    except ValueError:
        raise InputError(f"a reference point is numbers such as 0,-1.5, not {text!r}") from None
