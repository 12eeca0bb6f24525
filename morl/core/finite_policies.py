"""Deterministic policies with finite memory, which the judge can evaluate exactly."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from morl.core.arrays import Array, Ints
from morl.core.policy import Act, Policy
from morl.errors import InputError


def _numbering(rows: Array) -> dict[tuple[Any, ...], int]:
    return {tuple(row): number for number, row in enumerate(rows.tolist())}


@dataclass(frozen=True, eq=False)
class Plan(Policy):
    """A fixed sequence of actions. After the last, those from `loop_start` on repeat for ever.

    Attributes
    ----------
    actions : (steps,) integers, or (steps, size) floats
    loop_start
        By default only the last action repeats.
    """

    kind: ClassVar[str] = "plan"
    deterministic: ClassVar[bool] = True

    actions: Array
    loop_start: int = -1

    def __post_init__(self) -> None:
        object.__setattr__(self, "actions", np.array(self.actions, ndmin=1))
        if not -len(self.actions) <= self.loop_start < len(self.actions):
            raise InputError(
                f"a plan of {len(self.actions)} actions cannot loop from {self.loop_start}"
            )

    def start(self, seed: int | None = None) -> Act:
        actions = self.actions.tolist() if self.actions.ndim == 1 else list(self.actions.copy())
        sequence = itertools.chain(actions, itertools.cycle(actions[self.loop_start :]))
        return lambda observation: next(sequence)


@dataclass(frozen=True, eq=False)
class TablePolicy(Policy):
    """An action for each observation, and `fallback` for those not listed.

    Attributes
    ----------
    observations : (n, observation_size)
    actions : (n,)
    """

    kind: ClassVar[str] = "table"
    deterministic: ClassVar[bool] = True

    observations: Array
    actions: Ints
    fallback: int = 0

    @cached_property
    def _numbers(self) -> dict[tuple[Any, ...], int]:
        return _numbering(self.observations)

    def start(self, seed: int | None = None) -> Act:
        def act(observation: Any) -> int:
            number = self._numbers.get(tuple(np.ravel(observation).tolist()))
            return self.fallback if number is None else int(self.actions[number])

        return act


@dataclass(frozen=True, eq=False)
class Controller(Policy):
    """A graph whose nodes are memory: each observation follows an edge, and the node reached acts.

    An episode begins at node `entry`, whose own action is not used. Where a node has no edge for
    what is seen, the controller stays there and takes `fallback`. Several controllers can share
    their arrays and differ in `entry` alone.

    Attributes
    ----------
    watched : (w,)
        The entries of the flat observation that are read.
    sights : (k, w)
        The distinct values of those entries that edges name.
    actions : (n,)
        Each node's action.
    edge_offsets : (n + 1,)
        Node `i` has the edges from `edge_offsets[i]` up to `edge_offsets[i + 1]`.
    edge_sights, edge_targets : (e,)
        Each edge's row of `sights`, and the node that it leads to.
    """

    kind: ClassVar[str] = "controller"
    deterministic: ClassVar[bool] = True

    watched: Ints
    sights: Array
    actions: Ints
    edge_offsets: Ints
    edge_sights: Ints
    edge_targets: Ints
    entry: int = 0
    fallback: int = 0

    @cached_property
    def _numbers(self) -> dict[tuple[Any, ...], int]:
        return _numbering(self.sights)

    def start(self, seed: int | None = None) -> Act:
        node = self.entry

        def act(observation: Any) -> int:
            nonlocal node
            sight = self._numbers.get(tuple(np.ravel(observation)[self.watched].tolist()))
            for edge in range(self.edge_offsets[node], self.edge_offsets[node + 1]):
                if self.edge_sights[edge] == sight:
                    node = self.edge_targets[edge]
                    return int(self.actions[node])
            return self.fallback

        return act
