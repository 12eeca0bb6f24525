"""Puddle Worlds with drawn puddles."""

from typing import Any, ClassVar

from pydantic import Field

from morl.benchmarks.puddle_world.instance import PuddleWorldInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class PuddleWorld(Family[PuddleWorldInstance]):
    """Reach a corner around puddles that run across and upward by turns, clear of the goal."""

    instance_type: ClassVar[type[Instance]] = PuddleWorldInstance

    n_puddles: int = Field(2, ge=0, le=1000)

    def draw(self, draws: Draws) -> dict[str, Any]:
        puddles = []
        for number in range(self.n_puddles):
            length = draws.uniform(0.3, 0.45)
            low, level = draws.uniform(0.1, 0.85 - length), draws.uniform(0.1, 0.85)
            high = low + length
            puddles.append((level, low, level, high) if number % 2 else (low, level, high, level))
        return {"puddles": puddles}
