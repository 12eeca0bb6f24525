"""Shuffled Collecting Travellers of one difficulty."""

from typing import Any, ClassVar

from pydantic import Field

from morl.benchmarks.traveller.instance import Amount, Side, TravellerInstance, random_place
from morl.core.family import Family
from morl.core.instance import Instance, Probability
from morl.core.seeds import Draws


class CollectingTraveller(Family[TravellerInstance]):
    """Trade time against resources on a field, with the resources shuffled (Zintgraf et al. 2015).

    It also takes the instance's settings, such as `actions`, `failure` and `gamma`.

    Attributes
    ----------
    n_resources, n_types
        Each resource lands on any cell. The first `n_types` get one type each, the rest any.
    amounts
        The range from which each resource's amount is drawn, once.
    amount_noise
        With f above 0, an amount a pays uniformly from [a(1 - f), a(1 + f)] at each collection.
    min_front_size, min_convexity_gap
        Keep drawing until the Pareto front has this many points, and lies this far under its hull.
    min_criterion_gap
        Keep drawing until the best policy under SER misses this share of the optimum under ESR.
        The utility is the least amount of any type.
    time_budget, min_mixing_gap
        For the most of the first type within this mean time: keep drawing until the budget binds,
        and every deterministic policy within it misses this share of the optimum.
    """

    instance_type: ClassVar[type[Instance]] = TravellerInstance
    unordered: ClassVar[tuple[str, ...]] = ("resources",)

    width: Side = 4
    height: Side = 4
    n_resources: int = Field(2, ge=0, le=100_000)
    n_types: int = Field(2, ge=0)
    amounts: tuple[Amount, Amount] = (1.0, 1.0)
    amount_noise: Probability = 0.0
    min_front_size: int = Field(1, ge=1)
    min_convexity_gap: float = Field(0.0, ge=0)
    continuous: bool = False
    min_criterion_gap: Probability = 0.0
    time_budget: float | None = Field(None, gt=0)
    min_mixing_gap: Probability = 0.0

    def check(self) -> None:
        if self.n_types > self.n_resources:
            raise ValueError(
                f"there are more types (n_types={self.n_types}) than resources "
                f"(n_resources={self.n_resources}): each type needs at least one"
            )
        if self.n_resources and not self.n_types:
            raise ValueError(f"n_resources={self.n_resources} needs n_types of at least 1, not 0")
        if self.amounts[0] > self.amounts[1]:
            raise ValueError(f"amounts={self.amounts} must be given as (low, high)")
        listable = not (self.continuous or self.amount_noise)
        if self.min_criterion_gap and not (
            listable and self.n_types > 1 and self.fixed.get("failure")
        ):
            raise ValueError(
                f"min_criterion_gap={self.min_criterion_gap} needs a failure above 0, two types or "
                "more, a discrete field and no amount_noise"
            )
        if (self.time_budget is None) != (not self.min_mixing_gap) or (
            self.time_budget and (self.continuous or not self.n_types)
        ):
            raise ValueError(
                f"time_budget={self.time_budget} and min_mixing_gap={self.min_mixing_gap} must "
                "both be above 0, and need a discrete field with a resource"
            )
        if "resources" in self.fixed:
            raise ValueError(
                "a family draws its own resources: give them to an instance, and use its shuffled()"
            )

    def draw(self, draws: Draws) -> dict[str, Any]:
        resources = []
        for number in range(self.n_resources):
            place = random_place(draws, self.width, self.height, self.continuous)
            kind = number if number < self.n_types else draws.below(self.n_types)
            amount = draws.uniform(*self.amounts)
            reward = amount * (1 - self.amount_noise), amount * (1 + self.amount_noise)
            resources.append({**place, "type": kind, "reward": reward})
        field = {"width": self.width, "height": self.height, "continuous": self.continuous}
        return {**field, "resources": resources}

    def accepts(self, instance: TravellerInstance) -> bool:
        if self.min_criterion_gap:
            from morl.metrics import Egalitarian
            from morl.reference.optima import criterion_gap

            least = Egalitarian(objectives=range(1, instance.n_objectives))
            if criterion_gap(instance, least) < self.min_criterion_gap:
                return False
        if self.time_budget:
            from morl.metrics import Constrained
            from morl.reference.optima import mixing_gap

            goal = Constrained(maximise=1, at_least={0: -self.time_budget})
            if mixing_gap(instance, goal) < self.min_mixing_gap:
                return False
        if self.min_front_size == 1 and self.min_convexity_gap == 0:
            return True
        from morl.metrics import convexity_gap
        from morl.reference import reference_front

        front = reference_front(instance, kind="pareto").values
        if len(front) < self.min_front_size:
            return False
        return self.min_convexity_gap == 0 or convexity_gap(front) >= self.min_convexity_gap

    def advice(self) -> str:
        return (
            f"lower min_criterion_gap={self.min_criterion_gap}, " * (self.min_criterion_gap > 0)
            + f"lower min_mixing_gap={self.min_mixing_gap}, change time_budget={self.time_budget}, "
            * (self.min_mixing_gap > 0)
            + f"lower min_front_size={self.min_front_size} or "
            f"min_convexity_gap={self.min_convexity_gap}, or use more resources, a larger field "
            "or a wider range of amounts, such as n_resources=6 and amounts=(0.2, 3)"
        )
