"""Options that several commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from morl.errors import InputError

LOOPBACK = "127.0.0.1"

Host = Annotated[str, typer.Option(help="Others than loopback expose an unauthenticated service.")]
Timeout = Annotated[
    float, typer.Option(min=0.01, max=1e6, help="Seconds that a peer may be silent.")
]
AgentSettings = Annotated[str, typer.Option(help="The agent's settings, as a JSON object.")]


def _problem(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The problem")


Gamma = Annotated[float | None, _problem("The discount, which a Gymnasium id needs.")]
Horizon = Annotated[int | None, _problem("The most steps of an episode.")]
Keywords = Annotated[str, _problem('For gymnasium.make, as JSON: {"depth": 5}.')]
Explore = Annotated[bool, _problem("Model a finite, deterministic id by search.", "--explore")]
Kept = Annotated[
    str | None, _problem("The parts of an id's reward to keep, as 0,2.", "--keep-objectives")
]
Wrappers = Annotated[
    list[str] | None,
    _problem('Around an id: module:Name, or JSON with its "name" and keywords.', "--wrapper"),
]


def problem_options(
    gamma: float | None,
    horizon: int | None,
    kwargs: str,
    explore: bool,
    kept: str | None,
    wrappers: list[str] | None,
) -> tuple[Any, ...]:
    """The further arguments of `instances_named`."""
    if gamma is not None:  # an id or a wrapper may name a module in the working folder
        sys.path.append(str(Path.cwd()))
    try:
        objectives = None if kept is None else [int(each) for each in kept.split(",")]
    except ValueError:
        raise InputError(f"--keep-objectives takes numbers such as 0,2, not {kept!r}") from None
    named = [json_object("--wrapper", each) if "{" in each else each for each in wrappers or ()]
    return gamma, horizon, json_object("--kwargs", kwargs), explore, objectives, named


def json_object(option: str, text: str) -> dict[str, Any]:
    try:
        given = json.loads(text)
    except ValueError:
        given = None
    if not isinstance(given, dict):
        raise InputError(f'{option} takes a JSON object such as {{"alpha": 0.1}}, not {text!r}')
    return given


def say(message: str) -> None:
    print(f"morl: {message}", file=sys.stderr, flush=True)
