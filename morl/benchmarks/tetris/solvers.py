"""The method that won Tetris in 2008: a linear policy, tuned by cross-entropy search."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field, field_validator, model_validator

from morl.benchmarks.tetris.features import FEATURES
from morl.benchmarks.tetris.policy import LinearPolicy, is_board
from morl.benchmarks.trained import read_trained
from morl.core.agent import AgentSolver, Spaces
from morl.core.episodic_agent import EpisodicAgent
from morl.core.instance import Instance


def tuned_policy() -> LinearPolicy:
    """The stored result of `morl train tetris`."""
    return LinearPolicy(read_trained("tetris")["weights"])


class _TetrisSolver(AgentSolver):
    def check(self, instance: Instance) -> None:
        seen, actions = instance.simulator.observation_space, instance.simulator.action_space
        boards = isinstance(seen, Box) and seen.high.dtype.kind in "iu" and is_board(seen.high)
        self.require(boards and actions == Discrete(6), "Tetris's boards and actions", instance)


class TetrisLinear(_TetrisSolver):
    """A fixed linear Tetris policy, by default with the stored cross-entropy weights.

    Attributes
    ----------
    weights
        One for each feature, as `morl train tetris` writes them.
    """

    name: ClassVar[str] = "tetris-linear"

    weights: tuple[float, ...] = ()

    @field_validator("weights")
    @classmethod
    def _fit_the_features(cls, weights: Sequence[float]) -> Sequence[float]:
        if weights:
            LinearPolicy(np.array(weights))
        return weights

    def new_agent(self, spaces: Spaces, seed: int) -> EpisodicAgent:
        chosen = LinearPolicy(np.array(self.weights)) if self.weights else tuned_policy()
        return EpisodicAgent(spaces, seed, chosen)


class TetrisCrossEntropy(_TetrisSolver):
    """Tunes a linear Tetris policy from zero by noisy cross-entropy (Szita and Lőrincz, 2006).

    Attributes
    ----------
    population, elite
        Candidates in a generation, and how many of the best the next is drawn around.
    games
        Games for each candidate.
    deviation, noise
        The first standard deviation of each weight, and what is added to its variance each time.
    """

    name: ClassVar[str] = "tetris-cross-entropy"

    population: int = Field(default=100, ge=1, le=1_000_000)
    elite: int = Field(default=10, ge=1)
    games: int = Field(default=1, ge=1)
    deviation: float = Field(default=10.0, gt=0, le=1e6)
    noise: float = Field(default=4.0, ge=0, le=1e6)

    @model_validator(mode="after")
    def _check_the_elite(self) -> Self:
        if self.elite > self.population:
            raise ValueError(f"elite={self.elite} must be at most population={self.population}")
        return self

    def check(self, instance: Instance) -> None:
        super().check(instance)
        self.require(instance.n_objectives == 1, "a scalar reward", instance)

    def new_agent(self, spaces: Spaces, seed: int) -> "_Search":
        return _Search(spaces, seed, self)


class _Search(EpisodicAgent):
    """Its `policy` is the centre of the distribution."""

    policy: LinearPolicy

    def __init__(self, spaces: Spaces, seed: int, settings: TetrisCrossEntropy) -> None:
        super().__init__(spaces, seed, LinearPolicy(np.zeros(len(FEATURES))))
        self._settings, self._rng = settings, np.random.default_rng(seed)
        self._new_generation(np.full(len(FEATURES), settings.deviation**2))

    def _new_generation(self, variance: np.ndarray) -> None:
        shape = self._settings.population, len(FEATURES)
        self._candidates = self._rng.normal(self.policy.weights, np.sqrt(variance), shape)
        self._earnings, self._games = np.zeros(self._settings.population), 0

    def next_policy(self) -> LinearPolicy:
        return LinearPolicy(self._candidates[self._games // self._settings.games])

    def learn(self, earned: float) -> None:
        settings = self._settings
        self._earnings[self._games // settings.games] += earned
        self._games += 1
        if self._games == settings.population * settings.games:
            elite = self._candidates[np.argsort(-self._earnings, kind="stable")[: settings.elite]]
            self.policy = LinearPolicy(elite.mean(axis=0))
            self._new_generation(elite.var(axis=0) + settings.noise)
