"""One Cart-Pole problem, and the cart that Pole Swing-Up shares."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from morl.benchmarks.common.keys import Magnitude, Number, Positive, real_box
from morl.core.arrays import Array
from morl.core.instance import ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TICK, TRACK_END, STEEPEST, TOP_SPEED = 0.02, 2.4, math.radians(12), 6.0
BOUNDS = (TRACK_END + TICK * TOP_SPEED, TOP_SPEED, STEEPEST + TICK * TOP_SPEED, TOP_SPEED)
"""Of the observation. They leave room for the step that fails."""


class CartInstance(ScalarInstance):
    """A pole hinged on a cart that is pushed left or right."""

    cart_mass: Positive = 1.0
    pole_mass: Positive = 0.1
    half_length: Positive = 0.5
    force: Positive = 10.0
    force_noise: Magnitude = 0.0
    random_starts: bool = False

    def _cart_simulator(
        self, params: Callable[..., Any], bounds: tuple[float, ...], low: ArrayLike, high: ArrayLike
    ) -> Simulator:
        body = self.cart_mass, self.pole_mass, self.half_length
        return Simulator(
            params=params(*body, self.force, self.force_noise, self.random_starts, bounds),
            state_size=4,
            observation_space=real_box(np.negative(bounds), bounds),
            action_space=spaces.Discrete(2),
            reward_low=low,
            reward_high=high,
            deterministic=not (self.force_noise or self.random_starts),
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.cart_pole.drawing import draw_cart

        draw_cart(ax, state, 2 * self.half_length)


class CartPoleInstance(CartInstance):
    """Keep the pole within 12° of upright and the cart on its track."""

    domain: ClassVar[str] = "cart-pole"

    step_reward: Number = 1.0

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"balance": self.step_reward, "failure": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.cart_pole.rules import Params

        return self._cart_simulator(Params, BOUNDS, low=[0.0, -1.0], high=[1.0, 0.0])
