"""One reservoir."""

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from morl.benchmarks.common.keys import NOISE_LIMIT, Magnitude, single_box, single_precision
from morl.core.arrays import Array
from morl.core.instance import Horizon, Instance
from morl.core.simulator import Simulator
from morl.core.solutions import FrontKind, SolutionSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OBJECTIVES = ("flooding upstream", "water supply", "power supply", "flooding downstream")
CAPACITY, POWER_DEMAND, SAFE_RELEASE = 100.0, 4.36, 30.0


class WaterReservoirInstance(Instance):
    """Release water against floods and demand. The default is the published problem.

    Attributes
    ----------
    objective_count
        How many of the four objectives are used.
    start_levels
        Equally likely.
    normalised_action
        The action is a position between the least and the most that can be released.
    penalise
        Each objective also loses the amount by which a plain action was clipped.
    """

    domain: ClassVar[str] = "water-reservoir"

    horizon: Horizon = 100
    objective_count: int = Field(2, ge=1, le=4)
    start_levels: tuple[Magnitude, ...] = Field(
        (
            *(96.855361, 58.046026, 116.15767, 20.164311, 79.191),
            *(140.13098, 131.01816, 44.351321, 13.185943, 73.508622),
        ),
        min_length=1,
    )
    inflow_mean: Magnitude = 40.0
    inflow_deviation: Magnitude = 10.0
    flood_level: Magnitude = 50.0
    water_demand: Magnitude = 50.0
    normalised_action: bool = False
    penalise: bool = False

    @property
    def objectives(self) -> tuple[str, ...]:
        return OBJECTIVES[: self.objective_count]

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.water_reservoir.rules import Params

        plain = not self.normalised_action
        highest = max(
            CAPACITY + self.inflow_mean + NOISE_LIMIT * self.inflow_deviation, *self.start_levels
        )
        losses = (
            [math.inf] * 4
            if self.penalise and plain
            else [highest, self.water_demand, POWER_DEMAND, highest]
        )
        return Simulator(
            params=Params(
                start_levels=single_precision(self.start_levels),
                inflow_mean=self.inflow_mean,
                inflow_deviation=self.inflow_deviation,
                flood_level=self.flood_level,
                water_demand=self.water_demand,
                normalised_action=self.normalised_action,
                penalise=self.penalise,
            ),
            state_size=1,
            state_dtype=np.float32,
            observation_space=single_box([0], [math.inf]),
            action_space=single_box([0], [math.inf if plain else 1]),
            reward_low=-np.array(losses[: self.objective_count]),
            reward_high=np.zeros(self.objective_count),
            deterministic=self.inflow_deviation == 0 and len(self.start_levels) == 1,
        )

    def fast_front(self, kind: FrontKind, tolerance: float | None) -> SolutionSet | None:
        from morl.benchmarks.water_reservoir.front import reservoir_front

        return reservoir_front(self, kind, tolerance) if self.objective_count <= 2 else None

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.water_reservoir.drawing import draw_dam

        draw_dam(ax, float(state[0]), self.flood_level)
