"""One game of Keepaway."""

from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from morl.benchmarks.common.keys import real_box
from morl.core.arrays import Array
from morl.core.instance import Horizon, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BOUNDS = np.repeat([25.0, 50.0, 25.0, 50.0, 180.0], [1, 4, 4, 2, 2])


class KeepawayInstance(ScalarInstance):
    """Keep the ball from two takers for as long as possible.

    Attributes
    ----------
    field_size
        The side of the square, in metres.
    speed, noise
        Multiply the players' dash and top speed, and the server's noise on moves and turns.
    vision_step
        The step in which the logarithm of a distance is seen; 0 is exact vision.
    learners
        How many keepers the agent decides for. The others are hand-coded.
    """

    domain: ClassVar[str] = "keepaway"

    field_size: float = Field(default=20.0, ge=10, le=35)
    speed: float = Field(default=1.0, ge=0.1, le=3)
    noise: float = Field(default=1.0, ge=0, le=5)
    vision_step: float = Field(default=0.1, ge=0, le=1)
    learners: Literal[1, 2, 3] = 1
    horizon: Horizon = 10_000

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"holding": 1.0, "passing": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.keepaway import rules

        keys = self.field_size, self.speed, self.noise, self.vision_step, self.learners
        return Simulator(
            params=rules.Params(*keys, BOUNDS),
            state_size=rules.STATE_SIZE,
            observation_space=real_box(np.zeros_like(BOUNDS), BOUNDS),
            action_space=spaces.Discrete(3),
            reward_low=[1, 0],
            reward_high=[rules.LONGEST_STEP + 1, rules.LONGEST_STEP],
            hidden_state=True,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.keepaway.drawing import draw_pitch

        draw_pitch(ax, self, state)
