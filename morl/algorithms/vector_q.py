"""Q-learning of a vector per weight, state and action (Van Moffaert, Drugan and Nowé, 2013).

Each episode follows one weight, and every step teaches all of them, off-policy.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from morl.algorithms.interaction import TabularSolver, episode_limit, observation_index
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.finite_policies import TablePolicy
from morl.core.instance import Probability
from morl.core.random import below, uniform
from morl.core.row_index import ABSENT, RowIndex, add_row
from morl.core.solver import Progress, Task
from morl.core.world import CLOCK, RUNNING, TERMINATED, World, act, begin, has_steps

_BETWEEN_EPISODES = -1
_AUGMENTATION = 0.05  # the share of the weighted sum in a Chebyshev score, which breaks its ties
_LEAST_WEIGHT = 1e-3  # with no weight on time, walking in circles would tie for best


class _Tables(NamedTuple):
    observations: RowIndex
    q: Floats  # (S, A, d, k): weights come last, so that loops over them run in parallel
    visits: Ints  # (S, A)
    weights: Floats  # (d, k)
    utopia: Floats  # (d,), or empty for the weighted sum
    margin: float
    scores: Floats  # (2, k): of one action, and the best
    best: Ints  # (k,): the greedy actions at the state last ranked
    counters: Ints  # the present state, and the weight being followed


class VectorQ(TabularSolver):
    """The settings that both rankings share.

    Attributes
    ----------
    n_weights
        The most weights, on the finest even lattice that has no more.
    epsilon
        The chance of a random action. Actions that were never tried get a further chance.
    learning_rate
        By default 1 without chance, and else n^−0.6 at the nth update of an action.
    """

    n_weights: int = Field(21, ge=1, le=10_000)
    epsilon: Probability = 0.1
    learning_rate: Annotated[float, Field(gt=0, le=1)] | None = None

    @abstractmethod
    def utopian_margin(self) -> float | None:
        """None ranks by the weighted sum, and a number by distance to a utopian point."""

    def run(self, task: Task) -> Iterator[Progress]:
        simulator, margin = task.simulator, self.utopian_margin()
        weights, n_actions = _lattice(simulator.n_objectives, self.n_weights), simulator.n_actions
        index = observation_index(task, 8 * n_actions * (weights.size + 1))
        tables = _Tables(
            observations=index,
            q=np.zeros((len(index.rows), n_actions, *weights.shape)),
            visits=np.zeros((len(index.rows), n_actions), dtype=np.int64),
            weights=weights,
            utopia=np.full(0 if margin is None else len(weights), margin or 0.0),
            margin=margin or 0.0,
            scores=np.zeros((2, weights.shape[1])),
            best=np.zeros(weights.shape[1], dtype=np.int64),
            counters=np.array([_BETWEEN_EPISODES, 0]),
        )
        rate = self.learning_rate or float(simulator.deterministic and not simulator.noisy_rewards)
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint):
                if not _learn(
                    task.world, tables, self.epsilon, rate, episode_limit(task), task.rng
                ):
                    raise self.full_table(index)
            yield _greedy_policies(tables)


def _lattice(d: int, most: int) -> Floats:
    from pymoo.util.reference_direction import das_dennis

    parts = 0
    while d > 1 and math.comb(parts + d, d - 1) <= most:
        parts += 1
    weights = das_dennis(parts, d) + _LEAST_WEIGHT
    return np.ascontiguousarray((weights / weights.sum(axis=1, keepdims=True)).T)


def _greedy_policies(tables: _Tables) -> Progress:
    """The distinct greedy policies. Each claims its Q-value at the first observation."""
    n = int(tables.observations.size[0])
    actions, seen = np.zeros((len(tables.best), n), np.int32), tables.observations.rows[:n].copy()
    _rank_all(tables, actions)
    distinct = list({row.tobytes(): number for number, row in enumerate(actions)}.values())
    claims = np.array([tables.q[0, actions[number, 0], :, number] for number in distinct])
    return Progress([TablePolicy(seen, actions[number]) for number in distinct], claims)


@kernel(inline=True)
def _rank(tables: _Tables, state: int, tried_only: bool) -> None:
    """Find each weight's greedy action."""
    weights, score, top, best = tables.weights, tables.scores[0], tables.scores[1], tables.best
    for k in range(len(best)):
        top[k], best[k] = -np.inf, 0
    for action in range(tables.q.shape[1]):
        if tried_only and not tables.visits[state, action]:
            continue
        q = tables.q[state, action]
        for k in range(len(best)):
            score[k] = weights[0, k] * q[0, k]
        for j in range(1, len(weights)):
            for k in range(len(best)):
                score[k] += weights[j, k] * q[j, k]
        if len(tables.utopia):
            for k in range(len(best)):
                least = 0.0
                for j in range(len(weights)):
                    least = min(least, weights[j, k] * (q[j, k] - tables.utopia[j]))
                score[k] = least + _AUGMENTATION * score[k]
        for k in range(len(best)):
            best[k] = action if score[k] > top[k] else best[k]
            top[k] = max(top[k], score[k])


@kernel
def _rank_all(tables: _Tables, actions: Ints) -> None:
    for state in range(actions.shape[1]):
        _rank(tables, state, True)
        for k in range(len(actions)):
            actions[k, state] = tables.best[k]


@rules_kernel
def _learn(
    world: World, tables: _Tables, epsilon: float, rate: float, limit: int, rng: Stream
) -> bool:
    """False if the tables are full. A rate of 0 asks for the falling one."""
    counters, n_actions, ranked = tables.counters, tables.q.shape[1], ABSENT
    while has_steps(world):
        if counters[0] == _BETWEEN_EPISODES:
            begin(world)
            counters[0] = add_row(tables.observations, world.observation)
            counters[1] = below(rng, len(tables.best))
            if counters[0] == ABSENT:
                return False
        state = counters[0]
        if ranked != state:
            _rank(tables, state, False)
        action = below(rng, n_actions)
        if tables.visits[state, action] and uniform(rng) >= epsilon:
            action = tables.best[counters[1]]
        status, after = act(world, action), state
        if status != TERMINATED:
            after = add_row(tables.observations, world.observation)
            if after == ABSENT:
                return False
            _rank(tables, after, False)
        gamma = 0.0 if status == TERMINATED else world.gamma
        _update(tables, state, action, world.reward, gamma, after, rate)
        going_on = status == RUNNING and world.counters[CLOCK] < limit
        counters[0] = after if going_on else _BETWEEN_EPISODES
        ranked = after if going_on and after != state else ABSENT
    return True


@kernel(inline=True)
def _update(
    tables: _Tables, state: int, action: int, reward: Floats, gamma: float, after: int, rate: float
) -> None:
    tables.visits[state, action] += 1
    rate = rate or tables.visits[state, action] ** -0.6
    q, onward = tables.q[state, action], tables.q[after]
    for j in range(len(reward)):
        for k in range(len(tables.best)):
            q[j, k] += rate * (reward[j] + gamma * onward[tables.best[k], j, k] - q[j, k])
        if len(tables.utopia):
            for k in range(len(tables.best)):
                tables.utopia[j] = max(tables.utopia[j], q[j, k] + tables.margin)
