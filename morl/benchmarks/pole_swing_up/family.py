"""Hanging poles of drawn build."""

from typing import Any, ClassVar

from morl.benchmarks.cart_pole.family import BUILD
from morl.benchmarks.common.keys import Spread, varied
from morl.benchmarks.pole_swing_up.instance import PoleSwingUpInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class PoleSwingUp(Family[PoleSwingUpInstance]):
    """Swing a hanging pole up from a cart. `spread` varies the build, as in `CartPole`."""

    instance_type: ClassVar[type[Instance]] = PoleSwingUpInstance

    spread: Spread = 0.25

    def draw(self, draws: Draws) -> dict[str, Any]:
        return varied(draws, PoleSwingUpInstance, BUILD, self.spread)
