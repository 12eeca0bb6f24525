"""The same environment in plain Python, for an interpreted game or an opponent that searches.

The state is a 0 or 1 for each fact, then the number of moves made.
"""

import itertools
from typing import NamedTuple

import numpy as np

from morl.benchmarks.gdl.game import Game
from morl.benchmarks.gdl.network import NO_MOVE
from morl.benchmarks.gdl.opponents import Opponent, Table, code_of
from morl.benchmarks.gdl.payoffs import pay_for_end, pay_for_move
from morl.benchmarks.gdl.search import search_move
from morl.core.arrays import Array, Flags, Floats, Stream
from morl.core.compile.kernel import rules_parameters
from morl.core.random import below
from morl.errors import InputError


@rules_parameters
class Params(NamedTuple):
    game: Game
    role: int
    scheme: int
    opponents: dict[int, Opponent]
    simulations: int


def reset(params: Params, state: Array, rng: Stream) -> None:
    state[:] = [*_flags(params.game, params.game.initial_state()), 0]


def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    observation[:] = state[:-1]


def legal(params: Params, state: Array, mask: Flags) -> None:
    moves = set(params.game.legal_moves(_facts(params.game, state), params.role))
    mask[:] = [move in moves for move in params.game.moves[params.role]]


def step(params: Params, state: Array, action: int, rng: Stream, reward: Floats) -> bool:
    game, facts = params.game, _facts(params.game, state)
    own = game.moves[params.role][action]
    pay_for_move(params.scheme, allowed := own in game.legal_moves(facts, params.role), reward)
    if not allowed:
        return False
    joint = [_reply(params, state, role, rng) for role in params.opponents]
    joint.insert(params.role, own)
    facts = game.next_state(facts, joint)
    state[:] = [*_flags(game, facts), state[-1] + 1]
    if game.is_terminal(facts):
        pay_for_end(params.scheme, np.array(game.goals(facts)), params.role, state[-1], reward)
    elif not game.legal_moves(facts, params.role):
        raise InputError(NO_MOVE)
    return game.is_terminal(facts)


def _reply(params: Params, state: Array, role: int, rng: Stream) -> str:
    game, facts, opponent = params.game, _facts(params.game, state), params.opponents[role]
    if not (moves := game.legal_moves(facts, role)):
        raise InputError(NO_MOVE)
    if opponent == "mcts":
        return search_move(game, facts, role, params.simulations, below(rng, 2**31))
    if isinstance(opponent, Table):
        action = opponent.moves.get(code_of(state[:-1]))
        if action is not None and game.moves[role][action] in moves:
            return game.moves[role][action]
    return moves[below(rng, len(moves)) if len(moves) > 1 else 0]


def _facts(game: Game, state: Array) -> frozenset[str]:
    return frozenset(itertools.compress(game.facts, state.tolist()))


def _flags(game: Game, facts: frozenset[str]) -> list[bool]:
    flags = [fact in facts for fact in game.facts]
    if sum(flags) != len(facts):
        raise InputError(f"the game's `base` leaves out {min(facts.difference(game.facts))}")
    return flags
