"""The winds of the 2008 and 2009 competitions."""

from typing import Any, ClassVar, Literal

from morl.benchmarks.helicopter.instance import HelicopterInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws

# Means and deviations; the first is listed twice because it is twice as likely.
_NORTH_MIXTURE = ((0.0, 0.3), (0.0, 0.3), (-0.7, 0.1), (0.8, 0.2))


class Helicopter(Family[HelicopterInstance]):
    """Hover in an unknown wind (Whiteson, Tanner and White, 2010).

    Attributes
    ----------
    year
        2008 draws a constant `wind`, and 2009 the waves `north` and `east`.
    """

    instance_type: ClassVar[type[Instance]] = HelicopterInstance

    year: Literal[2008, 2009] = 2008

    def draw(self, draws: Draws) -> dict[str, Any]:
        if self.year == 2008:
            return {"wind": (_north_strength(draws), draws.uniform(-1, 1))}
        return {
            "north": [abs(_north_strength(draws)) for _ in range(4)],
            "east": [draws.uniform() for _ in range(4)],
        }


def _north_strength(draws: Draws) -> float:
    component = draws.choice(_NORTH_MIXTURE)
    while abs(strength := draws.normal(*component)) > 1:
        pass
    return strength
