"""Reservoirs with drawn weather and demands."""

from typing import Any, ClassVar, Literal

from morl.benchmarks.common.keys import Spread, refuse_beside_preset, varied
from morl.benchmarks.water_reservoir.instance import WaterReservoirInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class WaterReservoir(Family[WaterReservoirInstance]):
    """Release water against floods and demand.

    Attributes
    ----------
    preset
        The published problem. Without it, the inflow, the flood level and the demand each vary by
        up to the share `spread`.
    """

    instance_type: ClassVar[type[Instance]] = WaterReservoirInstance

    preset: Literal["standard"] | None = None
    spread: Spread = 0.2

    def check(self) -> None:
        refuse_beside_preset(self, "spread")

    def draw(self, draws: Draws) -> dict[str, Any]:
        keys = "inflow_mean", "inflow_deviation", "flood_level", "water_demand"
        return {} if self.preset else varied(draws, self.instance_type, keys, self.spread)
