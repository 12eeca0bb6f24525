"""Monte-Carlo tree search for any number of roles, each with its own UCB1 (decoupled UCT)."""

import math
import random
import time
from dataclasses import dataclass

from morl.benchmarks.gdl.game import Game

_EXPLORATION, _PLAYOUTS, _MOST_NODES = 50.0, 16, 200_000


@dataclass
class _Node:
    legal: list[list[str]]
    visits: list[list[int]]
    totals: list[list[float]]


def search_move(
    game: Game,
    state: frozenset[str],
    role: int,
    simulations: int,
    seed: int,
    deadline: float = math.inf,
) -> str:
    """The most visited move after some simulations, or at a time of `time.monotonic`."""
    rng, tree = random.Random(seed), {state: _new_node(game, state)}
    root = tree[state]
    for _ in range(simulations):
        if len(root.legal[role]) == 1 or time.monotonic() > deadline:
            break
        _simulate(game, tree, state, rng)
    scores = list(zip(root.visits[role], root.totals[role], strict=True))
    return root.legal[role][scores.index(max(scores))]


def _new_node(game: Game, state: frozenset[str]) -> _Node:
    legal = [game.legal_moves(state, role) for role in range(len(game.roles))]
    return _Node(legal, [[0] * len(own) for own in legal], [[0.0] * len(own) for own in legal])


def _simulate(
    game: Game, tree: dict[frozenset[str], _Node], state: frozenset[str], rng: random.Random
) -> None:
    path: dict[frozenset[str], list[int]] = {}
    while state in tree and state not in path:
        node = tree[state]
        path[state] = [_select(*each, rng) for each in zip(node.visits, node.totals, strict=True)]
        state = game.next_state(
            state, [own[n] for own, n in zip(node.legal, path[state], strict=True)]
        )
    if len(tree) < _MOST_NODES and state not in tree and not game.is_terminal(state):
        tree[state] = _new_node(game, state)
    count = _PLAYOUTS if game.compiled else 1
    goals = game.playouts(state, count, rng.getrandbits(32)).mean(axis=0).tolist()
    for visited, choices in path.items():
        for role, choice in enumerate(choices):
            tree[visited].visits[role][choice] += 1
            tree[visited].totals[role][choice] += goals[role]


def _select(visits: list[int], totals: list[float], rng: random.Random) -> int:
    spread = math.log(sum(visits) + 1)
    bounds = [
        rng.random() + (total / n + _EXPLORATION * math.sqrt(spread / n) if n else 1e9)
        for n, total in zip(visits, totals, strict=True)
    ]
    return bounds.index(max(bounds)) if bounds else 0
