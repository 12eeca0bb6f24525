"""Stored policies that act on the return so far, which they sum from the rewards that they hear."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from morl.core.arrays import Array, Floats, Ints
from morl.core.fields import flattened
from morl.core.policy import Act, Policy
from morl.core.world import World
from morl.errors import InputError


class ReturnReader(Policy):
    """It is played as a `RewardController` is, by `act(observation, reward)`.

    Its only memory is the step and the return, so the evaluator can ask about many cases at once.
    """

    deterministic: ClassVar[bool] = True

    gamma: float
    actions: Array

    @abstractmethod
    def _fits(self, observation_size: int, n_objectives: int) -> bool: ...

    @abstractmethod
    def _look_up(self, seen: Floats, accrued: Floats, actions: Ints) -> None:
        """Overwrite each row's step, in `actions`, with its action."""

    @abstractmethod
    def _loop(self, world: World) -> Callable[[], bool]: ...

    def choose(self, observations: Array, accrued: Floats, step: Ints) -> Ints:
        """An action for each row, as the function of a `ReturnAware` gives."""
        seen = np.array(observations, dtype=float).reshape(len(observations), -1)
        accrued = np.array(accrued, dtype=float).reshape(len(seen), -1)
        if not self._fits(seen.shape[1], accrued.shape[1]):
            raise InputError(
                f"this policy is not for observations of {seen.shape[1]} entries and "
                f"{accrued.shape[1]} objectives"
            )
        self._look_up(seen, accrued, actions := np.zeros(len(seen), dtype=np.int64) + step)
        return actions

    def start(self, seed: int | None = None) -> Act:
        accrued: Any = 0.0
        step, discount = 0, 1.0

        def act(observation: Any, reward: Any) -> int:
            nonlocal accrued, step, discount
            accrued = accrued + discount * np.array(reward, dtype=float, ndmin=2)
            seen = np.ravel(flattened(observation))[None]
            action = self.choose(seen, accrued, np.array([step]))[0]
            step, discount = step + 1, discount * (self.gamma if step else 1.0)
            return int(action)

        return act

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        if "_action_range" not in vars(self):
            vars(self)["_action_range"] = self.actions.min(initial=0), self.actions.max(initial=0)
        lowest, highest = vars(self)["_action_range"]
        fits = self._fits(len(world.observation), len(world.reward)) and world.gamma == self.gamma
        return self._loop(world) if fits and 0 <= lowest <= highest < world.n_actions else None
