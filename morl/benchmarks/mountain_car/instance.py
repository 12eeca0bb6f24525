"""One Mountain Car problem."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import Field

from morl.benchmarks.common.keys import (
    Magnitude,
    Number,
    ObservationBounds,
    Period,
    Positive,
    real_box,
)
from morl.core.arrays import Array, Floats
from morl.core.instance import ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEFT, RIGHT, GOAL, TOP_SPEED = -1.2, 0.6, 0.5, 0.07
_WIDE_LOW, _WIDE_HIGH = (-2.38, -1.084), (1.78, 1.084)


class MountainCarInstance(ScalarInstance):
    """Rock an underpowered car out of a valley. The defaults are the textbook problem."""

    domain: ClassVar[str] = "mountain-car"

    random_starts: bool = True
    acceleration_bias: Positive = 1.0
    acceleration_noise: Magnitude = 0.0
    position_scale: Positive = 1.0
    velocity_scale: Positive = 1.0
    position_offset: Number = 0.0
    velocity_offset: Number = 0.0
    position_noise_divisor: Positive | None = None
    velocity_noise_divisor: Positive | None = None
    observation_bounds: ObservationBounds = "tight"
    action_repeat: int = Field(1, ge=1, le=1000)
    delay: int = Field(0, ge=0, le=1000)
    gravities: tuple[Magnitude, ...] = Field((0.0025,), min_length=1, max_length=1000)
    gravity_period: Period = 10_000

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"time": 1.0, "reverse": 0.0, "forward": 0.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.mountain_car.rules import Params

        noise = [
            (RIGHT - LEFT) / (self.position_noise_divisor or np.inf),
            2 * TOP_SPEED / (self.velocity_noise_divisor or np.inf),
        ]
        scales = [self.position_scale, self.velocity_scale]
        sensors = np.array([scales, [self.position_offset, self.velocity_offset], noise])
        changes = len(self.gravities) > 1
        return Simulator(
            params=Params(
                acceleration_bias=self.acceleration_bias,
                acceleration_noise=self.acceleration_noise,
                gravities=np.array(self.gravities),
                gravity_period=self.gravity_period,
                action_repeat=self.action_repeat,
                delay=self.delay,
                random_starts=self.random_starts,
                sensors=sensors,
            ),
            state_size=2 * self.delay + 3,
            observation_space=self._observation_space(*sensors),
            action_space=spaces.Discrete(3),
            reward_low=[-self.action_repeat] * 3,
            reward_high=[0.0] * 3,
            deterministic=not (
                self.random_starts or self.acceleration_noise or any(noise) or changes
            ),
            noisy_observations=any(noise),
        )

    def _observation_space(self, scale: Floats, offset: Floats, noise: Floats) -> spaces.Box:
        low = scale * (LEFT, -TOP_SPEED) + offset - noise / 2
        high = scale * (RIGHT, TOP_SPEED) + offset + noise / 2
        if self.observation_bounds == "wide":
            return real_box(np.minimum(low, _WIDE_LOW), np.maximum(high, _WIDE_HIGH))
        return real_box(low, high)

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.mountain_car.drawing import draw_valley

        draw_valley(ax, state)
