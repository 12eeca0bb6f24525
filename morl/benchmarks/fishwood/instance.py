"""One river and its woods."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from gymnasium import spaces

from morl.benchmarks.common.keys import whole_box
from morl.core.arrays import Array
from morl.core.instance import Horizon, Instance, Probability
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class FishwoodInstance(Instance):
    """Divide the day between fishing and gathering wood. The default is the published problem."""

    domain: ClassVar[str] = "fishwood"

    horizon: Horizon = 200
    fish_probability: Probability = 0.1
    wood_probability: Probability = 0.9

    @property
    def objectives(self) -> tuple[str, ...]:
        return ("fish", "wood")

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.fishwood.rules import Params

        return Simulator(
            params=Params(self.fish_probability, self.wood_probability),
            state_size=1,
            state_dtype=np.int32,
            observation_space=whole_box([0], [1]),
            action_space=spaces.Discrete(2),
            reward_low=[0.0, 0.0],
            reward_high=[1.0, 1.0],
            finite=True,
            deterministic={self.fish_probability, self.wood_probability} <= {0, 1},
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.fishwood.drawing import draw_places

        draw_places(ax, self.fish_probability, self.wood_probability, state[0])
