"""One Blackjack table."""

from functools import cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import Field, field_validator

from morl.benchmarks.common.keys import Magnitude, whole_box
from morl.core.arrays import Array, Floats
from morl.core.instance import Horizon, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BUST, NATURAL = 22, 23
"""The ways in which the dealer's hand can end, beside a total."""


class BlackjackInstance(ScalarInstance):
    """Get nearer to 21 than the dealer, without passing it.

    Attributes
    ----------
    card_weights
        How often the cards 1 (the ace) to 10 come, in proportion.
    naturals
        21 in two cards beats any other 21 of the dealer's, and the observation gains a flag for it.
    """

    domain: ClassVar[str] = "blackjack"

    horizon: Horizon = 21  # no hand lasts longer
    card_weights: tuple[Magnitude, ...] = Field((1.0,) * 9 + (4.0,), min_length=10, max_length=10)
    dealer_sticks: int = Field(17, ge=12, le=21)
    naturals: bool = False

    @field_validator("card_weights")
    @classmethod
    def _some_card(cls, weights: tuple[float, ...]) -> tuple[float, ...]:
        if not any(weights):
            raise ValueError("all are 0: give at least one card a positive weight")
        return weights

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"win": 1.0, "loss": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.blackjack.rules import Params

        cards, seen = np.array(self.card_weights) / sum(self.card_weights), 3 + self.naturals
        return Simulator(
            params=Params(cards, _dealer_ends(cards, self.dealer_sticks), self.naturals),
            state_size=5,
            state_dtype=np.int32,
            observation_space=whole_box([4, 1, 0, 0][:seen], [31, 10, 1, 1][:seen]),
            action_space=spaces.Discrete(2),
            reward_low=[0.0, -1.0],
            reward_high=[1.0, 0.0],
            finite=True,
            state_count=290,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.blackjack.drawing import draw_table

        draw_table(ax, state)


def _dealer_ends(cards: Floats, sticks: int) -> Floats:
    certain = np.eye(NATURAL + 1)

    @cache
    def ends(hard: int, has_ace: bool, alone: bool) -> Floats:
        total = hard + 10 if has_ace and hard <= 11 else hard
        if total >= sticks:
            return np.asarray(certain[min(total, BUST)])
        after = [
            certain[NATURAL]
            if alone and {hard, card} == {1, 10}
            else ends(hard + card, has_ace or card == 1, False)
            for card in range(1, 11)
        ]
        return cards @ np.array(after)

    return np.array([ends(shown, shown == 1, True) for shown in range(1, 11)])
