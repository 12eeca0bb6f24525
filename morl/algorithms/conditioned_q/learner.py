"""Q(λ) with a vector of values for each action, given the observation and the weights.

As in PQN (Gallici et al. 2024), many environments and layer normalisation take the place of a
replay buffer and a target network. Each episode draws its own weights. The loss is Envelope's (Yang
et al. 2019): the error in utility, which decides the actions, and a little of the vector's.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from morl.algorithms.conditioned.inputs import InputFinder, flat_rows
from morl.algorithms.conditioned.settings import chosen_device, learning_discount
from morl.algorithms.conditioned.soap import Soap
from morl.algorithms.conditioned_q.policy import NORM_EPSILON, ConditionedQPolicy
from morl.core.arrays import Array, Flags, Floats, Ints
from morl.core.solver import Progress, Task
from morl.envs.tasks import task_environment

if TYPE_CHECKING:
    from morl.algorithms.conditioned_q.solver import ConditionedQ


class Step(NamedTuple):
    """One step of all the environments."""

    observations: Array
    weights: Floats
    actions: Ints
    played: Flags  # false where the step only began a new episode
    greedy: Flags
    best_values: Floats  # of the greedy action
    rewards: Floats
    terminated: Flags


class Network:
    """Hidden layers with layer norm, then a vector for the state and one more for each action.

    It needs no biases, since the weights among its inputs have a constant sum.
    """

    def __init__(self, settings: "ConditionedQ", n_actions: int, d: int, seed: int) -> None:
        self.device = chosen_device(settings.device)
        self.d, self.scale, rng = d, 0.0, np.random.default_rng(seed)
        width, bound = settings.hidden, settings.hidden**-0.5
        shapes = [(width, d)] + [(width, width)] * (settings.layers - 1)
        arrays = [rng.uniform(-bound, bound, shape) for shape in shapes]
        arrays += [np.zeros(((1 + n_actions) * d, width))]
        self.parameters = [self.tensor(each).float().requires_grad_() for each in arrays]

    def tensor(self, array: Array) -> Any:
        return torch.as_tensor(array, device=self.device)

    def __call__(self, x: Any) -> Any:
        """The `(n, actions, d)` values, in units of `scale`."""
        for matrix in self.parameters[:-1]:
            x = functional.linear(x, matrix)
            x = functional.layer_norm(x, x.shape[1:], eps=NORM_EPSILON).relu_()
        heads = functional.linear(x, self.parameters[-1]).view(len(x), -1, self.d)
        return heads[:, :1] + heads[:, 1:]

    def adapt(self, n_inputs: int, scale: float) -> None:
        """Take more inputs, and larger values, without changing what it predicts."""
        if (missing := n_inputs - self.parameters[0].shape[1]) > 0:
            wider = functional.pad(self.parameters[0].detach(), (0, missing))
            self.parameters[0] = wider.requires_grad_()
        if scale > self.scale:
            self.parameters[-1].data *= self.scale / scale
            self.scale = scale

    def arrays(self) -> tuple[Array, Array, Array]:
        """The layers of a `ConditionedQPolicy`."""
        first, *middle, last = (each.detach().cpu().numpy().copy() for each in self.parameters)
        heads = last.astype(float).reshape(-1, self.d, len(first)) * self.scale
        return first, np.reshape(middle, (-1, len(first), len(first))), heads[:1] + heads[1:]


class Learner:
    def __init__(self, settings: "ConditionedQ", task: Task) -> None:
        self.settings, self.task, simulator = settings, task, task.simulator
        self.n_actions, self.d = simulator.n_actions, simulator.n_objectives
        self.gamma = learning_discount(settings.gamma, task.instance)
        # A small budget is spread over more updates, and a round of large pictures must fit.
        fitting = min(task.budget // 4000, 10**6 // simulator.observation_size, 256)
        self.n = n = min(settings.n_envs or max(fitting, 8), task.budget)
        self.envs = task_environment(task, lambda: task.report(self.answer())).batched(n)
        self.rng = np.random.default_rng([task.seed, 1])
        self.finder = InputFinder(simulator.observation_space)
        self.network = Network(settings, self.n_actions, self.d, task.seed)
        self.optimiser = Soap()

        self.see(*self.envs.reset())
        self.weights = self.rng.dirichlet(np.ones(self.d), n)
        self.ended = np.zeros(n, dtype=bool)
        self.held, self.hold_for = np.zeros((2, n), dtype=np.int64)

    def train(self) -> None:
        settings, task = self.settings, self.task
        while self.can_step():
            left = 1 - task.steps / task.budget
            early = max(2 * left - 1, 0)
            steps = [self.step(early) for _ in range(settings.rollout) if self.can_step()]
            self.fit(steps, self.returns(steps), settings.learning_rate * left**2)

    def can_step(self) -> bool:
        return self.task.steps + self.envs.next_cost <= self.task.budget

    def see(self, observations: Any, info: dict[str, Any]) -> None:
        self.observations = flat_rows(observations, self.n)
        self.allowed = np.ones((self.n, self.n_actions), dtype=bool)
        if self.task.simulator.masked:
            self.allowed = info["action_mask"] != 0

    def greedy(self) -> tuple[Ints, Floats]:
        """The best allowed action in each environment, and its vector of values."""
        inputs = self.network.tensor(self.finder.inputs.of(self.observations, self.weights))
        with torch.inference_mode():
            values = self.network(inputs).cpu().numpy().astype(float) * self.network.scale
        utilities = np.einsum("nad,nd->na", values, self.weights)
        best = np.where(self.allowed, utilities, -np.inf).argmax(axis=1)
        return best, values[np.arange(self.n), best]

    def explore(self, best: Ints, early: float) -> Ints:
        """εz-greedy (Dabney et al. 2020): holding a random action reaches places far away.

        As `early` falls from 1 to 0 it becomes ε-greedy, whose single steps refine the best route.
        """
        epsilon = early * self.settings.epsilon + (1 - early) * self.settings.final_epsilon
        longest = max(round(early * self.settings.longest_repeat), 1)
        self.hold_for[self.ended | ~self.allowed[np.arange(self.n), self.held]] = 0
        new = np.flatnonzero((self.hold_for <= 0) & (self.rng.random(self.n) < epsilon))
        self.held[new] = (self.allowed[new] + self.rng.random((len(new), self.n_actions))).argmax(1)
        self.hold_for[new] = np.minimum(self.rng.zipf(2, len(new)), longest)
        actions = np.where(self.hold_for > 0, self.held, best)
        self.hold_for -= 1
        return actions

    def step(self, early: float) -> Step:
        best, best_values = self.greedy()
        actions, played = self.explore(best, early), ~self.ended
        before = self.observations, self.weights, actions, played, actions == best, best_values
        observations, rewards, terminated, truncated, info = self.envs.step(actions)
        self.see(observations, info)
        self.weights = self.weights.copy()
        self.weights[self.ended] = self.rng.dirichlet(np.ones(self.d), self.ended.sum())
        self.ended = terminated | truncated
        return Step(*before, rewards.reshape(self.n, self.d), terminated)

    def returns(self, steps: list[Step]) -> Floats:
        """Watkins's λ-returns, which fall back on the network at exploration and at time limits."""
        following, returns = self.greedy()[1], []
        for step in reversed(steps):
            returns.append(step.rewards + self.gamma * ~step.terminated[:, None] * following)
            trace = self.settings.trace_decay * (step.played & step.greedy)[:, None]
            following = step.best_values + trace * (returns[-1] - step.best_values)
        return np.concatenate(returns[::-1])

    def fit(self, steps: list[Step], returns: Floats, rate: float) -> None:
        """One pass over a round's steps, in random order."""
        batch, network = Step(*map(np.concatenate, zip(*steps, strict=True))), self.network
        if not len(rows := self.rng.permutation(np.flatnonzero(batch.played))):
            return
        self.finder.learn(batch.observations)
        network.adapt(self.d + len(self.finder.inputs.entries), np.mean(returns[rows] ** 2) ** 0.5)
        if network.scale == 0:  # nothing has been paid yet
            return
        for part in np.array_split(rows, min(self.settings.minibatches, len(rows))):
            weights, taken = batch.weights[part], (np.arange(len(part)), batch.actions[part])
            inputs = self.finder.inputs.of(batch.observations[part], weights)
            values = network(network.tensor(inputs))
            predicted = values.detach().cpu().numpy()
            errors = predicted[taken] - returns[part] / network.scale
            # The gradient of (w · error)² + vector_loss × mean(error²), for the action taken.
            gradient = np.zeros_like(predicted)
            gradient[taken] = weights * (weights * errors).sum(axis=1, keepdims=True)
            gradient[taken] += self.settings.vector_loss * errors / self.d
            values.backward(network.tensor(gradient * (2 / len(part))))
            self.optimiser.step(network.parameters, rate)

    def answer(self) -> Progress:
        simulator = self.task.simulator
        form = *self.network.arrays(), *self.finder.inputs
        return Progress([ConditionedQPolicy(*form, simulator.observation_size, simulator.masked)])
