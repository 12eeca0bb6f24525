"""PPO (Schulman et al. 2017) with an actor and a critic that are given the weights.

Each episode draws its own weights and keeps them, so its reward is one number: the utility.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from morl.algorithms.conditioned.inputs import flat_rows
from morl.algorithms.conditioned.settings import chosen_device, learning_discount
from morl.algorithms.conditioned.soap import Soap
from morl.algorithms.conditioned_ppo.networks import (
    CategoricalActor,
    Critic,
    GaussianActor,
    Network,
)
from morl.algorithms.conditioned_ppo.policy import ConditionedPPOPolicy
from morl.algorithms.conditioned_ppo.scaling import Standardiser, features
from morl.core.arrays import Array, Flags, Floats
from morl.core.solver import Progress, Task
from morl.envs.tasks import task_environment

if TYPE_CHECKING:
    from morl.algorithms.conditioned_ppo.solver import ConditionedPPO

CONCENTRATION = 0.7  # below 1, since a network is least exact at the edge of what it has seen
INPUT_RATE = 0.05
MOST_WITH_WAVES = 256  # observed numbers; for a picture they would cost too much
LARGEST_LOG_RATIO = 10.0


class Step(NamedTuple):
    """One step of all the environments."""

    observations: Array
    weights: Floats
    allowed: Flags
    samples: Array
    log_probabilities: Array
    played: Flags  # false where the step only began a new episode
    utilities: Floats
    terminated: Flags


class Batch(NamedTuple):
    """What the loss needs, as tensors with a row for each step."""

    inputs: Any
    weights: Any
    allowed: Any
    samples: Any
    log_probabilities: Any
    advantages: Any
    returns: Any


def advantages_of(steps: Step, values: Floats, gamma: float, trace_decay: float) -> Floats:
    """GAE (Schulman et al. 2016), for a round's steps in order of time.

    `values` is `(rollout + 1, n_envs)`. The step after an episode's last holds its final
    observation, whose value stands for the rest if the episode only met a time limit.
    """
    shape = -1, values.shape[1]
    utilities, played = steps.utilities.reshape(shape), steps.played.reshape(shape)
    terminated = steps.terminated.reshape(shape)
    advantages = played * (utilities + gamma * ~terminated * values[1:] - values[:-1])
    for t in reversed(range(len(advantages) - 1)):
        advantages[t] += gamma * trace_decay * played[t] * advantages[t + 1]
    return np.ravel(advantages)


class Learner:
    def __init__(self, settings: "ConditionedPPO", task: Task) -> None:
        self.settings, self.task, simulator = settings, task, task.simulator
        self.d = simulator.n_objectives
        self.gamma = learning_discount(settings.gamma, task.instance)
        self.n, self.rollout = settings.round_shape(task)
        self.entropy = settings.entropy_for(task.instance)
        self.envs = task_environment(task, lambda: task.report(self.answer())).batched(self.n)
        self.rng = np.random.default_rng([task.seed, 1])
        self.standardiser = Standardiser(simulator.observation_space)
        few = simulator.observation_size <= MOST_WITH_WAVES
        waves = few and not self.standardiser.inputs.indicators
        self.frequencies = np.array(settings.frequencies if waves else ())
        self.actor, self.critic = self.new_actor(), Critic(self.new_network(self.d))
        self.tensor, self.optimiser, self.rounds = self.critic.network.tensor, Soap(), 0

        self.see(*self.envs.reset())
        self.weights, self.ended = self.draw_weights(self.n), np.zeros(self.n, dtype=bool)

    def new_network(self, outputs: int) -> Network:
        sizes = [self.settings.hidden] * self.settings.layers + [outputs]
        network = Network(sizes, chosen_device(self.settings.device), self.rng)
        network.widen(self.d)
        return network

    def new_actor(self) -> GaussianActor | CategoricalActor:
        simulator = self.task.simulator
        if simulator.discrete_actions:
            return CategoricalActor(self.new_network(simulator.n_actions))
        box: Any = simulator.action_space
        low, high = box.low.astype(float), box.high.astype(float)
        return GaussianActor(self.new_network(len(low)), low, high, self.settings.deviation)

    def train(self) -> None:
        while self.can_step():
            left = 1 - self.task.steps / self.task.budget
            steps = [self.step() for _ in range(self.rollout) if self.can_step()]
            self.learn(Step(*map(np.concatenate, zip(*steps, strict=True))), left)

    def can_step(self) -> bool:
        return self.task.steps + self.envs.next_cost <= self.task.budget

    def draw_weights(self, count: int) -> Floats:
        return self.rng.dirichlet(np.full(self.d, CONCENTRATION), count)

    def see(self, observations: Any, info: dict[str, Any]) -> None:
        self.observations = flat_rows(observations, self.n)
        self.allowed = np.ones((self.n, 1), dtype=bool)
        if self.task.simulator.masked:
            self.allowed = info["action_mask"] != 0

    def inputs(self, observations: Array, weights: Floats) -> Any:
        form = self.standardiser.inputs, self.frequencies
        return self.tensor(features(*form, observations, weights, np.float32))

    def step(self) -> Step:
        with torch.inference_mode():
            inputs = self.inputs(self.observations, self.weights)
            samples, logs = self.actor.draw(inputs, self.allowed)
        before = self.observations, self.weights, self.allowed, samples, logs, ~self.ended
        observations, rewards, terminated, truncated, info = self.envs.step(
            self.actor.actions(samples)
        )
        utilities = np.einsum("nd,nd->n", rewards.reshape(self.n, self.d), self.weights)
        self.see(observations, info)
        if self.ended.any():
            self.weights = self.weights.copy()
            self.weights[self.ended] = self.draw_weights(int(self.ended.sum()))
        self.ended = terminated | truncated
        return Step(*before, utilities, terminated)

    def learn(self, steps: Step, left: float) -> None:
        """Learn from a round, with the share `left` of the budget to go."""
        if not steps.played.any():
            return
        self.rounds += 1
        # A change of scale changes the policy, so it dies away faster than the learning does.
        self.standardiser.learn(steps.observations, max(1 / self.rounds, INPUT_RATE) * left**2)
        for network in self.actor.network, self.critic.network:
            network.widen(self.inputs(self.observations, self.weights).shape[1])
        batch, settings = self.batch(steps), self.settings
        parameters = [*self.actor.parameters(), *self.critic.network.matrices]
        for _ in range(settings.epochs):
            rows = self.rng.permutation(np.flatnonzero(steps.played))
            for part in np.array_split(rows, min(settings.minibatches, len(rows))):
                chosen = torch.as_tensor(part, device=batch.inputs.device)
                minibatch = Batch(*(each.index_select(0, chosen) for each in batch))
                self.loss(minibatch, self.entropy * left).backward()
                self.optimiser.step(parameters, settings.learning_rate * left)

    def batch(self, steps: Step) -> Batch:
        weights, count = np.r_[steps.weights, self.weights], len(steps.played)
        inputs = self.inputs(np.r_[steps.observations, self.observations], weights)
        with torch.inference_mode():
            predicted = self.critic(inputs, self.tensor(weights)).cpu().numpy()
        values = predicted.astype(float).reshape(-1, self.n) * self.critic.scale
        advantages = advantages_of(steps, values, self.gamma, self.settings.trace_decay)
        returns = advantages + values[:-1].ravel()
        self.critic.rescale(returns[steps.played])
        advantages -= advantages[steps.played].mean()
        advantages /= advantages[steps.played].std() or 1
        taken = steps.weights, steps.allowed, steps.samples, steps.log_probabilities
        targets = advantages, returns / (self.critic.scale or 1)
        return Batch(inputs[:count], *map(self.tensor, (*taken, *targets)))

    def loss(self, batch: Batch, entropy_weight: float) -> Any:
        """Equation 9 of the paper. The networks share nothing, so the critic needs no weight."""
        logs, entropy, penalty = self.actor.assess(batch.inputs, batch.allowed, batch.samples)
        ratios = (logs - batch.log_probabilities).clamp(max=LARGEST_LOG_RATIO).exp()
        clipped = ratios.clamp(1 - self.settings.clip, 1 + self.settings.clip)
        gain = torch.minimum(ratios * batch.advantages, clipped * batch.advantages).mean()
        error = functional.mse_loss(self.critic(batch.inputs, batch.weights), batch.returns)
        return error + penalty - gain - entropy_weight * entropy

    def answer(self) -> Progress:
        simulator, actor = self.task.simulator, self.actor
        form = *actor.network.arrays(), *self.standardiser.inputs, self.frequencies
        problem = actor.low, actor.high, simulator.observation_size, self.d, simulator.masked
        return Progress([ConditionedPPOPolicy(*form, *problem)])
