"""The settings of `conditioned-ppo`, which can be read without PyTorch."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import Field

from morl.algorithms.conditioned.settings import Device, chosen_device
from morl.core.instance import Gamma, Instance, Probability
from morl.core.solver import Progress, Solver, Task

_ROLLOUT = 32
_LEAST_EPISODES = 50
_MOST_OBSERVED = 2**24  # numbers in a round, so that one of large pictures fits in memory


class ConditionedPPO(Solver):
    """PPO on many environments at once, with one network for all weights.

    Attributes
    ----------
    hidden, layers
        The units of each hidden layer, and the number of those, in the actor and in the critic.
    frequencies
        Each standardised input x comes with sin kx and cos kx for each k of these, unless inputs
        are one-hot or more than 256.
    learning_rate
        It falls to 0 over the budget.
    trace_decay
        The λ of the advantages.
    clip
        How far from 1 the ratio of an action's new and old probabilities is rewarded for moving.
    deviation
        The first standard deviation of continuous actions, as a share of half their range.
    entropy
        The weight of the entropy, which falls to 0 over the budget. By default 0.3 for discrete
        actions, and 0 for continuous ones.
    n_envs, rollout
        Each round steps so many environments so many times. By default a round has about
        3 √budget steps, in at most 256 environments that play 50 episodes or more each.
    epochs, minibatches
        The passes over a round's steps, and the updates in each pass.
    gamma
        The discount to learn with. By default the problem's, or 0.99 if that is 1.
    device
        As PyTorch names it. By default a GPU, if there is one.
    """

    name: ClassVar[str] = "conditioned-ppo"
    seeks: ClassVar = "convex"
    generalises: ClassVar[bool] = True

    hidden: int = Field(64, ge=2, le=4096)
    layers: int = Field(2, ge=1, le=16)
    frequencies: tuple[Annotated[float, Field(gt=0, le=1000)], ...] = (2.0, 4.0)
    learning_rate: float = Field(3e-3, gt=0, le=1)
    trace_decay: Probability = 0.8
    clip: float = Field(0.2, gt=0, le=1)
    deviation: float = Field(0.4, ge=1e-6, le=1e6)
    entropy: float | None = Field(None, ge=0, le=1000)
    n_envs: int | None = Field(None, ge=1, le=65_536)
    rollout: int | None = Field(None, ge=1, le=4096)
    epochs: int = Field(2, ge=1, le=1000)
    minibatches: int = Field(4, ge=1, le=4096)
    gamma: Gamma | None = None
    device: Device = "auto"

    def check(self, instance: Instance) -> None:
        chosen_device(self.device)

    def entropy_for(self, instance: Instance) -> float:
        if self.entropy is None:
            return 0.3 if instance.simulator.discrete_actions else 0.0
        return self.entropy

    def round_shape(self, task: Task) -> tuple[int, int]:
        """The number of environments, and the steps of each in a round."""
        fitting = _MOST_OBSERVED // task.simulator.observation_size
        steps = min(_ROLLOUT * math.isqrt(task.budget) // 10, _ROLLOUT * 256, fitting)
        # Weights change only between episodes, so long episodes need few environments.
        varied = task.budget // (_LEAST_EPISODES * (task.instance.horizon or 1))
        n_envs = min(self.n_envs or max(min(steps // _ROLLOUT, varied), 8), task.budget)
        return n_envs, self.rollout or max(steps // n_envs, _ROLLOUT)

    def run(self, task: Task) -> Iterator[Progress]:
        from morl.algorithms.conditioned_ppo.learner import Learner

        learner = Learner(self, task)
        learner.train()
        yield learner.answer()
