"""The options and the notes of every command that reads front files."""

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import typer

from morl.cli.options import say
from morl.errors import InputError
from morl.reports.text import printable


def _inferred(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Reading (inferred by default)")


def _keywords(
    *,
    minimise: Annotated[
        str | None,
        typer.Option(
            "--minimise", "--minimize", help="all, none, or objectives by name or number, as 0,2."
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE",
            help="Keep rows, as env=minecart; or a file, sheet, array or key, as sheet=front.",
        ),
    ] = None,
    objectives: Annotated[
        str | None, _inferred("The objectives' columns, by name or counted from 0.")
    ] = None,
    labels: Annotated[str | None, _inferred("The columns that name the sets, or none.")] = None,
    average: Annotated[
        str | None, _inferred("The columns that tell policies' episodes apart, all or none.")
    ] = None,
    header: Annotated[bool | None, _inferred("Whether there is a row of names.")] = None,
    transpose: Annotated[bool | None, _inferred("Whether the columns are the points.")] = None,
    delimiter: Annotated[str | None, _inferred("A character, tab or space.")] = None,
    decimal: Annotated[Literal[".", ","] | None, _inferred("The decimal mark.")] = None,
    blank_lines: Annotated[
        Literal["split", "ignore"] | None, _inferred("Whether blank lines part sets.")
    ] = None,
) -> dict[str, Any]:
    pairs = [condition.partition("=") for condition in where or []]
    conditions = {name.strip(): value for name, sign, value in pairs if sign}
    if len(conditions) < len(pairs):
        raise InputError(f"--where takes COLUMN=VALUE, once for each column, not {where}")
    return {
        "minimise": minimise,
        "where": conditions,
        "objectives": objectives,
        "labels": labels,
        "average": average,
        "header": header,
        "transpose": transpose,
        "delimiter": delimiter,
        "decimal": decimal,
        "blank_lines": blank_lines,
    }


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, in place of its parameter `reading: dict[str, Any]`.

    That parameter receives them as the keywords of `read_fronts`.
    """
    options = inspect.signature(_keywords).parameters

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        reading = _keywords(**{name: given.pop(name) for name in options})
        command(**given, reading=reading)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, own in inspect.signature(command).parameters.items()
        for parameter in (options.values() if name == "reading" else [own])
    ]
    wrapped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapped


@contextlib.contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print each different warning of the block once, as a note, even if the block fails."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                note(message)


def note(message: str) -> None:
    say(f"note: {printable(message)}")
