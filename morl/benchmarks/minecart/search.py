"""Searches for good plans in a minecart with fixed yields.

The search is breadth-first in time, over cells of similar states. A cell is entered again only by
a later plan that has burnt less fuel. Plans are played by the rules, so each value is real, but
merging states can lose a better plan: nothing is proven.
"""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.minecart.rules import (
    COAST,
    DEPARTED,
    FUEL,
    HEADING,
    ORE_1,
    ORE_2,
    SPEED,
    STATE_SIZE,
    Params,
    X,
    Y,
    reset,
    step,
)
from morl.core.arrays import Array, Floats, Ints, Stream
from morl.core.compile.kernel import kernel
from morl.core.row_index import ABSENT, RowIndex, add_row, new_row_index
from morl.core.seeds import quiet_stream

MOST_FRAMES = 400
_MOST_NODES, _WIDEST = 6_000_000, 1_000_000
_LOADS = 64  # for each ore
_TIE = 1e-4

BURNT, SPENT, HOME = range(STATE_SIZE, STATE_SIZE + 3)
"""A node's row is its state, then its fuel beyond idling, its discounted fuel, and, once it is
home, 1 + the number of its load."""


class _Tree(NamedTuple):
    parents: Ints
    actions: Ints
    cells: RowIndex
    holders: Ints  # the latest node in each cell
    least: Array  # the fuel that it burnt
    least_home: Floats  # the same, of the plans that have brought each load home


def search_plans(params: Params, gamma: float, horizon: int, cell: float) -> list[list[int]]:
    """For each load, the fastest plans home for each amount of fuel, with cells of this width."""
    tree = _Tree(
        parents=np.zeros(_MOST_NODES, np.int32),
        actions=np.zeros(_MOST_NODES, np.int8),
        cells=new_row_index(_MOST_NODES, 1, np.int64),
        holders=np.zeros(_MOST_NODES, np.int32),
        least=np.zeros(_MOST_NODES, np.float32),
        least_home=np.full((_LOADS + 1) ** 2, np.inf),
    )
    nodes, following = np.zeros((2, _WIDEST, HOME + 1))
    scratch, rng = (np.zeros(HOME + 1), np.zeros(3), np.zeros(1, np.int64)), quiet_stream()
    reset(params, nodes[0], rng)
    first, count, plans = 0, 1, []
    for time in range(min(horizon, MOST_FRAMES // params.frames)):
        found = _expand(
            params, tree, nodes[:count], first, following, gamma**time, cell, rng, *scratch
        )
        first, count, nodes, following = first + count, found, following, nodes
        for row in np.flatnonzero(nodes[:count, HOME]):
            tree.least_home[int(nodes[row, HOME]) - 1] = nodes[row, BURNT]
            plan, node = [], first + row
            while node:
                plan.append(int(tree.actions[node]))
                node = tree.parents[node]
            plans.append(plan[::-1])
    return plans


@kernel(inline=True)
def _load(params: Params, first: float, second: float) -> int:
    scale = _LOADS / params.capacity
    return int(first * scale + 0.5) * (_LOADS + 1) + int(second * scale + 0.5)


@kernel(inline=True)
def _pose(node: Floats, cell: float) -> int:
    side = int(2 / cell) + 2
    place = int(node[X] / cell) * side + int(node[Y] / cell)
    motion = (place * side + int(np.ceil(2 * node[SPEED] / cell - _TIE))) * 36 + int(node[HEADING])
    return 2 * motion + int(node[DEPARTED])


@kernel
def _expand(
    params: Params,
    tree: _Tree,
    nodes: Floats,
    first: int,
    following: Floats,
    discount: float,
    cell: float,
    rng: Stream,
    node: Floats,
    reward: Floats,
    key: Ints,
) -> int:
    """Write the nodes one step later, as far as there is room, and count them."""
    count, base = 0, first + len(nodes)
    for parent in range(len(nodes)):
        if nodes[parent, HOME]:
            continue
        for action in range(len(params.fuel)):
            for entry in range(len(node)):
                node[entry] = nodes[parent, entry]
            home = step(params, node, action, rng, reward)
            node[BURNT] += params.fuel[COAST] - reward[FUEL]
            node[SPENT] -= discount * reward[FUEL]
            if home:
                load = _load(params, reward[0], reward[1])
                key[0], node[HOME] = -1 - load, 1 + load
            else:
                load = _load(params, node[ORE_1], node[ORE_2])
                key[0] = _pose(node, cell) * len(tree.least_home) + load
                full = node[ORE_1] + node[ORE_2] > params.capacity * (1 - _TIE)
                if full and node[BURNT] > tree.least_home[load] - _TIE:
                    continue
            known = tree.cells.size[0]
            number = add_row(tree.cells, key)
            if number == ABSENT:
                continue
            saved = np.inf if number == known else tree.least[number] - node[BURNT]
            row = tree.holders[number] - base
            if row >= 0:  # the cell was entered in this very step
                if saved < -_TIE or (saved < _TIE and node[SPENT] >= following[row, SPENT]):
                    continue
            elif saved > _TIE and count < min(len(following), len(tree.parents) - base):
                row, count = count, count + 1
            else:
                continue
            tree.holders[number], tree.least[number] = base + row, node[BURNT]
            tree.parents[base + row], tree.actions[base + row] = first + parent, action
            for entry in range(len(node)):
                following[row, entry] = node[entry]
    return count
