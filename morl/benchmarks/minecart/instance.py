"""One field of mines."""

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import Field

from morl.benchmarks.common.keys import Magnitude, Positive, single_box
from morl.core.arrays import Array
from morl.core.instance import Instance, Probability
from morl.core.simulator import Simulator
from morl.core.solutions import FrontKind, SolutionSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BASE_RADIUS, MINE_RADIUS = 0.15, 0.14
Mine = tuple[Probability, Probability, Magnitude, Magnitude]


class MinecartInstance(Instance):
    """Drive to mines, dig two ores and bring them home. The default is `minecart-v0`.

    Attributes
    ----------
    mines
        The x and y of each, and its mean yield of each ore in a frame.
    deviation
        Of each normal yield. A negative one counts as 0.
    frames
        How many make a step.
    """

    domain: ClassVar[str] = "minecart"

    mines: tuple[Mine, ...] = Field(
        (
            (0.16, 0.84, 0.2, 0.0),
            (0.5, 0.84, 0.15, 0.1),
            (0.84, 0.84, 0.2, 0.2),
            (0.84, 0.5, 0.1, 0.15),
            (0.84, 0.16, 0.0, 0.2),
        ),
        min_length=1,
        max_length=100,
    )
    deviation: Magnitude = 0.05
    capacity: Positive = 1.5
    frames: int = Field(4, ge=1, le=100)

    @property
    def objectives(self) -> tuple[str, ...]:
        return ("ore 1", "ore 2", "fuel")

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.minecart.rules import ACCELERATE, DIG, STATE_SIZE, Params

        # Summed in single precision, as in the original.
        fuel = np.full(6, -0.005 * self.frames, np.float32)
        fuel[[DIG, ACCELERATE]] += np.array([-0.05 * self.frames, -0.025 * self.frames], np.float32)
        angles = [degrees * math.pi / 180 for degrees in range(5, 360, 10)]
        return Simulator(
            params=Params(
                mines=np.array(self.mines),
                directions=np.array([(math.cos(angle), math.sin(angle)) for angle in angles]),
                fuel=fuel.astype(float),
                deviation=self.deviation,
                capacity=self.capacity,
                frames=self.frames,
                base_radius=BASE_RADIUS,
                mine_radius=MINE_RADIUS,
            ),
            state_size=STATE_SIZE,
            observation_space=single_box([-1] * 7, [1] * 7),
            action_space=spaces.Discrete(6),
            reward_low=[0.0, 0.0, fuel.min()],
            reward_high=[self.capacity, self.capacity, 0.0],
            deterministic=self.deviation == 0,
        )

    def fast_front(self, kind: FrontKind, tolerance: float | None) -> SolutionSet | None:
        from morl.benchmarks.minecart.front import best_known_front

        return best_known_front(self, kind)

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.minecart.drawing import draw_mines

        draw_mines(ax, self, state)

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        from morl.benchmarks.common.drawing import route

        route(ax, states[:, :2], color, 0.01 * lane)
