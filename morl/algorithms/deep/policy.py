"""A trained network as a policy that is stored as plain arrays."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from morl.core.arrays import Array, Flags, Floats, Ints
from morl.core.fields import flattened
from morl.core.policy import Act, Policy
from morl.errors import import_extra


@dataclass(frozen=True, eq=False)
class DeepPolicy(Policy):
    """It draws from the softmax of its outputs if `samples`, and is else ε-greedy."""

    kind: ClassVar[str] = "deep"

    weights: Array
    shape: Ints
    scale: Floats
    n_actions: int
    hidden: int
    dueling: bool
    samples: bool
    epsilon: float
    masked: bool = False

    @cached_property
    def _network(self) -> Any:
        torch = import_extra("torch", "deep")
        from morl.algorithms.deep.network import Network, best_device

        # Making a network draws first weights, which must not disturb one that is learning.
        with torch.random.fork_rng(devices=[]):
            shape = tuple(self.shape.tolist())
            network = Network(shape, self.scale, self.n_actions, self.hidden, self.dueling)
        torch.nn.utils.vector_to_parameters(torch.tensor(self.weights), network.parameters())
        return network.requires_grad_(False).to(best_device("auto"))

    def start(self, seed: int | None = None) -> Act:
        rng = np.random.default_rng(seed)

        def choose(observation: Any, mask: Flags | None = None) -> int:
            allowed = np.arange(self.n_actions) if mask is None else np.flatnonzero(mask)
            if rng.random() < self.epsilon:
                return int(allowed[rng.integers(len(allowed))])
            scores = (
                self._network(np.asarray(flattened(observation))[None])[0][0].cpu().numpy()[allowed]
            )
            return int(allowed[np.argmax(scores + self.samples * rng.gumbel(size=len(scores)))])

        if self.masked:  # it asks the judge for the mask, and still serves a caller that has none
            vars(choose)["__signature__"] = inspect.signature(lambda observation, mask: None)
        return choose
