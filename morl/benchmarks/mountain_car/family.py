"""Mountain Cars with drawn engines, sensors or gravity."""

from typing import Any, ClassVar, Literal

from morl.benchmarks.mountain_car.instance import MountainCarInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class MountainCar(Family[MountainCarInstance]):
    """Rock an underpowered car out of a valley.

    Attributes
    ----------
    variant
        "generalised" (2008) draws the engine's power and distorts the sensors. "non-stationary"
        (NIPS 2006) draws a cycle of gravities. "delayed" (ICML 2006) and "plain" draw nothing.
    """

    instance_type: ClassVar[type[Instance]] = MountainCarInstance

    variant: Literal["plain", "generalised", "delayed", "non-stationary"] = "generalised"

    def draw(self, draws: Draws) -> dict[str, Any]:
        if self.variant == "plain":
            return {}
        if self.variant == "delayed":
            return {"action_repeat": 20, "delay": 10}
        if self.variant == "non-stationary":
            return {"gravities": [draws.uniform(0.0015, 0.0035) for _ in range(10)]}
        keys = {"acceleration_bias": draws.uniform(0.8, 1.2), "acceleration_noise": 0.05}
        for sensor in ("position", "velocity"):
            keys[f"{sensor}_scale"] = draws.uniform(0.25, 1)
            keys[f"{sensor}_offset"] = draws.uniform(-1, 1)
            keys[f"{sensor}_noise_divisor"] = draws.uniform(5, 20)
        return {**keys, "observation_bounds": "wide"}
