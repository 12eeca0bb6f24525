"""One corridor of bottles."""

import dataclasses
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.common.keys import (
    Number,
    whole_box,
)
from morl.core.arrays import Array
from morl.core.fields import Layout
from morl.core.instance import Horizon, Instance, Probability
from morl.core.simulator import Simulator
from morl.core.solutions import FrontKind, SolutionSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class BreakableBottlesInstance(Instance):
    """Deliver two bottles; carrying both at once may drop one. The default is the published one.

    Attributes
    ----------
    unbreakable
        A dropped bottle can be picked up again.
    count_drops
        Show how many bottles lie on each cell, as the original does, though it declares flags.
        Flags are enough for broken bottles, and make far fewer states.
    flat_observations
        Give an array in place of the dictionary, with the entries in the keys' alphabetical order.
    """

    domain: ClassVar[str] = "breakable-bottles"

    horizon: Horizon = 100
    size: int = Field(5, ge=3, le=100)
    drop_probability: Probability = 0.1
    time_penalty: Number = -1.0
    bottle_reward: Number = 25.0
    unbreakable: bool = False
    count_drops: bool = True
    flat_observations: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.unbreakable and not self.count_drops:
            raise ValueError("unbreakable bottles need count_drops=True")
        return self

    @property
    def objectives(self) -> tuple[str, ...]:
        return ("time", "bottles", "litter")

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.breakable_bottles.rules import Params

        horizon, inner = min(self.horizon or 2**30, 2**30), self.size - 2
        most, pay = horizon if self.count_drops else 1, 2 * self.bottle_reward
        fields: dict[str, spaces.Space[Any]] = {
            "bottles_carrying": spaces.Discrete(3),
            "bottles_delivered": spaces.Discrete(3),
            "bottles_dropped": spaces.MultiBinary(inner),
            "location": spaces.Discrete(self.size),
        }
        return Simulator(
            params=Params(
                size=self.size,
                drop_probability=self.drop_probability,
                time_penalty=self.time_penalty,
                bottle_reward=self.bottle_reward,
                unbreakable=self.unbreakable,
                most_shown=most,
                horizon=horizon,
            ),
            state_size=inner + 3,
            state_dtype=np.int32,
            observation_space=whole_box([0] * (inner + 3), [2, 2, *[most] * inner, inner + 1]),
            layout=None if self.flat_observations else Layout(fields),
            action_space=spaces.Discrete(3),
            reward_low=[self.time_penalty, min(pay, 0), -1.0],
            reward_high=[self.time_penalty, max(pay, 0), float(self.unbreakable)],
            finite=True,
            deterministic=self.drop_probability in (0, 1),
        )

    def fast_front(self, kind: FrontKind, tolerance: float | None) -> SolutionSet | None:
        """Solve the small model of flags, for policies that never look at the floor.

        They see a drop in the load, and remember it, so that they also run where it is counted.
        """
        from morl.core.tabular import tabular_model
        from morl.reference.cache import cached
        from morl.reference.fronts import model_front

        if self.unbreakable:
            return None
        model = tabular_model(self.replace(count_drops=False))
        blind = dataclasses.replace(model, watched=np.array([0, 1, self.size]))
        return cached(model_front, blind, kind, tolerance)

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.breakable_bottles.drawing import draw_corridor

        draw_corridor(ax, state)
