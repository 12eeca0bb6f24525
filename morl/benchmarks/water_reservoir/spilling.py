"""The policy of the reservoir's reference."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, ClassVar

import numpy as np

from morl.benchmarks.common.kernels import clip
from morl.benchmarks.water_reservoir.instance import CAPACITY
from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, World, act, counting, step_number
from morl.errors import InputError


@dataclass(frozen=True, eq=False)
class Spilling(Policy):
    """Release the demand as far as the water lasts, and also all that exceeds the step's reserve.

    Attributes
    ----------
    reserves : (steps,)
        The most water to keep at each step. The last one holds from then on.
    demand, normalised_action
        As in the instance.
    """

    kind: ClassVar[str] = "spilling"
    deterministic: ClassVar[bool] = True

    reserves: Floats
    demand: float
    normalised_action: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "reserves", np.array(self.reserves, dtype=float, ndmin=1))
        if self.reserves.ndim != 1 or not len(self.reserves):
            raise InputError(f"reserves must have the shape (steps,), not {self.reserves.shape}")

    @property
    def _settings(self) -> tuple[Floats, float, bool]:
        return self.reserves, float(self.demand), bool(self.normalised_action)

    def start(self, seed: int | None = None) -> Act:
        steps = count()

        def choose(observation: Any) -> Floats:
            return np.array([_action(*self._settings, next(steps), float(observation[0]))])

        return choose

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        if world.action_size != 1:
            return None
        return partial(_play, world, *self._settings, np.zeros(1))


@kernel
def _action(reserves: Floats, demand: float, normalised: bool, step: int, level: float) -> float:
    kept = clip(level - demand, 0.0, min(reserves[min(step, len(reserves) - 1)], CAPACITY))
    if not normalised:
        return level - kept
    return 1.0 - kept / min(level, CAPACITY) if level > 0.0 else 1.0


@rules_kernel
def _play(world: World, reserves: Floats, demand: float, normalised: bool, action: Floats) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        level = np.float64(world.observation[0])
        action[0] = _action(reserves, demand, normalised, step_number(world), level)
        act(world, action)
    return True
