"""The arms of 2009, with their own targets or with new ones."""

import math
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from morl.benchmarks.octopus import geometry
from morl.benchmarks.octopus.instance import OctopusInstance
from morl.benchmarks.octopus.variants import VARIANTS
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws

Share = Annotated[float, Field(ge=0, le=2)]

_CLEARANCE = 1.5


class Octopus(Family[OctopusInstance]):
    """Reach a target with a muscular arm (Whiteson, Tanner and White, 2010).

    Attributes
    ----------
    variant
        Which of the competition's arms to use; `upper` and `lower` give one of your own.
    original_target
        Keep the variant's own target instead of drawing one.
    distance
        The range of the target's distance from the base, as shares of the arm's length.
    """

    instance_type: ClassVar[type[Instance]] = OctopusInstance

    variant: Literal[1, 2, 3] = 3
    original_target: bool = False
    distance: tuple[Share, Share] = (0.2, 0.7)

    def check(self) -> None:
        if self.distance[0] > self.distance[1]:
            raise ValueError(f"distance={self.distance} must be given as (low, high)")

    def draw(self, draws: Draws) -> dict[str, Any]:
        keys = VARIANTS[self.variant]
        if self.original_target:
            return keys
        points = OctopusInstance(**{**keys, **self.fixed}).points
        radius = draws.uniform(*self.distance) * geometry.reach(points)
        angle = draws.uniform(0, math.tau)
        target = points[0].mean() + radius * complex(math.cos(angle), math.sin(angle))
        # Rounded, because `cos` and `sin` differ between platforms in the last digit.
        return {**keys, "target": (round(target.real, 3), round(target.imag, 3))}

    def accepts(self, instance: OctopusInstance) -> bool:
        """A drawn target keeps clear of the arm, so that there is something to learn."""
        if self.original_target or "target" in self.fixed:
            return True
        return bool(abs(instance.points - complex(*instance.target)).min() >= _CLEARANCE)

    def advice(self) -> str:
        return f"widen distance={self.distance}, as targets lie {_CLEARANCE} or more from the arm"
