"""What a user's function gets: the environment of `make_env`, playing in a task's world."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from morl.core.arrays import Floats, Stream
from morl.core.random import bits
from morl.core.seeds import derive_seed, new_stream
from morl.core.solver import Task
from morl.core.world import STEPS, restore, running, step_number
from morl.envs.foreign import GymnasiumInstance, Playing
from morl.envs.making import make_env
from morl.envs.single import Environment
from morl.errors import UnsupportedError


def solver_environment(task: Task, before_step: Callable[[], None] = lambda: None) -> Environment:
    """It calls `before_step`, which may raise, and counts each step toward the task's budget."""
    foreign = isinstance(task.instance, GymnasiumInstance)
    return (_ForeignEnvironment if foreign else _SolverEnvironment)(task, before_step)


class _SolverEnvironment(Environment):
    def __init__(self, task: Task, before_step: Callable[[], None]) -> None:
        super().__init__(task.instance)
        self._task, self._before_step, self._seeded = task, before_step, True
        self._play_in(task.world)
        self.spec = make_env(task.instance).spec
        self._np_random = np.random.default_rng(derive_seed(task.seed, "environment"))
        self.action_space.seed(derive_seed(task.seed, "actions"))
        self.observation_space.seed(derive_seed(task.seed, "observations"))

    def _stream(self, seed: int) -> Stream:
        # Mixed with the run's seed, so that a constant in the solver does not make runs alike.
        return new_stream(derive_seed(self._task.seed, "reset", seed))

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self._before_step()
        outcome = super().step(action)
        if self._world is not self._task.world:
            self._task.forward_model.counters[STEPS] += 1
        return outcome

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy draws on the same budget, but on a random stream of its own."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.action_space = copy.deepcopy(self.action_space)
        twin._load(self.instance, new_stream(int(bits(self._task.forward_model.rng))))
        if self._simulator.copyable and running(self._world):
            restore(twin._world, self.state, step_number(self._world))
        return twin


class _ForeignEnvironment(_SolverEnvironment):
    """Shows the `spec`, the ends of episodes and the attributes of someone else's environment."""

    def __init__(self, task: Task, before_step: Callable[[], None]) -> None:
        super().__init__(task, before_step)
        self.spec = self._playing.env.spec or self.spec

    @property
    def _playing(self) -> Playing:
        playing: Playing = self._simulator.params.playing(self._world.state)
        return playing

    @property
    def state(self) -> Any:
        return self.__getattr__("state")

    @state.setter
    def state(self, state: Any) -> None:
        self._playing.env.set_wrapper_attr("state", state)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, _, at_horizon, info = super().step(action)
        terminated, truncated = self._playing.ends
        return observation, reward, terminated, truncated or at_horizon, info

    def pareto_front(self, gamma: float | None = None) -> list[Floats]:
        instance: Any = self.instance if gamma is None else self.instance.replace(gamma=gamma)
        if (front := instance.declared_front()) is None:
            raise UnsupportedError(f"{instance.env_id} declares no Pareto front")
        return list(front)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._playing.env.unwrapped, name)
