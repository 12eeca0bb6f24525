"""Policies that push as Pontryagin's maximum principle says an optimal one must.

The costate is what a little more velocity and position are worth. It follows from its first value
by the adjoint equations, and the best push depends on the worth of velocity alone. So a few
numbers, whatever the weights of the objectives, describe a whole way out of the valley.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from morl.benchmarks.common.kernels import clip
from morl.benchmarks.mountain_car.instance import LEFT
from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, World, act, counting, step_number
from morl.errors import InputError

START, WALL, FORWARD_COST, REVERSE_COST, SPEED_PAY, N_NUMBERS = 0, 2, 4, 5, 6, 7
"""An extremal: the costate at the start and after the left wall, then three prices."""
VELOCITY, POSITION = range(2)

_WALL = float(np.float32(LEFT))
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Extremals(Policy):
    """Follow the extremal of the stretch in which the car starts.

    Attributes
    ----------
    borders : (k - 1,)
        The positions between the stretches, ascending.
    extremals : (k, 7)
    gravity, gamma, continuous
        As in the instance.
    """

    kind: ClassVar[str] = "extremals"
    deterministic: ClassVar[bool] = True

    borders: Floats
    extremals: Floats
    gravity: float
    gamma: float
    continuous: bool

    def __post_init__(self) -> None:
        for name in "borders", "extremals":
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), dtype=float))
        fits = self.extremals.shape == (self.borders.size + 1, N_NUMBERS)
        if not (fits and np.isfinite(self.extremals).all() and 0 < self.gamma <= 1):
            raise InputError(
                f"{self.borders.size} borders need finite extremals of the shape "
                f"{self.borders.size + 1, N_NUMBERS} and a gamma in (0, 1], not "
                f"{self.extremals.shape} and {self.gamma}"
            )

    def _begun(self, position: float) -> tuple[Floats, Floats, float, float, bool]:
        extremal = self.extremals[np.searchsorted(self.borders, position)]
        return extremal, np.zeros(2), float(self.gravity), float(self.gamma), bool(self.continuous)

    def start(self, seed: int | None = None) -> Act:
        begun = None

        def choose(observation: Any) -> Floats | int:
            nonlocal begun
            position, velocity = map(float, observation)
            first, begun = begun is None, begun or self._begun(position)
            push = next_push(*begun, first, position, velocity)
            return np.array([push]) if self.continuous else int(push) + 1

        return choose

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        fits = world.action_size == 1 if self.continuous else world.n_actions == 3
        if not fits or len(world.observation) != 2:
            return None
        begun = self._begun(float(world.observation[0]))
        if self.continuous:
            return partial(_play_pushes, world, *begun[:-1], np.zeros(1))
        return partial(_play_choices, world, *begun[:-1])


@kernel(inline=True)
def next_push(
    extremal: Floats,
    costate: Floats,
    gravity: float,
    gamma: float,
    continuous: bool,
    first: bool,
    position: float,
    velocity: float,
) -> float:
    """Bring the costate up to the observed state, and push if that is worth its cost."""
    if first or position <= _WALL:  # the wall stops the car, whatever came before
        at = START if first else WALL
        worth, costate[POSITION] = extremal[at + VELOCITY], extremal[at + POSITION]
    else:
        paid = math.copysign(extremal[SPEED_PAY], velocity)
        worth = clip((costate[VELOCITY] - costate[POSITION] - paid) / gamma, -_LARGEST, _LARGEST)
        bend = 3.0 * gravity * math.sin(3.0 * position)
        costate[POSITION] = clip(costate[POSITION] / gamma - bend * worth, -_LARGEST, _LARGEST)
    costate[VELOCITY] = worth
    if -extremal[REVERSE_COST] <= worth <= extremal[FORWARD_COST]:
        return 0.0
    return clip(worth, -1.0, 1.0) if continuous else math.copysign(1.0, worth)


@rules_kernel
def _play_choices(
    world: World, extremal: Floats, costate: Floats, gravity: float, gamma: float
) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        first, seen = step_number(world) == 0, world.observation
        x, v = np.float64(seen[0]), np.float64(seen[1])
        act(world, int(next_push(extremal, costate, gravity, gamma, False, first, x, v)) + 1)
    return True


@rules_kernel
def _play_pushes(
    world: World, extremal: Floats, costate: Floats, gravity: float, gamma: float, action: Floats
) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        first, seen = step_number(world) == 0, world.observation
        x, v = np.float64(seen[0]), np.float64(seen[1])
        action[0] = next_push(extremal, costate, gravity, gamma, True, first, x, v)
        act(world, action)
    return True
