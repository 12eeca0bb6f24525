"""`morl ggp`."""

import contextlib
import random
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from morl.cli.options import LOOPBACK, AgentSettings, Host, json_object, say
from morl.errors import InputError

if TYPE_CHECKING:
    from morl.protocols.ggp.manager import Contact
    from morl.protocols.ggp.player import Player

Clock = Annotated[int, typer.Option(min=1, max=999_999, help="In seconds.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="General Game Playing over HTTP.")
    group.command()(serve)
    group.command()(match)
    app.add_typer(group, name="ggp")


def serve(
    agent: Annotated[
        str, typer.Argument(help="mcts, a planner, a scalar agent, or module:Class of an Agent.")
    ] = "mcts",
    settings: AgentSettings = "{}",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 9147,
    host: Host = LOOPBACK,
    memory: Annotated[
        Path | None, typer.Option(help="A folder in which a learner is saved after each match.")
    ] = None,
    practice: Annotated[
        int, typer.Option(min=0, help="A learner's steps against random play, in the start clock.")
    ] = 0,
    rewards: Annotated[
        Literal["goal", "win", "rl-ggp"], typer.Option(help="A learner's.")
    ] = "goal",
) -> None:
    """Serve an agent as a player that a game manager can call."""
    from morl.protocols.ggp.serving import PlayerServer

    player = _player(agent, json_object("--settings", settings), memory, practice, rewards)
    with PlayerServer(host, port, player, say) as server, contextlib.suppress(KeyboardInterrupt):
        say(f"playing as {agent} on {host}:{server.server_port}")
        server.serve_forever()


def match(
    game: Annotated[str, typer.Argument(help="A KIF file, or a bundled game's name.")],
    players: Annotated[
        list[str], typer.Argument(help="In role order, each HOST:PORT or an agent to run here.")
    ],
    matches: Annotated[int, typer.Option(min=1)] = 1,
    start_clock: Clock = 10,
    play_clock: Clock = 2,
    seed: Annotated[int, typer.Option(help="For the moves that replace faulty ones.")] = 0,
) -> None:
    """Run matches between players, and print each one's goals."""
    from morl.benchmarks.gdl import load_game
    from morl.protocols.ggp.manager import run_match

    loaded, contacts, rng = load_game(game), list(map(_contact, players)), random.Random(seed)
    for number in range(1, matches + 1):
        result = run_match(loaded, contacts, start_clock, play_clock, rng)
        scores = [
            f"{role!r} {goal}" + f" ({faults} moves replaced)" * (faults > 0)
            for role, goal, faults in zip(loaded.roles, *result, strict=True)
        ]
        print(f"match {number}: {', '.join(scores)}", flush=True)


def _contact(player: str) -> "Contact":
    from morl.protocols.ggp.manager import over_http

    if address := re.fullmatch(r"(?:http://)?([\w.-]+):([0-9]{1,5})/?", player):
        if int(address[2]) > 65535:
            raise InputError(f"{player} has no valid port")
        return over_http(address[1], int(address[2]))
    local = _player(player, {}, None, 0, "goal", quiet=True)
    return lambda message, seconds: local.reply(message)


def _player(
    agent: str,
    settings: dict[str, Any],
    memory: Path | None,
    practice: int,
    rewards: str,
    quiet: bool = False,
) -> "Player":
    from morl.algorithms.scalar.solvers import LinearSolver
    from morl.benchmarks.gdl import load_game
    from morl.core.agent import AgentSolver
    from morl.protocols.ggp import adapters
    from morl.protocols.ggp.player import NewAdapter, Player
    from morl.solving.factories import find_solver

    if memory and not isinstance(find_solver(agent).build(settings), LinearSolver):
        raise InputError(
            f"{agent} cannot be saved: --memory is for a learner on tables or tiles, as q-learning"
        )

    def adapter(folder: Path | None) -> NewAdapter:
        if agent == "mcts":
            return partial(adapters.SearchAdapter, adapters.SearchSettings(**settings).simulations)
        solver = find_solver(agent).build(settings)
        if isinstance(solver, AgentSolver):
            return partial(
                adapters.AgentAdapter,
                adapters.SavedAgents(solver, folder),
                practice,
                {"rewards": rewards},
            )
        return partial(adapters.PlannerAdapter, solver)

    adapters.rehearse(adapter(None), load_game("tictactoe"))
    return Player("morl", adapter(memory), (lambda message: None) if quiet else say)
