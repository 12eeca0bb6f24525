"""The runs that may be pooled with one another, and the measures that a report shows of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from morl.reports.scores import Scored, name_gammas


@dataclass(frozen=True)
class Measure:
    """A column of the scores. `best` is its value at the reference, where that is fixed."""

    column: str
    title: str
    best: float | None = None


EUM = Measure("normalised_eum", "EUM", best=1.0)
MUL = Measure("normalised_mul", "MUL", best=0.0)
PARETO_EPSILON = Measure("normalised_additive_epsilon", "Additive ε", best=0.0)
CONVEX_EPSILON = Measure("normalised_convex_epsilon", "Convex ε", best=0.0)
RETURN = Measure("eum", "Return")
REGRET = Measure("mul", "Regret")
ONLINE_REWARD = Measure("online_reward", "Online reward")
SCORE = Measure("normalised_eum", "Score", best=1.0)


@dataclass(frozen=True, eq=False)
class Group:
    """Rows of scores under one discount, all scalar or all multi-objective."""

    label: str
    rows: pd.DataFrame
    several_benchmarks: bool = False

    @property
    def scalar(self) -> bool:
        return bool(self.rows["objectives"].iloc[0] == 1)

    @cached_property
    def final(self) -> pd.DataFrame:
        return self.rows[self.rows["final"]]

    @property
    def measures(self) -> list[Measure]:
        """What is drawn over steps."""
        if not self.scalar:
            return [EUM, MUL, PARETO_EPSILON]
        return [SCORE] if self.several_benchmarks else [RETURN, ONLINE_REWARD, SCORE]


def by_solver(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield from rows.groupby("solver", sort=False)


def solver_label(solver: str, rows: pd.DataFrame) -> str:
    """A solver's name, marked if the judge could not measure its values."""
    return f"{solver} (claimed)" if (rows["values"] == "claimed").any() else solver


def benchmark_groups(scored: Scored) -> list[Group]:
    """A group for each benchmark; one that mixes discounts or kinds of reward is split."""
    groups = []
    for label, rows in scored.rows.groupby("benchmark", sort=False):
        parts = rows.groupby([rows["gamma"], rows["objectives"] == 1])
        for (gamma, scalar), part in parts:
            detail = f", {name_gammas([gamma])}{', scalar' if scalar else ''}"
            groups.append(Group(label + (detail if len(parts) > 1 else ""), part))
    return groups


def pooled_groups(groups: list[Group]) -> list[Group]:
    """The benchmarks of each discount together, for the solvers that ran on all of them."""
    alike: dict[tuple[float, bool], list[Group]] = {}
    for group in groups:
        alike.setdefault((group.rows["gamma"].iloc[0], group.scalar), []).append(group)
    pooled = []
    for (gamma, scalar), members in alike.items():
        everywhere = set.intersection(*(set(member.rows["solver"]) for member in members))
        if len(members) > 1 and everywhere:
            rows = pd.concat([member.rows for member in members])
            label = f"All {len(members)} {'scalar ' if scalar else ''}benchmarks"
            label += f" with {name_gammas([gamma])}" if len(alike) > 1 else ""
            pooled.append(Group(label, rows[rows["solver"].isin(everywhere)], True))
    return pooled
