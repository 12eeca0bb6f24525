"""A solver's environments: they count every step toward a task's budget, and play its instances."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from gymnasium.vector import AutoresetMode

from morl.core.arrays import Array, Flags, Floats, Ints, Stream
from morl.core.compile.kernel import kernel
from morl.core.random import below, bits
from morl.core.seeds import derive_seed, new_stream
from morl.core.solver import Task
from morl.core.world import (
    CLOCK,
    EPISODES,
    FINISHED,
    FINISHED_SQUARES,
    ONLINE,
    RUNNING,
    STATUS,
    STEPS,
    World,
    restore,
    running,
    step_number,
)
from morl.envs.foreign import GymnasiumInstance
from morl.envs.foreign_env import ForeignEnvironment
from morl.envs.sequence import check_same_spaces, joint_reward_space
from morl.envs.single import Environment, spec_of
from morl.envs.vector import VectorEnvironment


class BudgetSpent(BaseException):
    """Ends a solver that would step past its budget; its `except Exception` must not catch this."""


def task_environment(
    task: Task, at_checkpoint: Callable[[], None] = lambda: None
) -> "TaskEnvironment":
    """The environment that a solver learns in. Its `batched(n)` gives n that step together.

    Each episode plays one of `task.training`, drawn uniformly, or else `task.instance`. A step
    that the budget does not cover is not taken, and raises `BudgetSpent`.

    Parameters
    ----------
    at_checkpoint
        Called just before a step that passes any of `task.checkpoints` but the last, which is the
        moment to `task.report` an answer.
    """
    foreign = isinstance(task.instance, GymnasiumInstance)
    return (_ForeignEnvironment if foreign else TaskEnvironment)(_Budget(task, at_checkpoint))


class _Budget:
    """All the environments of a task share one, and so do their copies."""

    def __init__(self, task: Task, at_checkpoint: Callable[[], None]) -> None:
        self.task, self._at_checkpoint, self._ahead = task, at_checkpoint, task.checkpoints

    def allow(self, count: int) -> None:
        if (after := self.task.steps + count) > self.task.budget:
            raise BudgetSpent
        if after > self._ahead[0]:
            self._ahead = tuple(steps for steps in self._ahead if steps >= after)
            self._at_checkpoint()

    def stream(self, seed: int) -> Stream:
        # Mixed with the run's seed, so that a constant in the solver does not make runs alike.
        return new_stream(derive_seed(self.task.seed, "reset", seed))

    def fresh_seed(self) -> int:
        return int(bits(self.task.forward_model.rng))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class TaskEnvironment(Environment):
    """The environment of `make_env`, playing in a task's world."""

    def __init__(self, budget: _Budget) -> None:
        task = self._task = budget.task
        super().__init__(task.instance)
        self._budget, self._seeded, self._is_copy = budget, True, False
        self._bound: dict[int, tuple[World, Callable[[Any], Any]]] = {}
        self._play_in(task.world)
        self.spec = spec_of(task.instance.domain, task.instance, None)
        if task.training:
            for other in task.training:
                check_same_spaces(task.instance, other)
            self.reward_space = joint_reward_space(task.training)
            if len({each.horizon for each in task.training}) > 1:
                self._spec = dataclasses.replace(self.spec, max_episode_steps=None)
        self._np_random = np.random.default_rng(derive_seed(task.seed, "environment"))
        self.action_space.seed(derive_seed(task.seed, "actions"))
        self.observation_space.seed(derive_seed(task.seed, "observations"))

    def batched(
        self, count: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP
    ) -> "TaskVectorEnvironment":
        """`count` more environments with the same budget and instances, which step together."""
        return TaskVectorEnvironment(self._budget, count, autoreset_mode)

    def _stream(self, seed: int) -> Stream:
        return self._budget.stream(seed)

    def _draw_instance(self) -> None:
        if len(training := self._task.training) < 2:
            return
        # Binding the compiled step to a world takes as long as hundreds of steps, so it is kept.
        before = self._world
        self._bound[id(self.instance)] = before, self._advance
        self._load(training[below(before.rng, len(training))], before.rng)
        fresh = self._world._replace(counters=before.counters, totals=before.totals)
        world, advance = self._bound.get(id(self.instance), (fresh, self._first_step))
        self._play_in(world)
        self._advance, world.state[:] = advance, 0

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self._budget.allow(1)
        outcome = super().step(action)
        if self._is_copy:
            self._task.forward_model.counters[STEPS] += 1
        return outcome

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy draws on the same budget, but on a random stream of its own."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.action_space, twin._is_copy, twin._bound = copy.deepcopy(self.action_space), True, {}
        twin._load(self.instance, new_stream(self._budget.fresh_seed()))
        if self._simulator.copyable and running(self._world):
            restore(twin._world, self.state, step_number(self._world))
        return twin


