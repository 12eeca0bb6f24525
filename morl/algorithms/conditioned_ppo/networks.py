"""The actors and the critic. Every random number is NumPy's, so that no global stream is used."""

import math
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from morl.algorithms.conditioned_ppo.scaling import LARGEST_BOUND, in_box
from morl.core.arrays import Array, Flags, Floats

FORBIDDEN = -1e9  # a logit; with minus infinity the entropy would be undefined
SCALE_RATE = 0.1


class Network:
    """Hidden layers of SiLU units, then a linear one that starts at zero.

    It needs no biases, since the weights among its inputs have a constant sum.
    """

    def __init__(self, sizes: list[int], device: str, rng: np.random.Generator) -> None:
        """`sizes` are those of the hidden layers and the output. `widen` adds the inputs."""
        self.device, self.rng = device, rng
        arrays = [np.zeros((sizes[0], 0))]
        arrays += [rng.normal(0, size**-0.5, (size, size)) for size in sizes[1:-1]]
        arrays += [np.zeros((sizes[-1], sizes[-2]))]
        self.matrices = [self.tensor(each).requires_grad_() for each in arrays]

    def tensor(self, array: Array) -> Any:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)

    def __call__(self, x: Any) -> Any:
        for matrix in self.matrices[:-1]:
            x = functional.silu(functional.linear(x, matrix))
        return functional.linear(x, self.matrices[-1])

    def widen(self, n_inputs: int) -> None:
        """Take more inputs, without changing the outputs."""
        first = self.matrices[0].detach()
        if n_inputs == first.shape[1]:
            return
        if self.matrices[-1].any():
            first = functional.pad(first, (0, n_inputs - first.shape[1]))
        else:
            first = self.tensor(self.rng.normal(0, n_inputs**-0.5, (len(first), n_inputs)))
        self.matrices[0] = first.requires_grad_()

    def arrays(self) -> tuple[Array, Array, Array]:
        """The layers of a `ConditionedPPOPolicy`."""
        first, *middle, last = (each.detach().cpu().numpy().copy() for each in self.matrices)
        return first, np.reshape(middle, (-1, len(first), len(first))), last


class Critic:
    """The utility to come: the weights times an output for each objective, in units of `scale`."""

    def __init__(self, network: Network) -> None:
        self.network, self.scale = network, 0.0

    def __call__(self, inputs: Any, weights: Any) -> Any:
        return (self.network(inputs) * weights).sum(dim=1)

    def rescale(self, returns: Floats) -> None:
        """Follow the size of the returns without changing what it predicts, as PopArt does."""
        size = float(np.sqrt(np.mean(returns**2)))
        if size > 0:
            scale = max(self.scale + SCALE_RATE * (size - self.scale), size / 2)
            self.network.matrices[-1].data *= self.scale / scale
            self.scale = scale


class GaussianActor:
    """The network gives the mean, in units in which the box of actions is [-1, 1]."""

    def __init__(self, network: Network, low: Floats, high: Floats, deviation: float) -> None:
        self.network, self.low, self.high = network, low, high
        ends = np.array([low, high])
        self._reach = network.tensor(np.where(abs(ends) < LARGEST_BOUND, 1, np.inf) * [[-1], [1]])
        start = np.full((1, len(low)), math.log(deviation))
        self.log_deviation = network.tensor(start).requires_grad_()

    def parameters(self) -> list[Any]:
        return [*self.network.matrices, self.log_deviation]

    def draw(self, inputs: Any, allowed: Flags) -> tuple[Array, Array]:
        """Samples, and the logarithms of their densities up to a constant."""
        means = self.network(inputs).cpu().numpy()
        log_deviation = self.log_deviation.detach().cpu().numpy()
        noise = self.network.rng.standard_normal(means.shape, np.float32)
        return means + np.exp(log_deviation) * noise, -(noise**2 / 2 + log_deviation).sum(axis=1)

    def actions(self, samples: Array) -> Array:
        return in_box(samples, self.low, self.high)

    def assess(self, inputs: Any, allowed: Any, samples: Any) -> tuple[Any, Any, Any]:
        """The log densities of earlier samples, the entropy, and a penalty for leaving the box.

        Far outside it all samples are clipped alike, so no reward could bring the mean back.
        """
        means = self.network(inputs)
        noise = (samples - means) * torch.exp(-self.log_deviation)
        excess = means - means.detach().clamp(*self._reach)
        entropy = self.log_deviation.sum()
        return -noise.square().sum(dim=1) / 2 - entropy, entropy, excess.square().mean()


class CategoricalActor:
    """The network gives a logit for each action."""

    low = high = np.zeros(0)

    def __init__(self, network: Network) -> None:
        self.network = network

    def parameters(self) -> list[Any]:
        return self.network.matrices

    def draw(self, inputs: Any, allowed: Flags) -> tuple[Array, Array]:
        """Allowed actions, and the logarithms of their probabilities."""
        logs = self._logs(inputs, self.network.tensor(allowed)).cpu().numpy()
        samples = (logs + self.network.rng.gumbel(size=logs.shape)).argmax(axis=1)
        return samples, logs[np.arange(len(logs)), samples]

    def actions(self, samples: Array) -> Array:
        return samples

    def assess(self, inputs: Any, allowed: Any, samples: Any) -> tuple[Any, Any, Any]:
        """The log probabilities of earlier samples, the mean entropy, and no penalty."""
        logs = self._logs(inputs, allowed)
        entropy = -(logs.exp() * logs).sum(dim=1).mean()
        return logs.gather(1, samples.long()[:, None])[:, 0], entropy, 0.0

    def _logs(self, inputs: Any, allowed: Any) -> Any:
        return self.network(inputs).masked_fill(allowed == 0, FORBIDDEN).log_softmax(dim=1)
