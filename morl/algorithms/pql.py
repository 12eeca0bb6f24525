"""Pareto Q-learning (Van Moffaert and Nowé, 2014).

An action's set is its mean reward plus the discounted front that its successor had when the action
was last taken. Fronts are never changed in place, so an action keeps only a reference to one.
"""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from morl.algorithms.archive import covers
from morl.algorithms.interaction import (
    TABLE_BYTES,
    TabularLearner,
    episode_limit,
    observation_index,
)
from morl.core.arrays import Floats, Ints, Stream
from morl.core.finite_policies import Plan
from morl.core.instance import Instance, Probability
from morl.core.kernel import kernel, rules_kernel
from morl.core.random import below, uniform
from morl.core.row_index import ABSENT, RowIndex, add_row
from morl.core.solver import Progress, Task
from morl.core.tabular import END, padded
from morl.core.world import CLOCK, RUNNING, TERMINATED, World, act, begin, has_steps
from morl.errors import TooLargeError

_PAUSED, _NO_ROWS, _NO_VECTORS = range(3)
_STATE, _USED, _PURSUING = range(3)


class _Tables(NamedTuple):
    observations: RowIndex
    visits: Ints  # (S, A)
    rewards: Floats  # (S, A, d): means
    successors: Ints  # (S, A): the last seen
    spans: Ints  # (S, A + 1, 2): rows of `vectors` for each action's successor, then the state's
    vectors: Floats  # row 0 is zero: the front after the end, and of a state that is unknown
    actions: Ints  # the action behind each vector of a state's front
    slacks: Floats  # per state: to within which its front was last thinned
    target: Floats  # the vector pursued
    tracking: bool
    max_set: int
    gamma: float
    counters: Ints


class PQL(TabularLearner):
    """Pareto Q-learning: each state and action has a set of undominated values.

    It assumes that moves are deterministic.

    Attributes
    ----------
    selection
        `"tracking"` pursues one vector of the front in each episode, as the final policies do.
        `"cardinality"` is the paper's rule: the action with the most vectors on the front.
    epsilon
        The chance of a random action.
    max_set
        A state's front is thinned to at most this many vectors.
    """

    name: ClassVar[str] = "pql"
    seeks: ClassVar = "pareto"

    selection: Literal["tracking", "cardinality"] = "tracking"
    epsilon: Probability = 0.1
    max_set: int = Field(64, ge=1, le=4096)

    def check(self, instance: Instance) -> None:
        super().check(instance)
        self.require(not instance.simulator.hidden_state, "full observation", instance)
        known_chance = instance.simulator.finite and not instance.simulator.deterministic
        self.require(not known_chance, "deterministic moves", instance)

    def run(self, task: Task) -> Iterator[Progress]:
        n_actions, d, limit = (
            task.simulator.n_actions,
            task.simulator.n_objectives,
            episode_limit(task),
        )
        index = observation_index(task, 8 * (n_actions + 1) * (d + 4))
        shape, room = (len(index.rows), n_actions), 2**16 + n_actions * self.max_set
        tables = _Tables(
            observations=index,
            visits=np.zeros(shape, dtype=np.int64),
            rewards=np.zeros((*shape, d)),
            successors=np.zeros(shape, dtype=np.int64),
            spans=np.zeros((shape[0], n_actions + 1, 2), dtype=np.int64),
            vectors=np.zeros((room, d)),
            actions=np.zeros(room, dtype=np.int64),
            slacks=np.zeros(shape[0]),
            target=np.zeros(d),
            tracking=self.selection == "tracking",
            max_set=self.max_set,
            gamma=float(task.instance.gamma),
            counters=np.array([END, 1, 0]),
        )
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint, chunk=5000):
                stop = _learn(task.world, tables, self.epsilon, limit, task.rng)
                if stop == _NO_ROWS:
                    raise self.full_table(index)
                if stop == _NO_VECTORS:
                    tables = _compacted(tables)
            yield _tracked(tables, min(limit, task.budget))


def _compacted(tables: _Tables) -> _Tables:
    """The tables without the fronts that nothing refers to, and with room for as many again."""
    spans, marks = (
        tables.spans[: tables.observations.size[0]],
        np.zeros(len(tables.actions) + 1, int),
    )
    np.add.at(marks, spans[..., 0], 1)
    np.add.at(marks, spans[..., 1], -1)
    live = marks.cumsum()[:-1] > 0
    live[0] = True
    spans[:] = np.r_[0, live.cumsum()][spans]
    tables.counters[_USED], room = live.sum(), max(len(live), 3 * live.sum())
    if room * tables.vectors[0].nbytes > TABLE_BYTES:
        raise TooLargeError(f"pql's sets outgrew {TABLE_BYTES >> 20} MiB: lower max_set")
    vectors, actions = (padded(each[live], room) for each in (tables.vectors, tables.actions))
    return tables._replace(vectors=vectors, actions=actions)


def _tracked(tables: _Tables, limit: int) -> Progress:
    """A plan for each vector at the start, which follows the nearest vector in each state."""
    first, end = tables.spans[0, -1]
    claims, actions = tables.vectors[first : max(end, 1)].copy(), np.zeros(limit, dtype=np.int64)
    return Progress(
        [Plan(actions[: _track(tables, each.copy(), actions)]) for each in claims], claims
    )


@kernel
def _track(tables: _Tables, target: Floats, actions: Ints) -> int:
    state = 0
    for step in range(len(actions)):
        action = actions[step] = _pursue(tables, state, _nearest(tables, state, target), target)
        if not tables.visits[state, action] or tables.successors[state, action] == END:
            return step + 1
        state = tables.successors[state, action]
    return len(actions)


