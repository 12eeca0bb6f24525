"""One Taxi problem."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, field_validator, model_validator

from morl.benchmarks.common.keys import whole_box
from morl.core.arrays import Array, Flags
from morl.core.instance import Horizon, Probability, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Size = Annotated[int, Field(ge=2, le=100)]
Cells = tuple[tuple[int, int], ...]
MOST_LANDMARKS = 16


class TaxiInstance(ScalarInstance):
    """Fetch a passenger from one landmark and put them down at another.

    Cells are (row, column), with row 0 in the south. `walls` lists those with a wall to their east.
    """

    domain: ClassVar[str] = "taxi"

    horizon: Horizon = 200
    size: Size = 5
    landmarks: Cells = Field(
        ((4, 0), (0, 3), (4, 4), (0, 0)), min_length=2, max_length=MOST_LANDMARKS
    )
    walls: Cells = ((0, 0), (0, 2), (1, 0), (1, 2), (3, 1), (4, 1))
    failure: Probability = 0.0
    fickleness: Probability = 0.0

    @field_validator("walls")
    @classmethod
    def _in_order(cls, walls: Cells) -> Cells:
        return tuple(sorted(set(walls)))

    @model_validator(mode="after")
    def _check(self) -> Self:
        last = self.size - 1
        for what, cells, east in ("landmark", self.landmarks, last), ("wall", self.walls, last - 1):
            for row, column in cells:
                if not (0 <= row <= last and 0 <= column <= east):
                    raise ValueError(
                        f"the {what} at {(row, column)} is off the grid: its row must be from 0 "
                        f"to {last} and its column from 0 to {east}"
                    )
        if len(set(self.landmarks)) < len(self.landmarks):
            raise ValueError(f"landmarks {list(self.landmarks)} must be different cells")
        return self

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"time": 1.0, "delivery": 20.0, "mistakes": 10.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.taxi.rules import Params

        count = len(self.landmarks)
        high = [self.size - 1, self.size - 1, count, count - 1] + [1] * (self.fickleness > 0)
        landmarks = np.array(self.landmarks, dtype=np.int64)
        return Simulator(
            params=Params(self._open_sides(), landmarks, self.failure, self.fickleness),
            state_size=5,
            state_dtype=np.int32,
            observation_space=whole_box(np.zeros(len(high)), high),
            action_space=spaces.Discrete(6),
            reward_low=[-1.0, 0.0, -1.0],
            reward_high=[0.0, 1.0, 0.0],
            finite=True,
            state_count=(self.size**2 + 1) * count**2,
        )

    def _open_sides(self) -> Flags:
        sides = np.ones((self.size, self.size, 4), dtype=np.bool_)
        north, south, east, west = np.moveaxis(sides, 2, 0)
        north[-1] = south[0] = east[:, -1] = west[:, 0] = False
        for row, column in self.walls:
            east[row, column] = west[row, column + 1] = False
        return sides

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.taxi.drawing import draw_town

        draw_town(ax, self, state)

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        from morl.benchmarks.common.drawing import route

        route(ax, states[:, 1::-1], color, 0.3 * lane)
