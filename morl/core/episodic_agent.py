"""Agents that change their policy only between episodes, and learn from whole returns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from morl.core.agent import CompiledAgent, Reward, Spaces
from morl.core.arrays import Flags
from morl.core.policy import Act, Policy
from morl.core.solver import Progress
from morl.core.world import EPISODE, NEGLIGIBLE_DISCOUNT, World, begin, has_steps, running


class EpisodicAgent(CompiledAgent):
    """Plays `policy`, which must have a compiled loop. A subclass may choose others, and learn."""

    _act: Act
    _play_on: Callable[[], bool] | None

    def __init__(self, spaces: Spaces, seed: int, policy: Policy) -> None:
        super().__init__(spaces, seed)
        self.policy = policy
        self._earned, self._discount, self._unreported = 0.0, 1.0, False

    def next_policy(self) -> Policy:
        """The policy of the episode that is beginning."""
        return self.policy

    def learn(self, earned: float) -> None:
        """Take in the last episode's discounted return, summed over the objectives."""

    def progress(self) -> Progress:
        return Progress([self.policy])

    def start(self, observation: Any, mask: Flags | None = None) -> Any:
        self._act = self._begin().start(self.seed)
        return self._act(observation)

    def step(self, reward: Reward, observation: Any, mask: Flags | None = None) -> Any:
        self._collect(reward)
        return self._act(observation)

    def end(self, reward: Reward) -> None:
        self._collect(reward)
        self._report()

    def play(self, world: World, masked: bool) -> None:
        while has_steps(world):
            if not running(world):
                begin(world)
                self._play_on = self._begin().compiled(world, self.seed)
            assert self._play_on
            if world.discount[0] <= NEGLIGIBLE_DISCOUNT:
                world.discount[0] = 0.0
            self._play_on()
            self._earned = float(world.totals[EPISODE].sum())
            if not running(world):
                self._report()

    def _begin(self) -> Policy:
        self._report()  # an episode that was cut off has had no `end`
        self._earned, self._discount, self._unreported = 0.0, 1.0, True
        return self.next_policy()

    def _collect(self, reward: Reward) -> None:
        self._earned += self._discount * float(np.sum(reward))
        self._discount *= self.spaces.gamma

    def _report(self) -> None:
        if self._unreported:
            self._unreported = False
            self.learn(self._earned)
