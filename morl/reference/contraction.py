"""A deterministic model with each stretch of idle steps contracted into one edge.

The floor is the least reward of each objective, or 0 if that is less. A step is idle if it pays
exactly the floor and the episode goes on. Measured from the floor, no reward is negative and an
early end is a gain, so whatever follows a stretch is best had soonest: the shortest stretch between
two states serves for all, at any γ and horizon. A step that pays nothing is not idle where another
has a penalty, since it could put that penalty off.
"""

from typing import Any, NamedTuple

import numpy as np

from morl.core.arrays import Flags, Floats, Ints, record
from morl.core.compile.kernel import kernel
from morl.core.tabular import END, TabularModel, padded
from morl.errors import TooLargeError

MAX_EDGES = 8_000_000
MAX_WORK = 5 * 10**8

TARGET, STEPS, PAIR = range(3)
"""The columns of `edges`: a node or END, the length, and the last step as state * A + action."""

_WORK_PER_CALL = 5 * 10**7
_UNSEEN = -1


class _Walk(NamedTuple):
    """A breadth-first search over idle steps."""

    successors: Ints  # by pair, as are the next three
    rewards: Floats
    legal: Flags
    idle: Flags
    n_actions: int
    queue: Ints
    depths: Ints  # by state; _UNSEEN between searches
    came_by: Ints  # by state: the pair that led there


class Edges(NamedTuple):
    states: Ints  # by node; node 0 is the start
    offsets: Ints  # by node: where its edges begin
    edges: Ints


class Contraction:
    """The nodes are the start and the states that follow a step which is not idle.

    An edge is a shortest stretch and then one such step. Each node's last edge has no steps and
    leads to END: it stands for earning the floor until the horizon.
    """

    def __init__(self, model: TabularModel) -> None:
        n, rewards = model.n_states, model.rewards.reshape(-1, model.n_objectives)
        self.floor = np.array([min(column.min(), 0.0) for column in rewards.T])
        legal = model.legal.ravel()
        idle = legal & (model.successors != END)
        for column, least in zip(rewards.T, self.floor, strict=True):
            idle &= column == least
        queue, depths, came_by = np.full((3, n), _UNSEEN, dtype=np.int32)
        self._walk = walk = _Walk(
            model.successors, rewards, legal, idle, model.n_actions, queue, depths, came_by
        )
        # END indexes the last entry of these two.
        nodes, first_edges = np.full((2, n + 1), END, dtype=np.int32)
        states, offsets = np.zeros(n, dtype=np.int32), np.zeros(n + 1, dtype=np.int32)
        states[0], nodes[model.start_states[0]] = model.start_states[0], 0
        edges, tally = np.zeros((0, 3), dtype=np.int32), record(nodes=1, done=0, room=1024, work=0)
        while tally.done < tally.nodes:
            if tally.room > len(edges):
                edges = padded(edges, 2 * tally.room)
            graph = Edges(states, offsets, edges)
            _add_edges(walk, graph, nodes, first_edges, tally, tally.work + _WORK_PER_CALL)
            if offsets[tally.done] > MAX_EDGES or tally.work > MAX_WORK:
                raise TooLargeError("the model has too many stretches to contract")
        offsets = offsets[: tally.nodes + 1]
        self.graph = Edges(states[: tally.nodes], offsets, edges[: offsets[-1]])

    def actions(self, edge: int) -> Ints:
        """The actions along an edge."""
        states, offsets, edges = self.graph
        source = states[offsets.searchsorted(np.int32(edge), side="right") - 1]
        actions = np.zeros(edges[edge, STEPS], dtype=np.int64)
        _retrace(self._walk, source, edges[edge, PAIR], actions)
        return actions


@kernel
def _explore(walk: _Walk, source: int) -> int:
    """Queue the states that idle steps lead to, nearest first; gives their number."""
    walk.queue[0], walk.depths[source], head, count = source, 0, 0, 1
    while head < count:
        state = walk.queue[head]
        for pair in range(state * walk.n_actions, (state + 1) * walk.n_actions):
            after = walk.successors[pair]
            if walk.idle[pair] and walk.depths[after] == _UNSEEN:
                walk.depths[after], walk.came_by[after] = walk.depths[state] + 1, pair
                walk.queue[count] = after
                count += 1
        head += 1
    return count


@kernel
def _retrace(walk: _Walk, source: int, pair: int, actions: Ints) -> None:
    for state in walk.queue[: _explore(walk, source)]:
        walk.depths[state] = _UNSEEN
    for step in range(len(actions) - 1, -1, -1):
        actions[step], pair = pair % walk.n_actions, walk.came_by[pair // walk.n_actions]


@kernel
def _add_edges(
    walk: _Walk, graph: Edges, nodes: Ints, first_edges: Ints, tally: Any, until: int
) -> None:
    """Give nodes their edges, until that much work is done or `edges` needs `tally.room` rows."""
    states, offsets, edges = graph
    while tally.done < tally.nodes and tally.work < until and tally.room <= len(edges):
        count, size = _explore(walk, states[tally.done]), offsets[tally.done]
        tally.work += count * walk.n_actions
        tally.room = size + count * walk.n_actions + 1
        for state in walk.queue[:count]:
            steps, walk.depths[state] = walk.depths[state] + 1, _UNSEEN
            for pair in range(state * walk.n_actions, (state + 1) * walk.n_actions):
                if walk.idle[pair] or not walk.legal[pair] or tally.room > len(edges):
                    continue
                after = walk.successors[pair]
                if first_edges[after] < offsets[tally.done]:
                    first_edges[after] = size
                elif _pays_no_more(walk.rewards, pair, edges[first_edges[after], PAIR]):
                    continue
                if after != END and nodes[after] == END:
                    nodes[after], states[tally.nodes] = tally.nodes, after
                    tally.nodes += 1
                edges[size, TARGET], edges[size, STEPS] = nodes[after], steps
                edges[size, PAIR] = pair
                size += 1
        if tally.room <= len(edges):
            edges[size, TARGET], edges[size, STEPS], edges[size, PAIR] = END, 0, 0
            tally.done += 1
            offsets[tally.done] = size + 1


@kernel(inline=True)
def _pays_no_more(rewards: Floats, pair: int, rival: int) -> bool:
    no_more = True
    for objective in range(rewards.shape[1]):
        no_more &= rewards[pair, objective] <= rewards[rival, objective]
    return no_more
