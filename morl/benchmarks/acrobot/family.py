"""Acrobots with drawn goals, clocks and sensors."""

import math
from typing import Any, ClassVar, Literal

from morl.benchmarks.acrobot.instance import LARGEST_DISTORTION, AcrobotInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Acrobot(Family[AcrobotInstance]):
    """Swing two links up by a torque at their joint.

    Attributes
    ----------
    variant
        "generalised" draws as the 2009 competition did; "plain" draws nothing.
    """

    instance_type: ClassVar[type[Instance]] = AcrobotInstance

    variant: Literal["plain", "generalised"] = "generalised"

    def draw(self, draws: Draws) -> dict[str, Any]:
        if self.variant == "plain":
            return {}
        keys = {
            "goal_height": round(draws.uniform(0.8, 1.9), 1),
            "dt": round(draws.uniform(0.01, 0.09), 2),
        }
        for link in "12":
            keys[f"angle{link}_offset"] = draws.uniform(-math.pi, math.pi)
            keys[f"rate{link}_scale"] = draws.uniform(0.1, LARGEST_DISTORTION)
            keys[f"rate{link}_offset"] = draws.uniform(-1, LARGEST_DISTORTION)
        return {
            **keys,
            "eight_actions": True,
            "random_starts": True,
            "observation_bounds": "wide",
            "horizon": round(50 / keys["dt"]),  # the 200 simulated seconds of the plain problem
        }
