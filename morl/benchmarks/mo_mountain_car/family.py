"""The published cars, and cars with drawn engines and gravity."""

from typing import Any, ClassVar, Literal

from morl.benchmarks.common.keys import Spread, refuse_beside_preset, varied
from morl.benchmarks.mo_mountain_car.instance import MOMountainCarInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws

_PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "3d": {"rewards": ("time", "move", "speed")},
    "timemove": {"rewards": ("time", "move")},
    "timespeed": {"rewards": ("time", "speed")},
    "continuous": {"rewards": ("time", "fuel"), "continuous": True, "horizon": 999},
}


class MOMountainCar(Family[MOMountainCarInstance]):
    """Rock a car out of a valley, sparing time and engine.

    Attributes
    ----------
    preset
        One of MO-Gymnasium's cars. Without one, the power and gravity each vary by up to the
        share `spread`.
    """

    instance_type: ClassVar[type[Instance]] = MOMountainCarInstance

    preset: Literal["standard", "3d", "timemove", "timespeed", "continuous"] | None = None
    spread: Spread = 0.2

    def check(self) -> None:
        refuse_beside_preset(self, "spread")

    def draw(self, draws: Draws) -> dict[str, Any]:
        if self.preset:
            return _PRESETS[self.preset]
        return varied(draws, self.instance_type, ("power", "gravity"), self.spread)
