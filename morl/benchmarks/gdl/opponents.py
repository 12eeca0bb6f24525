"""Who plays the other roles. A learner is kept in the instance as the table of its moves."""

import os
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from morl.core.agent import Agent
from morl.core.arrays import Array
from morl.core.finite_policies import TablePolicy
from morl.core.registry import READERS
from morl.core.settings import Settings
from morl.errors import InputError


class Table(Settings):
    """The action for each observation, by `code_of`. Elsewhere the role plays at random."""

    facts: int
    moves: dict[Annotated[str, Field(pattern="^([0-9a-f]{2})*$")], Annotated[int, Field(ge=0)]]

    def observations(self) -> Array:
        packed = np.frombuffer(bytes.fromhex("".join(self.moves)), np.uint8)
        return np.unpackbits(packed.reshape(len(self.moves), -(-self.facts // 8)), 1, self.facts)


Opponent: TypeAlias = Literal["random", "mcts"] | Table


def code_of(observation: Array) -> str:
    return np.packbits(observation > 0).tobytes().hex()


def as_opponent(given: Any) -> Any:
    """Take a name, a saved learner's path, a learner, or its policy."""
    if isinstance(given, dict | Table) or given in ("random", "mcts"):
        return given
    if isinstance(given, str | os.PathLike):
        if not os.path.exists(given):
            raise InputError(f"an opponent is random, mcts or a saved learner, not {given!r:.60}")
        given = READERS["learner"](given)
    policy = next(iter(given.progress().policies), None) if isinstance(given, Agent) else given
    if not isinstance(policy, TablePolicy):
        raise InputError(f"an opponent must have learnt a table, and {given!r:.60} has not")
    moves = dict(zip(map(code_of, policy.observations), policy.actions.tolist(), strict=True))
    return Table(facts=policy.observations.shape[1], moves=moves)
