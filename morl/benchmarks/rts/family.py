"""Real-time strategy games whose units have other values."""

from typing import Any, ClassVar

from morl.benchmarks.common.keys import Spread
from morl.benchmarks.rts.instance import Base, Marine, RealTimeStrategyInstance, Worker
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class RealTimeStrategy(Family[RealTimeStrategyInstance]):
    """Workers, marines and bases under fog of war (Whiteson, Tanner and White, 2010).

    Attributes
    ----------
    spread
        Each value of each unit varies by up to this share, and is then rounded.
    """

    instance_type: ClassVar[type[Instance]] = RealTimeStrategyInstance

    spread: Spread = 0.2

    def draw(self, draws: Draws) -> dict[str, Any]:
        def vary(value: int) -> int:
            return max(
                min(value, 1), round(value * draws.uniform(1 - self.spread, 1 + self.spread))
            )

        kinds = {"worker": Worker(), "marine": Marine(), "base": Base()}
        return {name: {key: vary(value) for key, value in unit} for name, unit in kinds.items()}
