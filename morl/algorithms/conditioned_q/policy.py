"""A trained network as plain arrays, which act without PyTorch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from morl.algorithms.conditioned.inputs import Inputs, checked_query
from morl.core.arrays import Array, Flags, Floats, Ints
from morl.core.policy import Act, Policy, batched

NORM_EPSILON = 1e-5


@dataclass(frozen=True, eq=False)
class ConditionedQPolicy(Policy):
    """Takes the allowed action whose vector of values is best for the preference.

    Attributes
    ----------
    first : (hidden, inputs)
    middle : (layers - 1, hidden, hidden)
    last : (actions, d, hidden)
        The layers' matrices.
    indicators, entries, offsets, scales
        The network's `Inputs`.
    """

    kind: ClassVar[str] = "conditioned-q"
    deterministic: ClassVar[bool] = True
    memoryless: ClassVar[bool] = True

    first: Array
    middle: Array
    last: Array
    indicators: bool
    entries: Ints
    offsets: Floats
    scales: Floats
    observation_size: int
    masked: bool

    def start(self, seed: int | None = None) -> Act:
        if self.masked:
            return batched(lambda seen, preference, mask: self.act(seen, preference, mask))
        return batched(lambda seen, preference: self.act(seen, preference))

    def act(self, observations: Any, weights: Any, mask: Flags | None = None) -> Ints:
        """An action for each row of `weights`, which is `(n, d)`."""
        weights = np.atleast_2d(np.asarray(weights, dtype=float))
        utilities = np.einsum("nad,nd->na", self.values(observations, weights), weights)
        allowed = True if mask is None else mask
        return np.asarray(np.where(allowed, utilities, -np.inf).argmax(axis=1))

    def values(self, observations: Any, weights: Any) -> Floats:
        """The network's `(n, actions, d)` values. Their utility is far more exact than they are."""
        d = self.last.shape[1]
        observations, weights = checked_query(observations, weights, self.observation_size, d)
        inputs = Inputs(self.indicators, self.entries, self.offsets, self.scales)
        x = inputs.of(observations, weights, float)
        *hidden, last = self._layers
        for matrix in hidden:
            x = x @ matrix.T
            x /= np.sqrt(np.einsum("nh,nh->n", x, x) / len(matrix) + NORM_EPSILON)[:, None]
            np.maximum(x, 0, out=x)
        return np.reshape(x @ last.T, (len(x), -1, d))

    @cached_property
    def _layers(self) -> list[Floats]:
        """In double precision, so that the size of a batch does not decide close choices."""
        hidden = [each.astype(float) for each in (self.first, *self.middle)]
        centred = [each - each.mean(axis=0) for each in hidden]  # the first half of layer norm
        return [*centred, np.concatenate(self.last, dtype=float)]
