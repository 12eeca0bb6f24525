"""One continuous grid world."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.common.keys import real_box
from morl.benchmarks.common.maps import SIDE, STRIDE, Barrier, Rectangle, check_map, map_table
from morl.core.arrays import Array
from morl.core.instance import ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

START = (0.1, 0.1, 1.0, 1.0)
JITTER = 0.0625
Jitter = Annotated[float, Field(ge=0, le=STRIDE)]


class GridWorldInstance(ScalarInstance):
    """Walk from the corner into the goal, around barriers. The default map is a cup."""

    domain: ClassVar[str] = "grid-world"

    goal: Rectangle = (75.0, 75.0, 25.0, 25.0)
    barriers: tuple[Barrier, ...] = (
        (50.0, 50.0, 10.0, 100.0, 1.0),
        (50.0, 50.0, 100.0, 10.0, 1.0),
        (150.0, 50.0, 10.0, 100.0, 1.0),
    )
    jitter: Jitter = JITTER

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_map(self.goal, self.barriers, START)
        return self

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"time": 1.0, "goal": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.grid_world.rules import Params

        return Simulator(
            params=Params(map_table(self.goal, self.barriers), self.jitter),
            state_size=2,
            observation_space=real_box([0, 0], [SIDE, SIDE]),
            action_space=spaces.Discrete(4),
            reward_low=[-1.0, 0.0],
            reward_high=[-1.0, 1.0],
            deterministic=self.jitter == 0,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.grid_world.drawing import draw_world

        draw_world(ax, self.goal, self.barriers, (state[0], state[1], *START[2:]))

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        from morl.benchmarks.common.drawing import route

        route(ax, states + START[2] / 2, color, 2 * lane)
