"""One real-time strategy game: the units' values, and the opponent."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from morl.benchmarks.common.keys import real_box, whole_box
from morl.benchmarks.rts import layout
from morl.core.arrays import Array
from morl.core.instance import ScalarInstance
from morl.core.settings import Settings
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Value = Annotated[int, Field(ge=0, le=10_000)]
Count = Annotated[int, Field(ge=1, le=10_000)]

OPPONENTS = {"defensive": (4, 10, 10**6), "rush": (1, 10**6, 8)}
"""Each is a `script.Script`."""


class Worker(Settings):
    """A unit's values. `range` and `attack` are its weapon's, and `steps` the time to make it."""

    radius: Count = 4
    sight: Value = 64
    hit_points: Count = 30
    armour: Value = 0
    speed: Value = 2
    range: Value = 16
    attack: Value = 1
    cost: Value = 30
    steps: Count = 4


class Marine(Worker):
    hit_points: Count = 50
    range: Value = 48
    attack: Value = 3
    cost: Value = 50
    steps: Count = 5


class Base(Settings):
    radius: Count = 16
    sight: Value = 96
    hit_points: Count = 100
    armour: Value = 0
    cost: Value = 400
    steps: Count = 10


class RealTimeStrategyInstance(ScalarInstance):
    """Mine, build, and destroy the other side's base. Each episode has a new map.

    Attributes
    ----------
    worker, marine, base
        Changes to the units' values, such as `{"attack": 4}`. Both sides have the same.
    stock, patch_minerals
        The minerals of each player and of each patch at the start.
    max_units
        The most objects that a side can have at once, which sets the size of the spaces.
    horizon
        The step at which the game goes to the higher score.
    """

    domain: ClassVar[str] = "rts"

    opponent: Literal["defensive", "rush"] = "defensive"
    worker: Worker = Worker()
    marine: Marine = Marine()
    base: Base = Base()
    stock: int = Field(default=1000, ge=0, le=10**6)
    patch_minerals: int = Field(default=500, ge=1, le=10**6)
    max_units: int = Field(default=32, ge=2, le=1000)
    horizon: int = Field(default=10_000, ge=1, le=10**8)

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"win": 100.0, "tie": 50.0, "lead": 5.0, "delay": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.rts import rules

        units, kinds = self.max_units, (self.worker, self.marine, self.base)
        values = np.array([[getattr(each, key, 0) for key in layout.UNIT_KEYS] for each in kinds])
        count, last = 2 * units + layout.PATCHES, layout.MAP_SIZE - 1
        most = [layout.PATCH, count - 1, layout.NATURE, last, last, *[10_000] * 5, 1, 10**6]
        high = [(1 + layout.PATCHES) * 10**6, *most * count, *[1] * count]
        low = [0, *[layout.NONE] * (layout.SHOWN * count), *[0] * count]
        order = [2 * units - 1, layout.ATTACK, last, last, layout.MAP_SIZE, units - 1]
        params = rules.Params(
            values=values,
            units=units,
            stock=self.stock,
            patch_minerals=self.patch_minerals,
            opponent=OPPONENTS[self.opponent],
            limit=self.horizon,
            view_size=len(low),
        )
        return Simulator(
            params=params,
            state_size=rules.state_size(units, len(low)),
            state_dtype=np.int32,
            observation_space=whole_box(low, high),
            action_space=real_box([layout.NONE] * len(order) * units, order * units),
            reward_low=[0, 0, -1, -15],
            reward_high=[1, 1, 1, 0],
            hidden_state=True,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.rts.drawing import draw_map

        draw_map(ax, self.max_units, state)
