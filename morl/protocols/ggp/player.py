"""Answers a game manager's messages with any of our agents, within the clocks."""

import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from morl.benchmarks.gdl import Game
from morl.benchmarks.gdl.kif import Term, read_term, show
from morl.errors import ProtocolError

State: TypeAlias = frozenset[str]

_MARGIN = 0.5  # seconds of each clock that are left for the reply to travel
_ABANDONED = 10  # clocks of silence, after which a match gives way to a new one


class MatchAdapter(ABC):
    """Gets one role's moves in one match from a search, a solver or an agent."""

    @abstractmethod
    def choose(self, state: State, deadline: float) -> str:
        """A legal move, by a time of `time.monotonic`."""

    def finish(self, state: State) -> None:  # noqa: B027
        """The game has ended in this state."""


NewAdapter: TypeAlias = Callable[[Game, int, float], MatchAdapter]
"""From the game, the role and the deadline of the start clock."""


@dataclass
class _Match:
    name: str
    game: Game
    role: int
    state: State
    clock: float
    patience: float
    adapter: MatchAdapter | None = None


class Player:
    """Plays one match at a time. If its adapter is late or fails, it plays a random legal move."""

    def __init__(self, name: str, new_adapter: NewAdapter, say: Callable[[str], object]) -> None:
        self._name, self._new_adapter, self._say = name, new_adapter, say
        self._match: _Match | None = None
        self._heard, self._lock, self._thinker = 0.0, threading.Lock(), ThreadPoolExecutor(1)
        self._rng = random.Random(0)

    def reply(self, text: str) -> str:
        came, term = time.monotonic(), read_term(text, "the message")
        word, *rest = (term,) if isinstance(term, str) else term or ("",)
        word = show(word).lower()
        if word in ("info", "ping"):
            return f"((name {self._name}) (status {'busy' if self._busy else 'available'}))"
        if word == "preview":
            return "ready"
        needed = {"start": 5, "play": 2, "stop": 2, "abort": 1}.get(word)
        if needed is None or len(rest) < needed:
            raise ProtocolError(f"{text!r:.60} is no message of the GGP protocol")
        with self._lock:
            if word == "start":
                return "busy" if self._busy else self._start(came, *rest[:5])
            if self._match is None or self._match.name != show(rest[0]).lower():
                return "busy"
            match, self._heard = self._match, came
            if word != "play":
                self._match = None
            if word == "abort":
                return "aborted"
            self._advance(match, rest[1])
            return self._play(match, came) if word == "play" else self._stop(match)

    @property
    def _busy(self) -> bool:
        match = self._match
        return match is not None and time.monotonic() < self._heard + match.patience

    def _start(self, came: float, name: Term, role: Term, rules: Term, *clocks: Term) -> str:
        texts = [show(clock) for clock in clocks]
        if isinstance(rules, str) or not all(t.isdecimal() and len(t) < 7 for t in texts):
            raise ProtocolError("start takes an id, a role, a list of rules and two whole clocks")
        start, play = map(float, texts)
        game = Game("\n".join(map(show, rules)), "the rules", ground_seconds=min(start / 3, 30))
        game.interpreter.seconds = max(min(start, play), 1)
        number, patience = game.role_number(show(role)), _ABANDONED * max(start, play, 1)
        match = _Match(show(name).lower(), game, number, game.initial_state(), play, patience)
        game.legal_moves(match.state, number)
        deadline = came + max(start - _MARGIN, start / 2)

        def prepare() -> None:
            match.adapter = self._new_adapter(game.copy(), number, deadline - _MARGIN)

        self._within(deadline, prepare)
        self._match, self._heard = match, came
        return "ready"

    def _advance(self, match: _Match, moves: Term) -> None:
        if isinstance(moves, tuple):
            match.state = match.game.next_state(match.state, list(map(show, moves)))
        elif moves.lower() != "nil":
            raise ProtocolError(f"moves are nil or a list, not {moves!r:.60}")

    def _play(self, match: _Match, came: float) -> str:
        state, deadline = match.state, came + max(match.clock - _MARGIN, match.clock / 2)
        legal = match.game.legal_moves(state, match.role)
        if not legal or match.game.is_terminal(state):
            raise ProtocolError("there is no move to play here")
        soft = came + 0.8 * (deadline - came)
        move = self._within(deadline, lambda: match.adapter and match.adapter.choose(state, soft))
        return str(move) if move in legal else self._rng.choice(legal)

    def _stop(self, match: _Match) -> str:
        if match.game.is_terminal(match.state):
            self._say(f"match {match.name!r:.40}: goal {match.game.goals(match.state)[match.role]}")
            deadline = time.monotonic() + max(match.clock - _MARGIN, _MARGIN)
            if match.adapter:
                self._within(deadline, partial(match.adapter.finish, match.state), always=True)
        return "done"

    def _within(self, deadline: float, work: Callable[[], object], always: bool = False) -> object:
        future = self._thinker.submit(work)
        try:
            return future.result(max(deadline - time.monotonic(), 0))
        except TimeoutError:
            if not always:
                future.cancel()
            self._say("the agent is late")
        except Exception as error:
            self._say(f"the agent failed: {error!r:.300}")
        return None