@kernel
def _nearest(tables: _Tables, state: int, target: Floats) -> int:
    nearest, least = 0, np.inf
    for row in range(tables.spans[state, -1, 0], tables.spans[state, -1, 1]):
        distance = 0.0
        for j in range(len(target)):
            distance += abs(tables.vectors[row, j] - target[j])
        if distance < least:
            nearest, least = row, distance
    return nearest


@kernel
def _pursue(tables: _Tables, state: int, row: int, target: Floats) -> int:
    """A vector's action; `target` becomes what is left of the vector after it."""
    action = tables.actions[row]
    for j in range(len(target)):
        target[j] = (tables.vectors[row, j] - tables.rewards[state, action, j]) / tables.gamma
    return int(action)


@rules_kernel
def _learn(world: World, tables: _Tables, epsilon: float, limit: int, rng: Stream) -> int:
    counters, n_actions = tables.counters, tables.visits.shape[1]
    while has_steps(world):
        if counters[_USED] + n_actions * tables.max_set >= len(tables.actions):
            return _NO_VECTORS
        if counters[_STATE] == END:
            begin(world)
            counters[_STATE] = add_row(tables.observations, world.observation)
            if counters[_STATE] == ABSENT:
                return _NO_ROWS
        state = counters[_STATE]
        if uniform(rng) < epsilon:
            action, pursuing = below(rng, n_actions), False
        elif tables.tracking:
            first, end = tables.spans[state, -1, 0], tables.spans[state, -1, 1]
            if counters[_PURSUING] and world.counters[CLOCK]:
                row = _nearest(tables, state, tables.target)
            else:
                row = first + below(rng, end - first)
            action = _pursue(tables, state, row, tables.target) if end else below(rng, n_actions)
            pursuing = True
        else:
            action, pursuing = _greedy(tables, state, rng), False
        counters[_PURSUING] = pursuing
        status = act(world, action)
        after = END if status == TERMINATED else add_row(tables.observations, world.observation)
        if after == ABSENT and status != TERMINATED:
            return _NO_ROWS
        _update(tables, state, action, world.reward, after)
        counters[_STATE] = after if status == RUNNING and world.counters[CLOCK] < limit else END
    return _PAUSED


@kernel
def _greedy(tables: _Tables, state: int, rng: Stream) -> int:
    """The action with the most vectors on the state's front, with ties broken at random."""
    n_actions, chosen, most = tables.visits.shape[1], 0, -1
    first = below(rng, n_actions)
    for turn in range(n_actions):
        action, count = (first + turn) % n_actions, 0
        for row in range(tables.spans[state, -1, 0], tables.spans[state, -1, 1]):
            count += tables.actions[row] == action
        if count > most:
            chosen, most = action, count
    return chosen


@kernel
def _update(tables: _Tables, state: int, action: int, reward: Floats, after: int) -> None:
    tables.visits[state, action] += 1
    span, mean, changed = tables.spans[state, action], tables.rewards[state, action], False
    for j in range(len(reward)):
        changed |= reward[j] != mean[j]
        mean[j] += (reward[j] - mean[j]) / tables.visits[state, action]
    first, end = (
        (0, 0) if after == END else (tables.spans[after, -1, 0], tables.spans[after, -1, 1])
    )
    tables.successors[state, action] = after
    if changed or span[0] != first or span[1] != end:
        span[0], span[1] = first, end
        _renew_front(tables, state)


@kernel
def _unite(tables: _Tables, state: int, slack: float) -> int:
    """Write the front of the actions' sets past those in use; gives its end, or -1 if too large."""
    vectors, spans = tables.vectors, tables.spans[state]
    first = end = tables.counters[_USED]
    for action in range(len(spans) - 1):
        for source in range(spans[action, 0], max(spans[action, 1], 1)):
            for j in range(vectors.shape[1]):
                vectors[end, j] = (
                    tables.rewards[state, action, j] + tables.gamma * vectors[source, j]
                )
            tables.actions[end], rival = action, first
            while rival < end and not covers(vectors[rival], vectors[end], slack):
                rival += 1
            if rival == end:
                kept = first
                for row in range(first, end + 1):
                    if row == end or not covers(vectors[end], vectors[row], 0.0):
                        _move(tables, row, kept)
                        kept += 1
                end = kept
    return int(end) if end - first <= tables.max_set else -1


@kernel
def _renew_front(tables: _Tables, state: int) -> None:
    vectors, actions, spans = tables.vectors, tables.actions, tables.spans[state]
    first = tables.counters[_USED]
    slack = 0.8 * tables.slacks[state] * (2 * (spans[-1, 1] - spans[-1, 0]) > tables.max_set)
    end = _unite(tables, state, slack)
    while end < 0:
        slack = max(2 * slack, 1e-12, 1e-3 * abs(vectors[first, 0]))
        end = _unite(tables, state, slack)
    tables.slacks[state] = slack
    same = end - first == spans[-1, 1] - spans[-1, 0]
    for member in range(end - first if same else 0):
        same &= actions[first + member] == actions[spans[-1, 0] + member]
        for j in range(vectors.shape[1]):
            same &= vectors[first + member, j] == vectors[spans[-1, 0] + member, j]
    if not same:
        spans[-1, 0], spans[-1, 1], tables.counters[_USED] = first, end, end


@kernel(inline=True)
def _move(tables: _Tables, source: int, target: int) -> None:
    tables.actions[target] = tables.actions[source]
    for j in range(tables.vectors.shape[1]):
        tables.vectors[target, j] = tables.vectors[source, j]
