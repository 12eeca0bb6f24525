"""Adapters through which game search, a planner or an agent plays a match."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from morl.algorithms.scalar.agent import LinearAgent
from morl.algorithms.scalar.loading import load_learner
from morl.benchmarks.gdl import Game
from morl.benchmarks.gdl.instance import GDLInstance
from morl.benchmarks.gdl.search import search_move
from morl.core.agent import Agent, AgentSolver, Spaces, train
from morl.core.settings import Settings
from morl.core.solver import Solver, Task
from morl.errors import InputError
from morl.protocols.ggp.player import MatchAdapter, NewAdapter, State

_PRACTICE_CHUNK, _MOST_AGENTS = 2000, 16


def rehearse(new_adapter: NewAdapter, game: Game) -> None:
    """Play a game once, so that nothing is left to compile while a clock runs."""
    adapter, state = new_adapter(game, 0, time.monotonic() + 0.1), game.initial_state()
    while not game.is_terminal(state):
        adapter.choose(state, time.monotonic() + 0.01)
        state = game.next_state(state, [game.legal_moves(state, role)[0] for role in game.roles])
    game.playouts(state, 1)
    adapter.finish(state)


class SearchSettings(Settings):
    """By default the search goes on until the clock runs out."""

    simulations: Annotated[int, Field(ge=1)] | None = None


class SearchAdapter(MatchAdapter):
    def __init__(self, simulations: int | None, game: Game, role: int, deadline: float) -> None:
        self._game, self._role, self._simulations = game, role, simulations or sys.maxsize

    def choose(self, state: State, deadline: float) -> str:
        seed = time.monotonic_ns()
        return search_move(self._game, state, self._role, self._simulations, seed, deadline)


class PlannerAdapter(MatchAdapter):
    """Its forward model takes the other roles to play at random."""

    def __init__(self, solver: Solver, game: Game, role: int, deadline: float) -> None:
        self._instance = GDLInstance.around(game, role=role)
        self._task = Task(self._instance, [2**60], 0)
        self._move, self._moves = solver.mover(self._task), game.moves[role]

    def choose(self, state: State, deadline: float) -> str:
        self._task.world.state[:] = self._instance.state_of(state)
        return self._moves[self._move()]


class SavedAgents:
    """A learner for each game and role, kept in a folder too if there is one.

    Games are told apart by their structure, so that scrambled names do no harm.
    """

    def __init__(self, solver: AgentSolver, folder: Path | None) -> None:
        self._solver, self._folder = solver, folder
        self._agents: dict[str, Agent] = {}
        # Checked now, since in a match a failing agent only gives way to random moves.
        for file in sorted(folder.glob(self._file("*").name)) if folder else ():
            saved, given = load_learner(file).settings.model_dump(), solver.model_dump()
            if others := {key: value for key, value in saved.items() if given.get(key) != value}:
                raise InputError(
                    f"{file} learnt with {json.dumps(others)}: give those --settings, or another "
                    "--memory"
                )

    def agent(self, key: str, instance: GDLInstance) -> Agent:
        known = key in self._agents
        self._agents[key] = self._agents.pop(key) if known else self._recall(key, instance)
        if len(self._agents) > _MOST_AGENTS:
            del self._agents[next(iter(self._agents))]
        return self._agents[key]

    def _recall(self, key: str, instance: GDLInstance) -> Agent:
        if self._folder and self._file(key).exists():
            return load_learner(self._file(key))
        self._solver.check(instance)
        return self._solver.new_agent(Spaces.of(instance), 0)

    def keep(self, key: str, agent: Agent) -> None:
        if self._folder and isinstance(agent, LinearAgent):
            agent.save(self._file(key))

    def _file(self, key: str) -> Path:
        return Path(self._folder or "", f"{self._solver.name}-{key}.npz")


class AgentAdapter(MatchAdapter):
    """The agent is paid as in the domain `gdl`, and may first practise against random play."""

    def __init__(
        self, memory: SavedAgents, practice: int, keys: Any, game: Game, role: int, deadline: float
    ) -> None:
        instance = self._instance = GDLInstance.around(game, role=role, **keys)
        self._game, self._role, self._memory = game, role, memory
        self._key = f"{game.sheet.digest}-{role}-{instance.rewards}"
        self._agent = memory.agent(self._key, instance)
        self._owed: float | None = None
        self._moves_made = 0
        for done in range(0, practice, _PRACTICE_CHUNK):
            if not done or time.monotonic() < deadline:
                train(self._agent, instance, min(_PRACTICE_CHUNK, practice - done), time.time_ns())

    def choose(self, state: State, deadline: float) -> str:
        moves, legal = self._game.moves[self._role], self._game.legal_moves(state, self._role)
        seen = np.array([fact in state for fact in self._game.facts], np.int8)
        mask = np.isin(moves, legal)
        while True:
            agent, owed = self._agent, self._owed
            action = agent.start(seen, mask) if owed is None else agent.step(owed, seen, mask)
            self._owed = self._instance.reward_for(bool(mask[action]))
            if mask[action] or time.monotonic() > deadline:
                self._moves_made += 1
                return str(moves[action])

    def finish(self, state: State) -> None:
        if self._owed is not None:
            self._agent.end(
                self._instance.reward_for(True, self._game.goals(state), self._moves_made)
            )
        self._memory.keep(self._key, self._agent)
