"""The deep agents' names and settings. The defaults are those of Torrado et al. (2018)."""

from collections.abc import Iterator
from typing import ClassVar

from pydantic import Field

from morl.algorithms.weighted import WeightedSolver
from morl.core.instance import Gamma, Instance, Probability
from morl.core.solver import Progress, Task
from morl.errors import import_extra


class DeepSolver(WeightedSolver):
    """Pictures of at least 36 × 36 pass through three convolutions; all else is read flat.

    Attributes
    ----------
    hidden
        The units of the fully connected layer.
    clip_rewards
        Learn from the sign of each reward.
    device
        As PyTorch names it. By default a GPU, if there is one.
    """

    gamma: Gamma = 0.99
    hidden: int = Field(256, ge=1, le=65_536)
    clip_rewards: bool = False
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")

    def check(self, instance: Instance) -> None:
        import_extra("tianshou", "deep")
        super().check(instance)


class DQN(DeepSolver):
    """Deep Q-learning with a replay memory and a target network (Mnih et al., 2015).

    Attributes
    ----------
    memory, learning_starts, train_every, target_every
        In steps.
    exploration_fraction, final_epsilon
        ε falls from 1 to its final value over this share of the budget.
    """

    name: ClassVar[str] = "dqn"
    dueling: ClassVar[bool] = False

    learning_rate: float = Field(1e-4, gt=0)
    batch_size: int = Field(32, ge=1)
    memory: int = Field(50_000, ge=2)
    learning_starts: int = Field(1000, ge=1)
    train_every: int = Field(4, ge=1)
    target_every: int = Field(500, ge=1)
    exploration_fraction: float = Field(0.1, gt=0, le=1)
    final_epsilon: Probability = 0.01
    double: bool = True

    def run(self, task: Task) -> Iterator[Progress]:
        from morl.algorithms.deep.training import run_dqn

        return run_dqn(self, task)


class DuelingPerDQN(DQN):
    """DQN with a dueling network and prioritised replay (Wang et al.; Schaul et al., 2016).

    Attributes
    ----------
    alpha, beta
        The exponents of the priorities and of their correction, which rises to 1.
    """

    name: ClassVar[str] = "dueling-per-dqn"
    dueling: ClassVar[bool] = True

    alpha: float = Field(0.6, gt=0)
    beta: Probability = 0.4


class A2C(DeepSolver):
    """Synchronous advantage actor-critic (Mnih et al., 2016).

    Attributes
    ----------
    actors, rollout
        Each update learns from `rollout` steps of each of these parallel episodes.
    rms_epsilon
        Added to RMSProp's root. The original adds 1e-5 under the root, which is about this.
    """

    name: ClassVar[str] = "a2c"

    learning_rate: float = Field(7e-4, gt=0)
    actors: int = Field(12, ge=1, le=1024)
    rollout: int = Field(5, ge=1)
    rms_epsilon: float = Field(3e-3, gt=0)
    entropy_weight: float = Field(0.01, ge=0)

    def run(self, task: Task) -> Iterator[Progress]:
        from morl.algorithms.deep.training import run_a2c

        return run_a2c(self, task)
