"""One sensor network problem."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import Field

from morl.benchmarks.common.keys import Magnitude, whole_box
from morl.core.arrays import Array
from morl.core.instance import Horizon, Probability, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CELLS, SENSORS = 3, 8


class SensorNetworkInstance(ScalarInstance):
    """Aim three sensors at once at each of two moving targets, until their energy is gone.

    Attributes
    ----------
    hits_first
        Sensors hit the targets where they were seen. Otherwise the targets move first.
    """

    domain: ClassVar[str] = "sensor-network"

    horizon: Horizon = 100
    energy: int = Field(3, ge=1, le=20)
    move_probability: Probability = 2 / 3
    hits_first: bool = True
    aim_cost: Magnitude = 1.0
    capture_reward: Magnitude = 30.0

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"aims": self.aim_cost, "captures": self.capture_reward}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.sensor_network.rules import Params

        return Simulator(
            params=Params(self.energy, self.move_probability, self.hits_first),
            state_size=CELLS,
            state_dtype=np.int32,
            observation_space=whole_box([0] * CELLS, [self.energy] * CELLS),
            action_space=spaces.Discrete(3**SENSORS),
            reward_low=[-SENSORS, 0.0],
            reward_high=[0.0, 2.0],
            finite=True,
            state_count=CELLS * self.energy * (self.energy + 1),
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.sensor_network.drawing import draw_network

        draw_network(ax, state)
