"""The published seas, and seas with drawn beds and treasures."""

import itertools
from typing import Any, ClassVar, Literal

from pydantic import Field

from morl.benchmarks.deep_sea_treasure.instance import DEPTHS, DeepSeaTreasureInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws

_CONCAVE = (1, 2, 3, 5, 8, 16, 24, 50, 74, 124)
_EMPTY_HALF = (10, 9, 7, 7, 4, 4, 4, 3, 2, 1)


class DeepSeaTreasure(Family[DeepSeaTreasureInstance]):
    """Dive for one treasure; the richer lie further off.

    Attributes
    ----------
    preset
        A published map. Without one, the sea bed and the treasures are drawn.
    n_treasures
        Of a drawn map; or how many columns the stochastic preset keeps.
    """

    instance_type: ClassVar[type[Instance]] = DeepSeaTreasureInstance

    preset: Literal["convex", "concave", "mirrored", "stochastic"] | None = None
    n_treasures: int = Field(10, ge=1, le=500)

    def check(self) -> None:
        fewest = 1 if self.preset == "stochastic" else 10
        if self.preset and not fewest <= self.n_treasures <= 10:
            raise ValueError(f"the {self.preset} map has 10 treasures, not {self.n_treasures}")

    def draw(self, draws: Draws) -> dict[str, Any]:
        count = self.n_treasures
        match self.preset:
            case "convex":
                return {}
            case "concave":
                return {"treasures": (*_CONCAVE, 0)}
            case "mirrored":
                treasures = (0,) * 10 + _CONCAVE
                return {"depths": _EMPTY_HALF + DEPTHS, "treasures": treasures, "start_column": 10}
            case "stochastic":
                kept = {"depths": DEPTHS[:count], "treasures": _CONCAVE[:count]}
                return {**kept, "forward_only": True, "slip": 0.2}
        # The last is always the deepest possible, so that all instances have the same spaces.
        depths = [*sorted(1 + draws.below(count) for _ in range(count - 1)), count]
        gains = (1 + draws.below(20) for _ in range(count))
        return {"depths": depths, "treasures": list(itertools.accumulate(gains))}
