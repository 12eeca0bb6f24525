"""One bandit problem."""

from statistics import NormalDist
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self, get_args

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.common.keys import NOISE_LIMIT, Magnitude, Number, real_box, refuse_unless
from morl.core.arrays import Array, Floats
from morl.core.instance import Horizon, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Variant = Literal["simple", "associative"]
Payoff = Literal[
    "m",
    "cos(c1)",
    "c2",
    "u*c4",
    "sin(c5)",
    "u-0.4",
    "z*sin((c2+c3)/2)",
    "0.5-c2",
    "0.5-m",
    "z*cos(c1)",
]
"""Names, never evaluated: c is the context, m the mean of c0 to c3, u uniform and z normal."""
PAYOFFS: tuple[str, ...] = get_args(Payoff)
CONTEXT_SIZE = 6
_PER_CONTEXT = Field(min_length=CONTEXT_SIZE, max_length=CONTEXT_SIZE)


def _clipped_mean(mean: float, deviation: float) -> float:
    """The mean of a normal variable that is clipped to [0, 1]."""
    if deviation < 1e-100:
        return min(max(mean, 0.0), 1.0)
    unit = NormalDist()

    def excess(level: float) -> float:
        z = (mean - level) / deviation
        return (mean - level) * unit.cdf(z) + deviation * unit.pdf(z)

    return min(max(excess(0.0) - excess(1.0), 0.0), 1.0)


class BanditInstance(ScalarInstance):
    """Pull one arm per episode. The defaults are the Polyathlon's first bandit of each kind."""

    domain: ClassVar[str] = "bandit"

    horizon: Horizon = 1
    variant: Variant = "simple"
    means: tuple[Number, ...] = Field((0.1, 0.2, 0.4, 0.8, 0.4, 0.2), min_length=1)
    deviations: Magnitude | tuple[Magnitude, ...] = 0.1
    context_means: Annotated[tuple[Number, ...], _PER_CONTEXT] = (0.1, 0.4, 0.5, 0.3, 0.4, 0.6)
    context_deviations: Annotated[tuple[Magnitude, ...], _PER_CONTEXT] = (
        0.02, 0.04, 0.5, 0.1, 0.3, 0.2,
    )  # fmt: skip
    payoffs: tuple[Payoff, ...] = Field(
        ("m", "cos(c1)", "c2", "m", "u*c4", "sin(c5)"), min_length=1
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.variant == "associative":
            refuse_unless("simple", self, ("means", "deviations"))
        else:
            refuse_unless("associative", self, ("context_means", "context_deviations", "payoffs"))
        if isinstance(self.deviations, tuple) and len(self.deviations) != len(self.means):
            raise ValueError(
                f"{len(self.means)} means need one deviation or as many, not {len(self.deviations)}"
            )
        return self

    @property
    def arm_values(self) -> Floats:
        """The mean reward of each arm of a simple bandit."""
        return np.array([_clipped_mean(*arm) for arm in self._arms().T.tolist()])

    def _arms(self) -> Floats:
        return np.array(np.broadcast_arrays(self.means, self.deviations))

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.bandit import associative_rules, rules

        if self.variant == "simple":
            means, deviations = self._arms()
            return Simulator(
                params=rules.Params(means, deviations, self.arm_values),
                state_size=1,
                state_dtype=np.int32,
                observation_space=spaces.Discrete(1),
                action_space=spaces.Discrete(len(means)),
                reward_low=[0.0],
                reward_high=[1.0],
                finite=True,
                deterministic=True,
                noisy_rewards=bool(deviations.any()),
                state_count=1,
            )
        reach = NOISE_LIMIT if any("z" in payoff for payoff in self.payoffs) else 1.0
        return Simulator(
            params=associative_rules.Params(
                np.array(self.context_means),
                np.array(self.context_deviations),
                np.array([PAYOFFS.index(payoff) for payoff in self.payoffs], dtype=np.int64),
            ),
            state_size=CONTEXT_SIZE,
            observation_space=real_box(np.zeros(CONTEXT_SIZE), np.ones(CONTEXT_SIZE)),
            action_space=spaces.Discrete(len(self.payoffs)),
            reward_low=[-reach],
            reward_high=[reach],
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.bandit.drawing import draw_bandit

        draw_bandit(ax, self, state)
