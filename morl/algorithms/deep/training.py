"""Feeds Tianshou's algorithms from a task's worlds, which count every step."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from tianshou import algorithm, data
from tianshou.algorithm import optim
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.utils.torch_utils import policy_within_training_step

from morl.algorithms.deep.network import Critic, Network, best_device, is_picture
from morl.algorithms.deep.policy import DeepPolicy
from morl.algorithms.deep.solvers import A2C, DQN, DeepSolver, DuelingPerDQN
from morl.algorithms.scalar.features import observation_bounds
from morl.core.arrays import Array
from morl.core.solver import Progress, Task
from morl.core.world import TERMINATED, TRUNCATED, World, act, begin, running


class _Learner:
    """A network, and the worlds in which it plays."""

    def __init__(self, settings: DeepSolver, task: Task, actors: int, dueling: bool) -> None:
        torch.manual_seed(task.seed)
        space = task.simulator.observation_space
        self._settings, self._weights = settings, settings.weights_for(task.instance)
        self._shape = space.shape or (1,)
        largest = abs(np.array(observation_bounds(space), dtype=float)).max(axis=0)
        self._scale = 1 / np.where((largest > 0) & (largest < 1e9), largest, 1.0)
        if is_picture(self._shape):
            self._scale = self._scale.min(keepdims=True)
        elif space.dtype == np.uint8:  # counts in a grid, whose bound says nothing of their size
            self._scale = np.ones(1)
        self._form = task.world.n_actions, settings.hidden, dueling
        self.network = Network(self._shape, self._scale, *self._form)
        self.network.to(best_device(settings.device))
        self.worlds = [task.world, *(task.another_world() for _ in range(actors - 1))]

    def observe(self) -> Array:
        for world in self.worlds:
            if not running(world):
                begin(world)
        return self._seen()

    def _seen(self) -> Array:
        return np.array([world.observation for world in self.worlds]).reshape(-1, *self._shape)

    def step(self, seen: Array, actions: Array) -> Any:
        pairs: Iterator[tuple[World, int]] = zip(self.worlds, actions.tolist(), strict=True)
        status = np.array([act(world, action) for world, action in pairs])
        rewards = np.array([world.reward @ self._weights for world in self.worlds])
        return data.Batch(
            obs=seen,
            act=actions,
            rew=np.sign(rewards) if self._settings.clip_rewards else rewards,
            terminated=status == TERMINATED,
            truncated=status == TRUNCATED,
            obs_next=self._seen(),
        )

    def progress(self, samples: bool, epsilon: float) -> Progress:
        flat = torch.nn.utils.parameters_to_vector(self.network.parameters()).detach().cpu().numpy()
        shape = np.array(self._shape)
        return Progress([DeepPolicy(flat, shape, self._scale, *self._form, samples, epsilon)])


def run_dqn(settings: DQN, task: Task) -> Iterator[Progress]:
    learner, rng = _Learner(settings, task, 1, settings.dueling), np.random.default_rng(task.seed)
    dqn = algorithm.DQN(
        policy=DiscreteQLearningPolicy(
            model=learner.network, action_space=task.simulator.action_space
        ),
        optim=optim.AdamOptimizerFactory(lr=settings.learning_rate),
        gamma=settings.gamma * task.instance.gamma,
        target_update_freq=max(1, settings.target_every // settings.train_every),
        is_double=settings.double,
        huber_loss_delta=1.0,
    )
    # Each picture is kept once, as the next one of the step before.
    keys = {
        "size": min(settings.memory, task.budget + 1),
        "ignore_obs_next": learner.network.pictures,
    }
    if isinstance(settings, DuelingPerDQN):
        memory = data.PrioritizedReplayBuffer(alpha=settings.alpha, beta=settings.beta, **keys)
    else:
        memory = data.ReplayBuffer(random_seed=task.seed, **keys)
    for checkpoint in task.checkpoints:
        for steps in range(task.steps, checkpoint):
            seen, share = learner.observe(), steps / task.budget
            if rng.random() < max(
                1 - share / settings.exploration_fraction, settings.final_epsilon
            ):
                action = rng.integers(task.world.n_actions, size=1)
            else:
                with torch.no_grad():
                    action = learner.network(seen)[0].argmax(dim=1).cpu().numpy()
            memory.add(learner.step(seen, action)[0])
            if steps >= settings.learning_starts and steps % settings.train_every == 0:
                if isinstance(settings, DuelingPerDQN):
                    memory.set_beta(settings.beta + (1 - settings.beta) * share)
                with policy_within_training_step(dqn.policy):
                    dqn.update(memory, settings.batch_size)
        yield learner.progress(False, settings.final_epsilon)


def run_a2c(settings: A2C, task: Task) -> Iterator[Progress]:
    # Someone else's environment exists only once.
    actors = settings.actors if task.simulator.copyable else 1
    learner = _Learner(settings, task, actors, dueling=False)
    a2c = algorithm.A2C(
        policy=DiscreteActorPolicy(actor=learner.network, action_space=task.simulator.action_space),
        critic=Critic(learner.network),
        optim=optim.RMSpropOptimizerFactory(lr=settings.learning_rate, eps=settings.rms_epsilon),
        ent_coef=settings.entropy_weight,
        max_grad_norm=0.5,
        gae_lambda=1.0,
        gamma=settings.gamma * task.instance.gamma,
    )
    memory = data.VectorReplayBuffer(actors * settings.rollout, actors)
    for checkpoint in task.checkpoints:
        while task.steps + actors <= checkpoint:
            seen = learner.observe()
            with torch.no_grad():
                actions = torch.distributions.Categorical(logits=learner.network(seen)[0]).sample()
            memory.add(learner.step(seen, actions.cpu().numpy()))
            if len(memory) == actors * settings.rollout:
                with policy_within_training_step(a2c.policy):
                    a2c.update(memory, batch_size=None, repeat=1)
                memory.reset()
        yield learner.progress(True, 0.0)
