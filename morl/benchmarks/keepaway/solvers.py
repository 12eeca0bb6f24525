"""The fixed keepers that learners are compared with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from morl.benchmarks.keepaway.features import hand_coded
from morl.benchmarks.keepaway.instance import BOUNDS
from morl.core.agent import AgentSolver, Spaces
from morl.core.arrays import Array
from morl.core.compile.kernel import rules_kernel
from morl.core.episodic_agent import EpisodicAgent
from morl.core.instance import Instance
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, World, act, counting
from morl.errors import InputError


@dataclass(frozen=True, eq=False)
class HandCodedPolicy(Policy):
    kind: ClassVar[str] = "keepaway-hand-coded"
    deterministic: ClassVar[bool] = True
    memoryless: ClassVar[bool] = True

    def start(self, seed: int | None = None) -> Act:
        return lambda observation: hand_coded(_checked(np.array(observation, dtype=float)))

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        _checked(world.observation)
        return partial(_play, world) if world.n_actions == 3 else None


def _checked(observation: Array) -> Array:
    if observation.shape != BOUNDS.shape:
        raise InputError(f"a keeper reads 13 features, not an array of shape {observation.shape}")
    return observation


@rules_kernel
def _play(world: World) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        act(world, hand_coded(world.observation))
    return True


class KeepawayHandCoded(AgentSolver):
    """The hand-coded keeper: holds until a taker is near, then passes to an open team-mate."""

    name: ClassVar[str] = "keepaway-hand-coded"

    def check(self, instance: Instance) -> None:
        self.require(instance.domain == "keepaway", "the domain keepaway", instance)

    def new_agent(self, spaces: Spaces, seed: int) -> EpisodicAgent:
        return EpisodicAgent(spaces, seed, HandCodedPolicy())
