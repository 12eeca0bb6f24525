"""A game manager: runs matches between players."""

import contextlib
import http.client
import random
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeAlias

from morl.benchmarks.gdl import Game
from morl.benchmarks.gdl.kif import read_terms, show
from morl.benchmarks.gdl.network import LONGEST_GAME
from morl.errors import InputError, ProtocolError
from morl.protocols.ggp.serving import cut_off

Contact: TypeAlias = Callable[[str, float], str]
"""Sends a message, and gives the reply that comes within some seconds."""

_GRACE, _LONGEST_REPLY = 1.0, 2**16


class Result(NamedTuple):
    """By role. A fault is a move that was late, malformed or illegal, and so chosen at random."""

    goals: list[int]
    faults: list[int]


def over_http(host: str, port: int) -> Contact:
    def contact(message: str, seconds: float) -> str:
        try:
            with contextlib.closing(http.client.HTTPConnection(host, port, seconds)) as link:
                link.connect()
                timer = threading.Timer(seconds, cut_off, [link.sock])
                timer.start()
                try:
                    link.request("POST", "/", message.encode(), {"Content-Type": "text/acl"})
                    response = link.getresponse()
                    text = response.read(_LONGEST_REPLY).decode("utf-8", "replace")
                finally:
                    timer.cancel()
            if response.status != 200:
                raise ProtocolError(f"{host}:{port} refused a message: {text!r:.200}")
            return text
        except (OSError, http.client.HTTPException) as error:
            raise ProtocolError(f"no answer from {host}:{port}: {error!r:.100}") from None

    return contact


def run_match(
    game: Game, players: Sequence[Contact], start_clock: int, play_clock: int, rng: random.Random
) -> Result:
    """A player that is not ready ends the match before it begins."""
    if len(players) != len(game.roles):
        raise InputError(f"give a player for each of {game.roles}, not {len(players)}")
    name, faults = f"match.{uuid.uuid4().hex[:12]}", [0] * len(players)
    rules = " ".join(show(term) for term, _ in read_terms(game.text, "the rules"))
    with ThreadPoolExecutor(len(players)) as pool:

        def ask(messages: list[str], clock: int) -> list[str | InputError]:
            return list(pool.map(_try, players, messages, [clock + _GRACE] * len(players)))

        last = f"(abort {name})"
        try:
            starts = [
                f"(start {name} {r} ({rules}) {start_clock} {play_clock})" for r in game.roles
            ]
            for title, reply in zip(game.roles, ask(starts, start_clock), strict=True):
                if str(reply).strip().lower() != "ready":
                    raise ProtocolError(f"the player of {title} is not ready: {str(reply)!r:.300}")
            state, moves = game.initial_state(), "nil"
            for _ in range(LONGEST_GAME):
                if game.is_terminal(state):
                    last = f"(stop {name} {moves})"
                    return Result(game.goals(state), faults)
                joint = []
                for role, reply in enumerate(
                    ask([f"(play {name} {moves})"] * len(players), play_clock)
                ):
                    if not (legal := game.legal_moves(state, role)):
                        raise InputError(f"{game.roles[role]} has no legal move in a running game")
                    move = _as_move(game, reply)
                    faults[role] += move not in legal
                    joint.append(move if move in legal else rng.choice(legal))
                state, moves = game.next_state(state, joint), f"({' '.join(joint)})"
            raise InputError("the game does not end")
        finally:
            ask([last] * len(players), play_clock)


def _try(contact: Contact, message: str, seconds: float) -> str | InputError:
    try:
        return contact(message, seconds)
    except InputError as error:
        return error


def _as_move(game: Game, reply: str | InputError) -> str:
    with contextlib.suppress(InputError):
        return game.sheet.normal(reply) if isinstance(reply, str) else ""
    return ""
