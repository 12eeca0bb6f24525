"""The optimal feedback for some weights, as a policy that can be played and stored."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from morl.benchmarks.regulator.riccati import Feedback, optimal_feedback
from morl.benchmarks.regulator.system import System
from morl.benchmarks.regulator.warp import Warp, draw_warp, recover_state, shifted
from morl.core.arrays import Array, Floats
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, CLOCK, World, act, counting
from morl.errors import InputError


class _Law(NamedTuple):
    gains: Floats
    offsets: Floats
    steps: int
    warp: Warp
    state: Floats
    action: Floats


@dataclass(frozen=True, eq=False)
class RegulatorPolicy(Policy):
    """Undoes the warp, and acts as is best for `weights` where there is no action limit.

    The policies of a front share their system, and each works out its gains when it is played.

    Attributes
    ----------
    gains, offsets : (stages, m, n), (stages, m)
        If there are any stages, this feedback serves instead. A plan has offsets alone.
    """

    kind: ClassVar[str] = "regulator"
    deterministic: ClassVar[bool] = True

    system: System
    warp: float
    warp_seed: int
    weights: Floats
    gains: Floats
    offsets: Floats

    def feedback(self) -> Feedback:
        if len(self.offsets):
            n, m = self.system.controls.shape
            gains = self.gains if len(self.gains) else np.zeros((len(self.offsets), m, n))
            return Feedback(gains[:, None], self.offsets[:, None])
        return optimal_feedback(self.system, self.weights[None])[0]

    def start(self, seed: int | None = None) -> Act:
        law, clock = _law(self), itertools.count()

        def choose(observation: Any) -> Floats:
            seen = np.array(observation, dtype=float).ravel()
            self._check_sizes(len(seen), len(law.action))
            _choose(law, seen, next(clock))
            return law.action.copy()

        return choose

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool]:
        self._check_sizes(len(world.observation), world.action_size)
        return partial(_play, world, _law(self))

    def _check_sizes(self, observed: int, actions: int) -> None:
        n, m = self.system.controls.shape
        if observed < n or actions != m:
            raise InputError(
                f"this policy is for {n} states and {m} actions, not {observed} and {actions}"
            )

    def to_arrays(self) -> dict[str, Array]:
        own = {key: part for key, part in vars(self).items() if key != "system"}
        return {key: np.asarray(part) for key, part in (self.system._asdict() | own).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        parts: dict[str, Any] = {key: a if a.ndim else a.item() for key, a in arrays.items()}
        return cls(System(**{key: parts.pop(key) for key in System._fields}), **parts)


@lru_cache(maxsize=8)
def _fixed_parts(policy: RegulatorPolicy) -> tuple[Floats, Floats, int, Warp]:
    """Kept for the next episode, but not for each of a front's thousands of policies."""
    gains, offsets = (np.array(part[:, 0], order="C") for part in policy.feedback())
    warp = draw_warp(policy.system, policy.warp, policy.warp_seed)
    return gains, offsets, policy.system.steps, warp


def _law(policy: RegulatorPolicy) -> _Law:
    n, m = policy.system.controls.shape
    return _Law(*_fixed_parts(policy), np.zeros(n), np.zeros(m))


@kernel
def _choose(law: _Law, observation: Array, step: int) -> None:
    stage = max(0, len(law.gains) - max(1, law.steps - step))
    recover_state(law.warp, observation, law.state)
    for row in range(len(law.action)):
        total = law.offsets[stage, row]
        for column in range(len(law.state)):
            total += law.gains[stage, row, column] * law.state[column]
        law.action[row] = shifted(law.warp, law.state, row, total, -1.0)


@rules_kernel
def _play(world: World, law: _Law) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        _choose(law, world.observation, world.counters[CLOCK])
        act(world, law.action)
    return True
