"""The Gymnasium environment that a user's function gets: it plays in a task's world."""

import copy
from collections.abc import Callable
from typing import Any, Self

import gymnasium

from morl.core.random import bits
from morl.core.seeds import derive_seed, new_stream, whole_number
from morl.core.solver import Task
from morl.core.world import (
    CLOCK,
    STEPS,
    TERMINATED,
    TRUNCATED,
    act,
    begin,
    new_world,
    restore,
    running,
)
from morl.envs.making import make_env
from morl.envs.single import Environment, ResetNeededError


class TaskEnvironment(Environment):
    """Calls `before_step`, which may raise, and then counts the step toward the task's budget."""

    def __init__(self, task: Task, before_step: Callable[[], None]) -> None:
        super().__init__(task.instance)
        self.spec = make_env(task.instance).spec
        self.action_space.seed(derive_seed(task.seed, "actions"))
        self.observation_space.seed(derive_seed(task.seed, "observations"))
        self._task, self._before_step, self._world = task, before_step, task.world
        self.state, self._rng = task.world.state, task.world.rng

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            gymnasium.Env.reset(self, seed=whole_number("seed", seed))
            # Mixed with the run's seed, so that a constant in the solver does not make runs alike.
            self._world.rng[:] = new_stream(derive_seed(self._task.seed, "reset", seed))
        begin(self._world)
        return self._simulator.public_observation(self._world.observation), self._info()

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        world, simulator = self._world, self._simulator
        if not running(world):
            raise ResetNeededError("step was called with no episode under way: call reset first")
        action = simulator.checked_action(action)
        self._before_step()
        status = act(world, action)
        if world is not self._task.world:
            self._task.forward_model.counters[STEPS] += 1
        return (
            simulator.public_observation(world.observation),
            world.reward.item() if self._scalar else world.reward.copy(),
            status == TERMINATED,
            status == TRUNCATED,
            self._info(),
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy draws on the same budget, but on a random stream of its own."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.action_space = copy.deepcopy(self.action_space)
        old, instance = self._world, self.instance
        twin._rng = new_stream(int(bits(self._task.forward_model.rng)))
        new = twin._world = new_world(self._simulator, instance.horizon, instance.gamma, twin._rng)
        twin.state = new.state
        if self._simulator.copyable and running(old):
            restore(new, old.state, int(old.counters[CLOCK]))
        return twin
