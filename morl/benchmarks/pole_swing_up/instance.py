"""One Pole Swing-Up problem."""

import math
from typing import ClassVar

from morl.benchmarks.cart_pole import instance as cart
from morl.core.simulator import Simulator

BOUNDS = (*cart.BOUNDS[:2], math.pi, 9.0)


class PoleSwingUpInstance(cart.CartInstance):
    """Swing a hanging pole up and slow it there, without leaving the track."""

    domain: ClassVar[str] = "pole-swing-up"

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"time": 0.001, "success": 1.0, "failure": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.pole_swing_up.rules import Params

        return self._cart_simulator(Params, BOUNDS, low=[-1.0, 0.0, -1.0], high=[0.0, 1.0, 0.0])
