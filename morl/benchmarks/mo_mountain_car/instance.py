"""One multi-objective mountain car."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self, get_args

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.common.keys import Magnitude, Number, Positive, single_box
from morl.benchmarks.mountain_car.instance import GOAL, LEFT, RIGHT, TOP_SPEED
from morl.core.arrays import Array
from morl.core.instance import Horizon, Instance
from morl.core.simulator import Simulator
from morl.core.solutions import FrontKind, SolutionSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Objective = Literal["time", "reverse", "forward", "move", "speed", "fuel"]
Position = Annotated[float, Field(ge=LEFT, le=RIGHT)]
CONTINUOUS_GOAL = 0.45


class MOMountainCarInstance(Instance):
    """Rock a car out of a valley, sparing time and engine. The default is `mo-mountaincar-v0`.

    Attributes
    ----------
    rewards
        The objectives. Time costs 1 a step, but for the last. Reverse, forward and move cost 1 for
        a push that way or either way. Speed pays 15 |v|, and fuel costs the push squared.
    continuous
        The action is a push from -1 to 1. The engine is half as strong again, and the goal nearer.
    start_range
        The first position is uniform between these.
    """

    domain: ClassVar[str] = "mo-mountain-car"

    horizon: Horizon = 200
    rewards: tuple[Objective, ...] = Field(("time", "reverse", "forward"), min_length=1)
    continuous: bool = False
    power: Positive = 0.001
    gravity: Magnitude = 0.0025
    goal_velocity: Number = 0.0
    start_range: tuple[Position, Position] = (-0.6, -0.4)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.rewards)) < len(self.rewards):
            raise ValueError(f"rewards must each be named once, not {list(self.rewards)}")
        if self.start_range[0] > self.start_range[1]:
            raise ValueError(f"start_range must ascend, not {list(self.start_range)}")
        return self

    @property
    def objectives(self) -> tuple[str, ...]:
        return self.rewards

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.mo_mountain_car import continuous_rules, rules

        is_speed = np.array(self.rewards) == "speed"
        car = rules.Car(
            objectives=np.array([get_args(Objective).index(name) for name in self.rewards]),
            power=self.power * (1.5 if self.continuous else 1),
            gravity=self.gravity,
            goal=CONTINUOUS_GOAL if self.continuous else GOAL,
            goal_velocity=self.goal_velocity,
            lowest_start=self.start_range[0],
            highest_start=self.start_range[1],
        )
        return Simulator(
            params=(continuous_rules if self.continuous else rules).Params(car),
            state_size=2,
            state_dtype=np.float32 if self.continuous else np.float64,
            observation_space=single_box([LEFT, -TOP_SPEED], [RIGHT, TOP_SPEED]),
            action_space=single_box([-1], [1]) if self.continuous else spaces.Discrete(3),
            reward_low=np.where(is_speed, 0.0, -1.0),
            reward_high=np.where(is_speed, 1.1, 0.0),
            deterministic=self.start_range[0] == self.start_range[1],
        )

    def fast_front(self, kind: FrontKind, tolerance: float | None) -> SolutionSet | None:
        from morl.benchmarks.mo_mountain_car.front import best_known_front

        return best_known_front(self, kind)

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.mountain_car.drawing import draw_valley

        draw_valley(ax, state, self.simulator.params.car.goal)
