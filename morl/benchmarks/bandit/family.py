"""Bandits with drawn arms."""

from typing import Any, ClassVar

from pydantic import Field

from morl.benchmarks.bandit.instance import CONTEXT_SIZE, PAYOFFS, BanditInstance, Variant
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Bandit(Family[BanditInstance]):
    """Find the best arm; in the associative variant, the best for the context that is shown."""

    instance_type: ClassVar[type[Instance]] = BanditInstance

    variant: Variant = "simple"
    n_arms: int = Field(6, ge=2, le=100_000)

    def check(self) -> None:
        if self.variant == "associative" and self.n_arms > len(PAYOFFS):
            raise ValueError(
                f"n_arms={self.n_arms} is too many: there are {len(PAYOFFS)} associative payoffs"
            )

    def draw(self, draws: Draws) -> dict[str, Any]:
        simple = self.variant == "simple"
        count = self.n_arms if simple else CONTEXT_SIZE
        means = [draws.uniform(0.1, 0.8) for _ in range(count)]
        deviations = [draws.uniform(0.0, 0.5) for _ in range(count)]
        if simple:
            return {"means": means, "deviations": deviations}
        # An arm that pays c2, which often is 0 and often 1, makes the context matter.
        means[2] = deviations[2] = 0.5
        others = draws.shuffled(payoff for payoff in PAYOFFS if payoff != "c2")
        return {
            "variant": self.variant,
            "context_means": means,
            "context_deviations": deviations,
            "payoffs": draws.shuffled(["c2", *others[: self.n_arms - 1]]),
        }