class _ForeignEnvironment(TaskEnvironment, ForeignEnvironment):
    def __init__(self, budget: _Budget) -> None:
        super().__init__(budget)
        self.spec = self._playing.env.spec or self.spec


class TaskVectorEnvironment(VectorEnvironment):
    """The environments of `make_vector_env`, whose steps and rewards count in a task's world.

    Attributes
    ----------
    next_cost
        The steps that the next call of `step` takes from the budget. A reset is free.
    """

    def __init__(self, budget: _Budget, count: int, autoreset_mode: AutoresetMode | str) -> None:
        task = budget.task
        if len(task.training) > 1:
            super().__init__(task.training, drawing=count, autoreset_mode=autoreset_mode)
        else:
            super().__init__([task.instance] * count, autoreset_mode=autoreset_mode)
        self._budget, self._is_copy, self.next_cost = budget, False, 0
        self._gammas = np.array([each.gamma for each in self._rows], dtype=float)
        self._returns = np.zeros((count, self.reward_dim + 1))
        seed = budget.fresh_seed()
        self._np_random = np.random.default_rng(derive_seed(seed, "environment"))
        for name in "action", "single_action", "observation", "single_observation":
            getattr(self, f"{name}_space").seed(derive_seed(seed, name))

    def _stream(self, seed: int) -> Stream:
        return self._budget.stream(seed)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._budget.allow(self.next_cost)
        return super().step(actions)

    def _begin(self, slots: Ints, observations: Array) -> None:
        super()._begin(slots, observations)
        self.next_cost = int(np.count_nonzero(self._batch.counters[:, STATUS] == RUNNING))

    def _step(self, actions: Array) -> tuple[Array, Array, Flags, Flags]:
        outcome, batch, task = super()._step(actions), self._batch, self._budget.task
        world = task.forward_model if self._is_copy else task.world
        episodes = batch.counters, batch.playing, self._gammas, self._returns
        rewards = outcome[1].reshape(self.num_envs, -1)
        self.next_cost = _add_up(*episodes, rewards, world.counters, world.totals)
        return outcome

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy draws on the same budget, but on random streams of its own."""
        self.__dict__.update(state)
        self._is_copy = True
        self._batch.rngs[:] = [new_stream(self._budget.fresh_seed()) for _ in self._batch.rngs]


@kernel
def _add_up(
    clocks: Ints,
    playing: Ints,
    gammas: Floats,
    returns: Floats,
    rewards: Floats,
    counters: Ints,
    totals: Floats,
) -> int:
    """Enter a batch of steps in a world's counters and totals, and count the episodes that go on.

    A row of `returns` is an episode's discounted return so far, then the weight of its next reward.
    """
    d, going_on = rewards.shape[1], 0
    for slot in range(len(clocks)):
        ended = clocks[slot, STATUS] != RUNNING
        going_on += not ended
        if clocks[slot, CLOCK] == 0:
            continue
        if clocks[slot, CLOCK] == 1:
            for objective in range(d):
                returns[slot, objective] = 0.0
            returns[slot, d] = 1.0
        counters[STEPS] += 1
        counters[EPISODES] += ended
        for objective in range(d):
            totals[ONLINE, objective] += rewards[slot, objective]
            returns[slot, objective] += returns[slot, d] * rewards[slot, objective]
            if ended:
                totals[FINISHED, objective] += returns[slot, objective]
                totals[FINISHED_SQUARES, objective] += returns[slot, objective] ** 2
        returns[slot, d] *= gammas[playing[slot]]
    return going_on
