"""Deep Q-learning, plain and with its two refinements."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from morl.algorithms.deep.base import DeepSolver
from morl.core.instance import Probability
from morl.core.solver import Progress, Task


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
        import torch
        from tianshou import algorithm
        from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
        from tianshou.utils.torch_utils import policy_within_training_step

        from morl.algorithms.deep.actors import Actors

        actors, rng = Actors(self, task, 1, self.dueling), np.random.default_rng(task.seed)
        dqn = algorithm.DQN(
            policy=DiscreteQLearningPolicy(
                model=actors.network, action_space=task.simulator.action_space
            ),
            optim=algorithm.optim.AdamOptimizerFactory(lr=self.learning_rate),
            gamma=self.discount_for(task.instance),
            target_update_freq=max(1, self.target_every // self.train_every),
            is_double=self.double,
            huber_loss_delta=1.0,
        )
        # Each picture is kept once, as the next one of the step before.
        size = min(self.memory, task.budget + 1)
        memory = self._new_memory(task.seed, size=size, ignore_obs_next=actors.network.pictures)
        for checkpoint in task.checkpoints:
            for steps in range(task.steps, checkpoint):
                seen, share = actors.observe(), steps / task.budget
                if rng.random() < max(1 - share / self.exploration_fraction, self.final_epsilon):
                    allowed = np.flatnonzero(getattr(seen, "mask", np.ones(task.world.n_actions)))
                    action = allowed[rng.integers(len(allowed), size=1)]
                else:
                    with torch.no_grad():
                        action = actors.network(seen)[0].argmax(dim=1).cpu().numpy()
                memory.add(actors.step(seen, action)[0])
                if steps >= self.learning_starts and steps % self.train_every == 0:
                    self._anneal(memory, share)
                    with policy_within_training_step(dqn.policy):
                        dqn.update(memory, self.batch_size)
            yield actors.progress(False, self.final_epsilon)

    def _new_memory(self, seed: int, **keys: Any) -> Any:
        from tianshou.data import ReplayBuffer

        return ReplayBuffer(random_seed=seed, **keys)

    def _anneal(self, memory: Any, share: float) -> None:
        """Adjust the memory to the share of the budget that is spent."""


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

    def _new_memory(self, seed: int, **keys: Any) -> Any:
        from tianshou.data import PrioritizedReplayBuffer

        return PrioritizedReplayBuffer(alpha=self.alpha, beta=self.beta, **keys)

    def _anneal(self, memory: Any, share: float) -> None:
        memory.set_beta(self.beta + (1 - self.beta) * share)
