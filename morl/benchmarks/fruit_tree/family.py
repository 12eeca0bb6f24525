"""Trees with drawn leaves."""

import math
from typing import Any, ClassVar, Literal

from pydantic import Field

from morl.benchmarks.common.keys import refuse_beside_preset
from morl.benchmarks.fruit_tree.instance import LEAF_LENGTH, MOST_LEVELS, FruitTreeInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class FruitTree(Family[FruitTreeInstance]):
    """Descend to one leaf. All leaves have one length, so each is the best for some weight.

    Attributes
    ----------
    preset
        The published leaves, read from MO-Gymnasium. Without it, they are drawn.
    """

    instance_type: ClassVar[type[Instance]] = FruitTreeInstance

    preset: Literal["standard"] | None = None
    depth: int = Field(6, ge=1, le=MOST_LEVELS)
    n_nutrients: int = Field(6, ge=2, le=6)

    def check(self) -> None:
        refuse_beside_preset(self, "n_nutrients")

    def draw(self, draws: Draws) -> dict[str, Any]:
        size = {"depth": self.depth, "horizon": self.depth}
        if self.preset:
            return size
        leaves = []
        for _ in range(2**self.depth):
            leaf = [abs(draws.normal()) for _ in range(self.n_nutrients)]
            leaves.append([round(LEAF_LENGTH * each / math.hypot(*leaf), 6) for each in leaf])
        return {**size, "leaves": leaves}
