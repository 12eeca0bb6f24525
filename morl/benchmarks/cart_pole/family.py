"""Carts and poles of drawn build."""

from typing import Any, ClassVar

from morl.benchmarks.cart_pole.instance import CartPoleInstance
from morl.benchmarks.common.keys import Spread, varied
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws

BUILD = ("cart_mass", "pole_mass", "half_length", "force")


class CartPole(Family[CartPoleInstance]):
    """Balance a pole on a cart.

    Attributes
    ----------
    spread
        The two masses, the length and the force each differ by up to this share of their default.
    """

    instance_type: ClassVar[type[Instance]] = CartPoleInstance

    spread: Spread = 0.25

    def draw(self, draws: Draws) -> dict[str, Any]:
        return varied(draws, CartPoleInstance, BUILD, self.spread)
