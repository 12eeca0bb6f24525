"""A policy that draws at random and can be stored."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from morl.core.arrays import Array, Flags, Floats
from morl.core.policy import Act, ActSpec, Policy
from morl.core.row_index import ABSENT, RowIndex, find_rows, index_of
from morl.errors import InputError
from morl.evaluation.sampling import Sampler, checked_probabilities


@dataclass(frozen=True, eq=False)
class StochasticTable(Policy):
    """The probability of each action for each observation.

    For an observation that is not listed, all allowed actions are equally likely.

    Attributes
    ----------
    observations : (n, observation_size)
    probabilities : (n, actions)
    """

    kind: ClassVar[str] = "stochastic-table"
    memoryless: ClassVar[bool] = True

    observations: Array
    probabilities: Floats

    def __post_init__(self) -> None:
        seen = np.array(self.observations)
        if (
            seen.ndim != 2
            or np.ndim(self.probabilities) != 2
            or len(seen) != len(self.probabilities)
        ):
            raise InputError(
                "a table needs observations of shape (n, size) and probabilities of shape "
                f"(n, actions), not {seen.shape} and {np.shape(self.probabilities)}"
            )
        object.__setattr__(self, "observations", seen)
        shares = checked_probabilities(self.probabilities, seen, None)
        object.__setattr__(self, "probabilities", shares)

    @cached_property
    def _index(self) -> RowIndex:
        index = index_of(np.ascontiguousarray(self.observations, dtype=float))
        if index.size[0] < len(self.observations):
            raise InputError("a policy lists the same observation twice")
        return index

    def start(self, seed: int | None = None) -> Act:
        return Sampler(ActSpec(self._look_up, ("mask",), True), seed)

    def _look_up(self, observations: Array, mask: Flags | None = None) -> Floats:
        seen = np.ascontiguousarray(observations, dtype=float).reshape(len(observations), -1)
        size, n_actions = self.observations.shape[1], self.probabilities.shape[1]
        allowed = np.ones((len(seen), n_actions), dtype=np.bool_) if mask is None else mask
        if (seen.shape[1], allowed.shape[1]) != (size, n_actions):
            raise InputError(
                f"this table is for observations of {size} entries and {n_actions} actions, not "
                f"{seen.shape[1]} and {allowed.shape[1]}"
            )
        allowed = allowed | ~allowed.any(axis=1, keepdims=True)
        shares, rows = allowed / allowed.sum(axis=1, keepdims=True), find_rows(self._index, seen)
        shares[rows != ABSENT] = self.probabilities[rows[rows != ABSENT]]
        return np.asarray(shares)
