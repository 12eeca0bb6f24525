"""One Acrobot problem."""

import math
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from morl.benchmarks.common.keys import Number, ObservationBounds, Positive, real_box
from morl.core.arrays import Array
from morl.core.instance import ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOP_RATES = (4 * math.pi, 9 * math.pi)
LARGEST_DISTORTION = 1.01
"""The family's largest scale and offset of a rate."""


class AcrobotInstance(ScalarInstance):
    """Swing two links up by a torque at their joint. The defaults are 2009's standard problem."""

    domain: ClassVar[str] = "acrobot"

    dynamics: Literal["competition", "textbook"] = "competition"
    goal_height: float = Field(1.0, gt=-2, lt=2)
    dt: float = Field(0.05, gt=0, le=0.1)
    eight_actions: bool = False
    random_starts: bool = False
    angle1_offset: Number = 0.0
    angle2_offset: Number = 0.0
    rate1_scale: Positive = 1.0
    rate2_scale: Positive = 1.0
    rate1_offset: Number = 0.0
    rate2_offset: Number = 0.0
    observation_bounds: ObservationBounds = "tight"

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"time": 1.0, "effort": 0.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.acrobot.rules import Params

        scales = np.array([1.0, 1.0, self.rate1_scale, self.rate2_scale])
        offsets = [self.angle1_offset, self.angle2_offset, self.rate1_offset, self.rate2_offset]
        low, high = (sign * scales[2:] * TOP_RATES + offsets[2:] for sign in (-1, 1))
        if self.observation_bounds == "wide":
            widest = LARGEST_DISTORTION * (np.array(TOP_RATES) + 1)
            low, high = np.minimum(low, -widest), np.maximum(high, widest)
        return Simulator(
            params=Params(
                textbook=self.dynamics == "textbook",
                goal_height=self.goal_height,
                dt=self.dt,
                eight_actions=self.eight_actions,
                random_starts=self.random_starts,
                sensors=np.array([scales, offsets]),
            ),
            state_size=4,
            observation_space=real_box([-math.pi, -math.pi, *low], [math.pi, math.pi, *high]),
            action_space=spaces.Discrete(8 if self.eight_actions else 3),
            reward_low=[-1.0, -1.0],
            reward_high=[0.0, 0.0],
            deterministic=not self.random_starts,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.acrobot.drawing import draw_links

        draw_links(ax, self, state)
