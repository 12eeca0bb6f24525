"""From observations and weights to a network's inputs, whatever their kind and scale."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from morl.algorithms.scalar.features import observation_bounds
from morl.core.arrays import Array, Floats, Ints
from morl.errors import InputError

MOST_INDICATORS = 4096


def flat_rows(observations: Any, n: int) -> Array:
    """A row for each of n observations; of dictionaries, in the keys' alphabetical order."""
    if isinstance(observations, dict):
        return np.hstack([flat_rows(observations[key], n) for key in sorted(observations)])
    return np.reshape(observations, (n, -1))


def checked_query(observations: Any, weights: Any, size: int, d: int) -> tuple[Array, Floats]:
    """Rows of `size` observed numbers, and rows of d weights that sum to 1."""
    weights = np.atleast_2d(np.asarray(weights, dtype=float))
    n, given = len(weights), flat_rows(observations, 1).size
    if weights.shape != (n, d) or given != n * size:
        raise InputError(
            f"this agent takes {d} weights and {size} observed numbers in each row, "
            f"not {weights.shape[1]} and {given / n:g}"
        )
    total = abs(weights).sum(axis=1, keepdims=True)
    return flat_rows(observations, n), weights / np.where(total, total, 1)


class Inputs(NamedTuple):
    """After the weights, input i is `(observation[entries[i]] - offsets[i]) * scales[i]`.

    With `indicators` it is instead 1 if that entry equals `offsets[i]`, and else 0.
    """

    indicators: bool
    entries: Ints
    offsets: Floats
    scales: Floats

    def of(self, observations: Array, weights: Floats, dtype: Any = np.float32) -> Array:
        """For `(n, size)` observations and `(n, d)` weights that sum to 1."""
        n, d = weights.shape
        inputs = np.empty((n, d + len(self.entries)), dtype)
        inputs[:, :d] = 2 * d * weights - 1
        read, rest = observations.take(self.entries, axis=1), inputs[:, d:]
        if self.indicators:
            rest[:] = read == self.offsets.astype(read.dtype)
        else:
            exact = np.result_type(read, dtype)
            np.multiply(read - self.offsets.astype(exact), self.scales.astype(exact), out=rest)
        return inputs


class InputFinder:
    """Adds inputs as observations show the need, so that padding and unseen values cost nothing.

    Whole numbers in a small range get an indicator for each value met. Any other entry becomes an
    input once it has varied, and is scaled so that all its values so far lie in [-1, 1].
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        low, high = (np.array(end, dtype=float) for end in observation_bounds(space))
        whole = np.dtype(space.dtype).kind in "biu"
        indicators = whole and bool((high - low + 1).sum() <= MOST_INDICATORS)
        self.inputs = Inputs(indicators, np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
        self._low, self._high = np.full(len(low), np.inf), np.full(len(low), -np.inf)

    def learn(self, observations: Array) -> None:
        """Earlier inputs keep their places."""
        indicators, entries, offsets, _ = self.inputs
        if indicators:
            known = set(zip(entries.tolist(), offsets.tolist(), strict=True))
            met = ((n, value) for n, row in enumerate(observations.T) for value in np.unique(row))
            new, values = np.reshape([pair for pair in met if pair not in known], (-1, 2)).T
            entries, offsets = np.r_[entries, new.astype(np.int64)], np.r_[offsets, values]
            self.inputs = Inputs(True, entries, offsets, np.ones(len(entries)))
            return
        self._low = low = np.minimum(self._low, observations.min(axis=0))
        self._high = high = np.maximum(self._high, observations.max(axis=0))
        new = np.setdiff1d(np.flatnonzero(high > low), entries)
        entries = np.r_[entries, new]
        offsets = np.r_[offsets, observations[:, new].mean(axis=0, dtype=float)]
        reach = np.maximum(high[entries] - offsets, offsets - low[entries])
        self.inputs = Inputs(False, entries, offsets, 1 / reach)
