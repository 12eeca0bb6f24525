"""One helicopter problem: a wind, and a strength of turbulence."""

import math
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import Field

from morl.benchmarks.helicopter import limits
from morl.core.arrays import Array
from morl.core.instance import Horizon, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The competition's values lie within 1; the bound only keeps the arithmetic finite.
Strength = Annotated[float, Field(ge=-100, le=100)]
Wave = tuple[Strength, Strength, Strength, Strength]

_WIND_UNIT = 5.0  # metres a second


class HelicopterInstance(ScalarInstance):
    """Hover at the origin for ten minutes.

    Attributes
    ----------
    wind
        The constant wind of 2008, from the north and from the east, in units of 5 m/s.
    north, east
        The waves of 2009, as (peak, frequency, phase, centre). They add to `wind`.
    noise
        Multiplies the random disturbance; 0 makes the flight deterministic.
    """

    domain: ClassVar[str] = "helicopter"

    wind: tuple[Strength, Strength] = (0.0, 0.0)
    north: Wave = (0.0, 0.0, 0.0, 0.0)
    east: Wave = (0.0, 0.0, 0.0, 0.0)
    noise: float = Field(default=1.0, ge=0, le=100)
    horizon: Horizon = limits.STEPS

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"position": 1.0, "velocity": 1.0, "rotation": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.helicopter import rules

        observed = np.array(limits.OBSERVED)
        return Simulator(
            params=rules.Params(
                _wind(self.wind[0], self.north), _wind(self.wind[1], self.east), self.noise
            ),
            state_size=rules.STATE_SIZE,
            observation_space=spaces.Box(-observed, observed, dtype=np.float64),
            action_space=spaces.Box(-1, 1, (4,), np.float64),
            # The altitude is free, so a long climb can cost more for a step than any crash does.
            reward_low=np.minimum(
                -np.array(limits.CRASH_COSTS) * (limits.STEPS - 1),
                [-((limits.SPEED * 0.1 * limits.STEPS) ** 2) - limits.CRASH_COSTS[0], 0, 0],
            ),
            reward_high=np.zeros(3),
            deterministic=self.noise == 0,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.helicopter.drawing import draw_flight

        draw_flight(ax, self.simulator.params, state)

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        from morl.benchmarks.helicopter.drawing import draw_track

        draw_track(ax, states, color)


def _wind(constant: float, wave: Wave) -> tuple[float, float, float, float]:
    peak, frequency, phase, centre = wave
    amplitude = _WIND_UNIT * (peak - centre) if frequency else 0.0
    return _WIND_UNIT * (constant + centre), amplitude, math.tau * 10 * frequency, math.tau * phase
