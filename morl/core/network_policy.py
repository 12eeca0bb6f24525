"""A linear policy or a small neural network, with its weights in one vector for policy search."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from morl.core.arrays import Array, Floats
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.fields import flattened
from morl.core.policy import Act, Policy
from morl.core.simulator import Simulator
from morl.core.world import CHUNK, World, act, counting
from morl.errors import InputError


class _Network(NamedTuple):
    hidden_layer: Floats
    output_layer: Floats
    centre: Floats
    scale: Floats
    low: Floats
    high: Floats
    units: Floats  # 1, the scaled inputs, then the hidden units
    outputs: Floats


@dataclass(frozen=True, eq=False)
class NetworkPolicy(Policy):
    """Each output is linear in the inputs and in `hidden` tanh units; with none it is linear.

    Attributes
    ----------
    weights
        For each hidden unit its bias and input weights; then for each output its bias, input
        weights and hidden weights.
    centre, scale : (inputs,)
        The inputs are `(observation - centre) * scale`.
    low, high : (outputs,)
        The outputs are clipped to these bounds.
    discrete
        The action is the number of the largest output, not the outputs themselves.
    """

    kind: ClassVar[str] = "network"
    deterministic: ClassVar[bool] = True
    memoryless: ClassVar[bool] = True

    weights: Floats
    centre: Floats
    scale: Floats
    low: Floats
    high: Floats
    hidden: int = 0
    discrete: bool = False

    def __post_init__(self) -> None:
        for name in ("weights", "centre", "scale", "low", "high"):
            object.__setattr__(self, name, np.array(getattr(self, name), dtype=float).ravel())
        if len(self.centre) != len(self.scale) or len(self.low) != len(self.high):
            raise InputError("a network needs a scale for each centre and a high for each low")
        size = _size(len(self.centre), self.hidden, len(self.low))
        if self.hidden < 0 or len(self.weights) != size or not np.isfinite(self.weights).all():
            raise InputError(
                f"a network of {len(self.centre)} inputs, {self.hidden} hidden units and "
                f"{len(self.low)} outputs needs {size} finite weights, not these "
                f"{len(self.weights)}"
            )

    @classmethod
    def blank(cls, simulator: Simulator, hidden: int = 0, normalise: bool = True) -> Self:
        """All weights zero. `normalise` maps each bounded observation to [-1, 1]."""
        seen, size = simulator.observation_space, simulator.observation_size
        centre, scale = np.zeros(size), np.ones(size)
        if normalise and isinstance(seen, spaces.Box):
            least, most = seen.low.ravel().astype(float), seen.high.ravel().astype(float)
            bounded = (least < most) & (np.maximum(-least, most) < 1e30)
            centre[bounded] = (least[bounded] + most[bounded]) / 2
            scale[bounded] = 2 / (most[bounded] - least[bounded])
        if isinstance(simulator.action_space, spaces.Box):
            low, high = simulator.action_space.low, simulator.action_space.high
        else:
            high = np.full(simulator.n_actions, np.inf)
            low = -high
        weights = np.zeros(_size(size, hidden, len(low)))
        return cls(weights, centre, scale, low, high, hidden, simulator.discrete_actions)

    def with_weights(self, weights: ArrayLike) -> Self:
        return replace(self, weights=np.asarray(weights))

    def start(self, seed: int | None = None) -> Act:
        return self

    def __call__(self, observation: Any) -> Any:
        flat, network = np.array(flattened(observation), dtype=float).ravel(), self._network()
        self._check_inputs(flat)
        largest = _forward(network, flat)
        return largest if self.discrete else network.outputs

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool]:
        self._check_inputs(world.observation)
        if len(self.low) != (world.n_actions if self.discrete else world.action_size):
            raise InputError(
                f"this network gives {_actions(len(self.low), self.discrete)}, but the problem "
                f"takes {_actions(world.n_actions or world.action_size, world.n_actions > 0)}"
            )
        return partial(
            _play_discrete if self.discrete else _play_continuous, world, self._network()
        )

    def _check_inputs(self, observation: Array) -> None:
        if len(observation) != len(self.centre):
            raise InputError(
                f"this network reads {len(self.centre)} numbers, not {len(observation)}"
            )

    def _network(self) -> _Network:
        n_inputs = 1 + len(self.centre)
        split = self.hidden * n_inputs
        return _Network(
            self.weights[:split].reshape(self.hidden, n_inputs),
            self.weights[split:].reshape(len(self.low), n_inputs + self.hidden),
            self.centre,
            self.scale,
            self.low,
            self.high,
            np.ones(n_inputs + self.hidden),
            np.zeros(len(self.low)),
        )


def _actions(count: int, discrete: bool) -> str:
    return f"one of {count} actions" if discrete else f"actions of {count} numbers"


def _size(inputs: int, hidden: int, outputs: int) -> int:
    return hidden * (1 + inputs) + outputs * (1 + inputs + hidden)


@kernel(inline=True)
def _weighted_sum(layer: Floats, row: int, units: Floats) -> float:
    total = 0.0
    for unit in range(layer.shape[1]):
        total += layer[row, unit] * units[unit]
    return total


@kernel
def _forward(network: _Network, observation: Array) -> int:
    """Fill `network.outputs`, and return the number of the largest."""
    units, outputs, n_inputs = network.units, network.outputs, len(observation)
    for entry in range(n_inputs):
        units[1 + entry] = (observation[entry] - network.centre[entry]) * network.scale[entry]
    for unit in range(len(network.hidden_layer)):
        units[1 + n_inputs + unit] = math.tanh(_weighted_sum(network.hidden_layer, unit, units))
    largest = 0
    for output in range(len(outputs)):
        value = _weighted_sum(network.output_layer, output, units)
        outputs[output] = min(max(value, network.low[output]), network.high[output])
        if outputs[output] > outputs[largest]:
            largest = output
    return largest


@rules_kernel
def _play_discrete(world: World, network: _Network) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        act(world, _forward(network, world.observation))
    return True


@rules_kernel
def _play_continuous(world: World, network: _Network) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        _forward(network, world.observation)
        act(world, network.outputs)
    return True
