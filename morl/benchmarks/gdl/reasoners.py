"""The two ways to follow a game's rules, behind one interface. Facts and moves are KIF text."""

import functools
import random
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from morl.benchmarks.gdl import network as kernels
from morl.benchmarks.gdl.interpreter import Facts, Interpreter
from morl.benchmarks.gdl.rulesheet import DOES, GOAL, LEGAL, NEXT, TERMINAL, TRUE, Rulesheet
from morl.benchmarks.gdl.wiring import FACTS, Network, goal_value
from morl.core.arrays import Array, Ints
from morl.core.seeds import new_stream
from morl.errors import InputError

State: TypeAlias = frozenset[str]


class View(NamedTuple):
    """What holds in a state, by role."""

    legal: list[list[str]]
    goals: list[list[int]]
    terminal: bool


def only_goals(view: View, roles: Sequence[str]) -> list[int]:
    for role, values in zip(roles, view.goals, strict=True):
        if len(values) != 1 or values[0] < 0:
            found = (
                f"{role} has {len(values)} goals here" if len(values) != 1 else f"{role}'s is not"
            )
            raise InputError(f"a finished game gives each role one goal from 0 to 100: {found}")
    return [values[0] for values in view.goals]


class Wired:
    def __init__(self, network: Network, facts: list[str], moves: list[list[str]]) -> None:
        self.network, self._work = network, kernels.new_workspace(network)
        self._facts, self._moves = np.array(facts, object), [np.array(own, object) for own in moves]
        self._fact_numbers = {fact: number for number, fact in enumerate(facts)}
        starts = FACTS + len(facts) + network.role_ends
        self._move_wires = [
            {m: starts[r] + n for n, m in enumerate(own)} for r, own in enumerate(moves)
        ]
        self._loaded: State | None = None

    def view(self, state: State) -> View:
        wires, network = self._load(state), self.network
        legal = np.split(wires[network.legal] > 0, network.role_ends[1:-1])
        goals: list[list[int]] = [[] for _ in legal]
        for _, role, value in network.goals[wires[network.goals[:, 0]] > 0].tolist():
            goals[role].append(value)
        moves = [own[mask].tolist() for own, mask in zip(self._moves, legal, strict=True)]
        return View(moves, goals, bool(wires[network.terminal]))

    def successor(self, state: State, joint_move: Sequence[str]) -> State:
        wires = self._load(state)
        for own, move in zip(self._move_wires, joint_move, strict=True):
            wires[own[move]] = kernels.ALL
        kernels.advance(self.network, wires)
        self._loaded = frozenset(self._facts[wires[FACTS : FACTS + len(self._facts)] > 0])
        return self._loaded

    def playouts(self, state: State, count: int, seed: int) -> Ints:
        goals, rng = np.zeros((count, len(self._moves)), np.int64), new_stream(seed)
        self._loaded, self._work.counts[:], start = None, 0, self._words(state)
        for first in range(0, count, 4096):  # short enough for Ctrl-C
            kernels.play_out(self.network, self._work, start, rng, goals[first : first + 4096])
        return goals

    def _load(self, state: State) -> Array:
        if state is not self._loaded:
            self._work.wires[FACTS : FACTS + len(self._facts)] = self._words(state)
            kernels.look(self.network, self._work.wires)
            self._loaded = state
        return self._work.wires

    def _words(self, state: State) -> Array:
        words = np.zeros(len(self._facts), np.uint64)
        try:
            words[[self._fact_numbers[fact] for fact in state]] = kernels.ALL
        except KeyError as unknown:
            raise InputError(f"{unknown} is never true in this game") from None
        return words


class Interpreted:
    def __init__(self, sheet: Rulesheet, interpreter: Interpreter) -> None:
        self._sheet, self._interpreter = sheet, interpreter
        self._roles = [sheet.read(role) for role in sheet.roles]
        self._known = functools.lru_cache(maxsize=8)(self._derive)

    def _derive(self, state: State) -> Facts:
        facts: Facts = {TRUE: {("true", self._sheet.read(fact)) for fact in state}}
        return self._interpreter.derive(facts, LEGAL, GOAL, TERMINAL)

    def view(self, state: State) -> View:
        facts = self._known(state)
        legal = sorted(facts[LEGAL], key=self._sheet.order)
        return View(
            [[self._sheet.written(a[2]) for a in legal if a[1] == role] for role in self._roles],
            [[goal_value(atom[2]) for atom in facts[GOAL] if atom[1] == r] for r in self._roles],
            bool(facts[TERMINAL]),
        )

    def successor(self, state: State, joint_move: Sequence[str]) -> State:
        pairs = zip(self._roles, joint_move, strict=True)
        done: Facts = {DOES: {("does", role, self._sheet.read(move)) for role, move in pairs}}
        facts = self._interpreter.derive(self._known(state) | done, NEXT)
        return frozenset(self._sheet.written(atom[1]) for atom in facts.get(NEXT, ()))

    def playouts(self, state: State, count: int, seed: int) -> Ints:
        rng = random.Random(seed)
        return np.array([self._play_out(state, rng) for _ in range(count)], np.int64)

    def _play_out(self, state: State, rng: random.Random) -> list[int]:
        for _ in range(kernels.LONGEST_GAME):
            view = self.view(state)
            if view.terminal:
                return only_goals(view, self._sheet.roles)
            if not all(view.legal):
                raise InputError(kernels.NO_MOVE)
            state = self.successor(state, [rng.choice(moves) for moves in view.legal])
        raise InputError("the game does not end")
