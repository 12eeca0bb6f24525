"""Fields with drawn mines."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from morl.benchmarks.common.keys import refuse_beside_preset
from morl.benchmarks.minecart.instance import MinecartInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Minecart(Family[MinecartInstance]):
    """Drive to mines, dig two ores and bring them home, on little fuel.

    Attributes
    ----------
    preset
        The published mines, with random or fixed yields. Without one, mines are drawn that overlap
        neither each other nor the base.
    """

    instance_type: ClassVar[type[Instance]] = MinecartInstance

    preset: Literal["standard", "deterministic"] | None = None
    n_mines: int = Field(5, ge=1, le=8)

    def check(self) -> None:
        refuse_beside_preset(self, "n_mines")

    def draw(self, draws: Draws) -> dict[str, Any]:
        if self.preset:
            return {"deviation": 0.0} if self.preset == "deterministic" else {}
        # Each mine lies in a square of its own, of a 3 × 3 lattice whose first holds the base.
        mines = []
        for square in draws.shuffled(range(1, 9))[: self.n_mines]:
            x, y = ((part + 0.5) / 3 + draws.uniform(-0.025, 0.025) for part in divmod(square, 3))
            total, share = draws.uniform(0.2, 0.4), draws.uniform()
            mines.append([round(each, 3) for each in (x, y, total * share, total * (1 - share))])
        return {"mines": mines}
