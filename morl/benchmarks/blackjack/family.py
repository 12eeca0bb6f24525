"""Blackjack tables with drawn packs."""

from typing import Any, ClassVar

from morl.benchmarks.blackjack.instance import BlackjackInstance
from morl.benchmarks.common.keys import Spread
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Blackjack(Family[BlackjackInstance]):
    """Beat the dealer. Each card's weight differs from the usual by a share of up to `spread`."""

    instance_type: ClassVar[type[Instance]] = BlackjackInstance

    spread: Spread = 0.5

    def draw(self, draws: Draws) -> dict[str, Any]:
        usual, factors = (
            BlackjackInstance.model_fields["card_weights"].default,
            (1 - self.spread, 1 + self.spread),
        )
        return {"card_weights": [weight * draws.uniform(*factors) for weight in usual]}
