"""Q-learning of a vector per weight, state and action (Van Moffaert, Drugan and Nowé, 2013).

Each episode follows one weight, and every step teaches all of them, off-policy.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from morl.algorithms.interaction import (
    TabularSolver,
    Trail,
    can_try_everything,
    episode_limit,
    has_chance,
    lasting_cost,
    new_trail,
    note_step,
    observation_index,
    weight_lattice,
)
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.finite_policies import TablePolicy
from morl.core.instance import Probability
from morl.core.random import below, uniform
from morl.core.row_index import ABSENT, RowIndex, add_row
from morl.core.solver import Progress, Task
from morl.core.tabular import END
from morl.core.world import CLOCK, RUNNING, TERMINATED, World, act, begin, has_steps

_BETWEEN_EPISODES = -1
_AUGMENTATION = 0.05  # the share of the weighted sum in a Chebyshev score, which breaks its ties


class Tables(NamedTuple):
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
        By default 1 without chance or hidden state, and else n^−0.6 at the nth update of an action.
    optimistic
        True starts every value at 0, and learns after each step. False counts only on actions that
        were tried, and learns after each episode, from its last step to its first. By default it
        is true, unless the problem has over 10,000 states and the run fewer than ten steps for
        each.
    """

    version: ClassVar[int] = 2

    n_weights: int = Field(21, ge=1, le=10_000)
    epsilon: Probability = 0.1
    learning_rate: Annotated[float, Field(gt=0, le=1)] | None = None
    optimistic: bool | None = None

    @abstractmethod
    def utopian_margin(self) -> float | None:
        """None ranks by the weighted sum, and a number by distance to a utopian point."""

    def run(self, task: Task) -> Iterator[Progress]:
        tables, learn = self.start(
            task, weight_lattice(task.simulator.n_objectives, self.n_weights)
        )
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint):
                learn(False, has_chance(task.simulator))
            yield _greedy_policies(tables)

    def start(self, task: Task, weights: Floats) -> tuple[Tables, Callable[[bool, bool], None]]:
        """Tables for `(d, k)` weights, and a function that learns while the world has steps.

        It is told whether others have played in the world since it last did, and whether outcomes
        are random.
        """
        simulator, margin = task.simulator, self.utopian_margin()
        n_actions, trail = simulator.n_actions, new_trail(task)
        index = observation_index(task, 8 * n_actions * (weights.size + 1))
        tables = Tables(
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
        loop: Callable[..., bool] = _learn
        if not (can_try_everything(task) if self.optimistic is None else self.optimistic):
            loop = partial(_learn_backward, trail=trail)

        def learn(interrupted: bool, random: bool) -> None:
            # Where observations hide the state, the same action seems to have random outcomes.
            rate = self.learning_rate or float(not random and not simulator.hidden_state)
            if interrupted:
                tables.counters[0], trail.size[0] = _BETWEEN_EPISODES, 0
            if not loop(task.world, tables, self.epsilon, rate, episode_limit(task), task.rng):
                raise self.full_table(index)

        return tables, learn


def greedy_actions(tables: Tables) -> Ints:
    """`(k, S)`, of the actions that were tried."""
    actions = np.zeros((len(tables.best), tables.observations.size[0]), np.int32)
    _rank_all(tables, actions)
    return actions


def _greedy_policies(tables: Tables) -> Progress:
    """The distinct greedy policies. Each claims its Q-value at the first observation."""
    actions = greedy_actions(tables)
    seen = tables.observations.rows[: actions.shape[1]].copy()
    distinct = list({row.tobytes(): number for number, row in enumerate(actions)}.values())
    claims = np.array([tables.q[0, actions[number, 0], :, number] for number in distinct])
    return Progress([TablePolicy(seen, actions[number]) for number in distinct], claims)


@kernel(inline=True)
def _rank(tables: Tables, state: int, tried_only: bool) -> None:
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
def _rank_all(tables: Tables, actions: Ints) -> None:
    for state in range(actions.shape[1]):
        _rank(tables, state, True)
        for k in range(len(actions)):
            actions[k, state] = tables.best[k]


@rules_kernel
def _learn(
    world: World, tables: Tables, epsilon: float, rate: float, limit: int, rng: Stream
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


@rules_kernel
def _learn_backward(
    world: World,
    tables: Tables,
    epsilon: float,
    rate: float,
    limit: int,
    rng: Stream,
    trail: Trail,
) -> bool:
    """As `_learn`, without optimism."""
    counters, n_actions = tables.counters, tables.q.shape[1]
    while has_steps(world):
        if counters[0] == _BETWEEN_EPISODES:
            begin(world)
            counters[0] = add_row(tables.observations, world.observation)
            counters[1] = below(rng, len(tables.best))
            if counters[0] == ABSENT:
                return False
        state, action = counters[0], below(rng, n_actions)
        if tables.visits[state].sum() and uniform(rng) >= epsilon:
            _rank(tables, state, True)
            action = tables.best[counters[1]]
        status = act(world, action)
        after = END if status == TERMINATED else add_row(tables.observations, world.observation)
        if after == ABSENT and status != TERMINATED:
            return False
        full = note_step(trail, state, action, world.reward, after)
        going_on = status == RUNNING and world.counters[CLOCK] < limit
        counters[0] = after if going_on else _BETWEEN_EPISODES
        if full or not going_on:
            _replay(tables, trail, world.gamma, rate)
    return True


@kernel
def _replay(tables: Tables, trail: Trail, gamma: float, rate: float) -> None:
    """Learn from the trail and empty it."""
    n = trail.size[0]
    if trail.states[n] != END and not tables.visits[trail.states[n]].sum():
        for j in range(len(tables.weights)):
            tables.q[trail.states[n], 0, j, :] = lasting_cost(trail, j)
    trail.size[0] = 0
    for step in range(n - 1, -1, -1):
        state, ended = trail.states[step], trail.states[step + 1] == END
        after, discount = state if ended else trail.states[step + 1], 0.0 if ended else gamma
        _rank(tables, after, True)
        _update(tables, state, trail.actions[step], trail.rewards[step], discount, after, rate)


@kernel(inline=True)
def _update(
    tables: Tables, state: int, action: int, reward: Floats, gamma: float, after: int, rate: float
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
