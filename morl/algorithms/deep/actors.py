"""A network that plays in a task's worlds, which count every step, and feeds Tianshou."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from tianshou import data

from morl.algorithms.deep.base import DeepSolver
from morl.algorithms.deep.network import Network, best_device, is_picture
from morl.algorithms.deep.policy import DeepPolicy
from morl.algorithms.scalar.features import observation_bounds
from morl.core.arrays import Array
from morl.core.solver import Progress, Task
from morl.core.world import TERMINATED, TRUNCATED, World, act, action_mask, begin, running


class Actors:
    def __init__(self, settings: DeepSolver, task: Task, actors: int, dueling: bool) -> None:
        torch.manual_seed(task.seed)
        space = task.simulator.observation_space
        self._settings, self._weights = settings, settings.weights_for(task.instance)
        self._shape, self._masked = space.shape or (1,), task.simulator.masked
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

    def observe(self) -> Any:
        for world in self.worlds:
            if not running(world):
                begin(world)
        return self._seen()

    def _seen(self) -> Any:
        """The observations, with the masks beside them as Tianshou takes those."""
        seen = np.array([world.observation for world in self.worlds]).reshape(-1, *self._shape)
        if not self._masked:
            return seen
        return data.Batch(obs=seen, mask=np.array([action_mask(world) for world in self.worlds]))

    def step(self, seen: Any, actions: Array) -> Any:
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
        network = flat, np.array(self._shape), self._scale, *self._form
        return Progress([DeepPolicy(*network, samples, epsilon, self._masked)])
