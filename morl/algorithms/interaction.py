"""What solvers that learn from episodes share."""

import math
from collections.abc import Generator

import numpy as np

from morl.core.arrays import Floats
from morl.core.finite_policies import Plan
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.core.row_index import RowIndex, new_row_index
from morl.core.simulator import Simulator
from morl.core.solver import Progress, Solver, Task
from morl.core.world import CLOCK, EPISODE, RUNNING, STATUS, STEP_LIMIT, STEPS, begin
from morl.errors import TooLargeError

TABLE_BYTES = 2**29
_NEGLIGIBLE_DISCOUNT = 1e-7

NOTHING_YET = Progress([Plan(np.array([0]))])
"""The answer before anything is learnt: always the first action, with no claim."""


class TabularSolver(Solver):
    """A solver that keeps a table over observations, and so takes them for states."""

    def check(self, instance: Instance) -> None:
        self.require(instance.simulator.discrete_actions, "discrete actions", instance)
        self.require(
            instance.simulator.discrete_observations, "whole-number observations", instance
        )

    def full_table(self, index: RowIndex) -> TooLargeError:
        return TooLargeError(
            f"{self.name} has seen {len(index.rows):,} distinct observations, which is all that "
            f"fit in {TABLE_BYTES >> 20} MiB: use fewer steps, a smaller instance, or nsga2"
        )


def episode_limit(task: Task) -> int:
    """The step at which a learner ends an episode: the horizon, or once nothing more can count."""
    gamma, limit = task.instance.gamma, task.world.horizon
    if gamma < 1:
        limit = min(limit, math.ceil(math.log(_NEGLIGIBLE_DISCOUNT) / math.log(gamma)))
    return limit


def observation_index(task: Task, bytes_per_row: int) -> RowIndex:
    """An index with room for all that the run can see, if that fits beside a table's rows."""
    simulator, seen = task.simulator, task.world.observation
    # Each step can show two observations: an episode's first, and the one that follows.
    capacity = min(2 * task.budget + 1, TABLE_BYTES // (bytes_per_row + seen.nbytes + 16))
    if simulator.state_count is not None and not simulator.noisy_observations:
        capacity = min(capacity, simulator.state_count + 1)
    return new_row_index(capacity, len(seen), seen.dtype)


def has_chance(simulator: Simulator) -> bool:
    """Whether one episode's return may differ from its policy's value."""
    return not simulator.deterministic or simulator.noisy_rewards


def sampled_return(
    task: Task, policy: Policy, episodes: int, limit: int
) -> Generator[None, None, Floats]:
    """The mean return of real episodes, pausing whenever the world has no steps left.

    An episode is cut off after `limit` steps, and its last reward is taken to go on.
    """
    world, counters, total = task.world, task.world.counters, np.zeros(len(task.world.reward))
    for _ in range(episodes):
        begin(world)
        play = policy.compiled(world)
        assert play
        while counters[STATUS] == RUNNING and counters[CLOCK] < limit:
            if counters[STEPS] >= (pause := counters[STEP_LIMIT]):
                yield
                continue
            counters[STEP_LIMIT] = min(pause, counters[STEPS] + limit - counters[CLOCK])
            play()
            counters[STEP_LIMIT] = pause
        total += world.totals[EPISODE]
        if counters[STATUS] == RUNNING:
            elapsed = limit if world.gamma == 1 else (1 - world.discount[0]) / (1 - world.gamma)
            total += (task.instance.discounted_length - elapsed) * world.reward
    return total / episodes
