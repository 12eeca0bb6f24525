"""One Puddle World problem."""

from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import Field

from morl.benchmarks.common.keys import Magnitude, real_box
from morl.core.arrays import Array
from morl.core.instance import ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STRIDE, GOAL = 0.05, 0.95
Coordinate = Annotated[float, Field(ge=0, le=1)]


class PuddleWorldInstance(ScalarInstance):
    """Reach the top right corner, keeping out of the puddles.

    Each puddle covers all within `radius` of a segment, given as (x1, y1, x2, y2).
    """

    domain: ClassVar[str] = "puddle-world"

    puddles: tuple[tuple[Coordinate, Coordinate, Coordinate, Coordinate], ...] = (
        (0.1, 0.75, 0.45, 0.75),
        (0.45, 0.4, 0.45, 0.8),
    )
    radius: float = Field(0.1, gt=0, le=1)
    noise: Magnitude = 0.2
    random_starts: bool = True

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"time": 1.0, "puddles": 400.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.puddle_world.rules import Params

        puddles = np.array(self.puddles, dtype=float).reshape(-1, 4)
        return Simulator(
            params=Params(puddles, self.radius, self.noise, self.random_starts),
            state_size=2,
            observation_space=real_box([0, 0], [1, 1]),
            action_space=spaces.Discrete(4),
            reward_low=[-1.0, -sum([self.radius] * len(puddles))],
            reward_high=[0.0, 0.0],
            deterministic=not (self.noise or self.random_starts),
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.puddle_world.drawing import draw_puddles

        draw_puddles(ax, self, state)

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        from morl.benchmarks.common.drawing import route

        route(ax, states, color)
