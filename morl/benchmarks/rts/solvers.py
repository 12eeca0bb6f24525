"""A scripted player for the learner's side."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from morl.benchmarks.rts import layout
from morl.benchmarks.rts.script import MEMORY_SIZE, Script, give_orders
from morl.core.agent import AgentSolver, Spaces
from morl.core.arrays import Array, Floats, Ints
from morl.core.compile.kernel import rules_kernel
from morl.core.episodic_agent import EpisodicAgent
from morl.core.instance import Instance
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, World, act, counting
from morl.errors import InputError


@dataclass(frozen=True, eq=False)
class ScriptedPolicy(Policy):
    kind: ClassVar[str] = "rts-script"
    deterministic: ClassVar[bool] = True

    workers: int
    marines: int
    wave: int

    def start(self, seed: int | None = None) -> Act:
        script, memory = (self.workers, self.marines, self.wave), np.zeros(MEMORY_SIZE, np.int64)

        def choose(observation: Any) -> Floats:
            view = np.array(observation, dtype=np.int32)
            give_orders(script, layout.LEARNER, view, memory, orders := _no_orders(view))
            return orders

        return choose

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        script, orders = (self.workers, self.marines, self.wave), _no_orders(world.observation)
        if len(orders) != world.action_size:
            return None
        return partial(_play, world, script, np.zeros(MEMORY_SIZE, np.int64), orders)


def _no_orders(view: Array) -> Floats:
    units, rest = divmod(view.size - 1 - layout.PATCHES * (layout.SHOWN + 1), 2 * layout.SHOWN + 2)
    rows = view.ravel()[1 : 1 + max(2 * units, 0) * layout.SHOWN]
    places = np.append(rows[layout.X :: layout.SHOWN], rows[layout.Y :: layout.SHOWN])
    if view.ndim != 1 or units < 1 or rest or not (abs(places) < layout.MAP_SIZE).all():
        raise InputError(f"this observation of shape {view.shape} is not one of the domain rts")
    return np.zeros(units * layout.ORDER_SIZE)


@rules_kernel
def _play(world: World, script: Script, memory: Ints, orders: Floats) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        give_orders(script, layout.LEARNER, world.observation, memory, orders)
        act(world, orders)
    return True


class RtsScript(AgentSolver):
    """A scripted RTS player: builds by a patch, mines, and attacks once it has a large army.

    Attributes
    ----------
    workers, marines
        How many of each it keeps.
    wave
        The number of marines that sets off an attack.
    """

    name: ClassVar[str] = "rts-script"

    workers: int = Field(default=8, ge=1, le=1000)
    marines: int = Field(default=1000, ge=0, le=1000)
    wave: int = Field(default=20, ge=1, le=1000)

    def check(self, instance: Instance) -> None:
        self.require(instance.domain == "rts", "the domain rts", instance)

    def new_agent(self, spaces: Spaces, seed: int) -> EpisodicAgent:
        return EpisodicAgent(spaces, seed, ScriptedPolicy(self.workers, self.marines, self.wave))
