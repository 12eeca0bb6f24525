"""The competition's own policy, and the method that won in 2008."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field, field_validator

from morl.benchmarks.helicopter.instance import HelicopterInstance
from morl.benchmarks.helicopter.policies import (
    baseline_policy,
    evolved_policies,
    network,
)
from morl.core.agent import AgentSolver, Spaces
from morl.core.episodic_agent import EpisodicAgent
from morl.core.instance import Instance
from morl.core.network_policy import NetworkPolicy
from morl.core.solver import Progress


class _Trials(EpisodicAgent):
    """Tries each policy in turn, then keeps to the one with the best mean return."""

    def __init__(
        self, spaces: Spaces, seed: int, policies: Sequence[NetworkPolicy], trials: int
    ) -> None:
        super().__init__(spaces, seed, policies[0])
        self._policies, self._trial_episodes = policies, trials * len(policies)
        self._sums, self._counts = np.zeros((2, len(policies)))
        self._current = 0

    def next_policy(self) -> NetworkPolicy:
        played = int(self._counts.sum())
        trying = played < self._trial_episodes
        self._current = played % len(self._policies) if trying else self._best()
        return self._policies[self._current]

    def learn(self, earned: float) -> None:
        self._sums[self._current] += earned
        self._counts[self._current] += 1

    def progress(self) -> Progress:
        return Progress([self._policies[self._best()]])

    def _best(self) -> int:
        means = np.where(self._counts > 0, self._sums / self._counts.clip(min=1), -np.inf)
        return int(means.argmax())


class _HelicopterSolver(AgentSolver):
    def check(self, instance: Instance) -> None:
        given, wanted = instance.simulator, HelicopterInstance().simulator
        fits = given.observation_size == 12 and given.action_space == wanted.action_space
        self.require(fits, "the helicopter's observations and actions", instance)


class HelicopterBaseline(_HelicopterSolver):
    """The fixed linear policy that came with the helicopter competition."""

    name: ClassVar[str] = "helicopter-baseline"

    def new_agent(self, spaces: Spaces, seed: int) -> EpisodicAgent:
        return EpisodicAgent(spaces, seed, baseline_policy())


class HelicopterTrials(_HelicopterSolver):
    """Tries evolved helicopter policies in turn and keeps the best (Koppejan and Whiteson).

    Attributes
    ----------
    trials
        Episodes for each policy before the choice.
    controllers
        The weights of each policy, as `morl train helicopter` writes them. The default is the
        stored set.
    """

    name: ClassVar[str] = "helicopter-trials"

    trials: int = Field(default=1, ge=1)
    controllers: tuple[tuple[float, ...], ...] = ()

    @field_validator("controllers")
    @classmethod
    def _fit_the_network(cls, given: Sequence[Sequence[float]]) -> Sequence[Sequence[float]]:
        for weights in given:
            network(weights)
        return given

    def new_agent(self, spaces: Spaces, seed: int) -> _Trials:
        policies = [network(weights) for weights in self.controllers]
        return _Trials(spaces, seed, policies or evolved_policies(), self.trials)
