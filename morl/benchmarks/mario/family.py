"""Levels from fresh seeds."""

from typing import Any, ClassVar

from morl.benchmarks.mario.instance import MarioInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Mario(Family[MarioInstance]):
    """A platform game on generated levels (Whiteson, Tanner and White, 2010).

    It draws the level's seed and type, and a difficulty from 0 to 2.
    """

    instance_type: ClassVar[type[Instance]] = MarioInstance

    def draw(self, draws: Draws) -> dict[str, Any]:
        return {
            "seed": draws.below(2**31),
            "level_type": draws.below(3),
            "difficulty": draws.below(3),
        }
