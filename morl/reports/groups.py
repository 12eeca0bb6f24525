"""The runs that may be pooled with one another, and the measures that a report shows of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from morl.reports.style import looks
from morl.scoring.runs import Scored, name_gammas


@dataclass(frozen=True)
class Measure:
    """A column of the scores. `best` is its value at the reference, where that is fixed."""

    column: str
    title: str
    best: float | None = None

    @property
    def reference(self) -> str:
        """The prefix of the columns that describe its reference; empty if it needs none."""
        if "additive_epsilon" in self.column:
            return "reference"
        return "convex_reference" if self.column.endswith(("_eum", "mul", "_epsilon")) else ""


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
    def proven(self) -> bool:
        """Whether every reference has a proven error."""
        errors = self.final[["reference_error", "convex_reference_error"]].dropna()
        return bool(np.isfinite(errors.to_numpy(dtype=float)).all())

    @cached_property
    def reference_notes(self) -> list[str]:
        """The kinds and errors of what the losses are measured against."""
        pareto, convex = (
            reference_kinds(self.final, prefix) for prefix in ("reference", "convex_reference")
        )
        notes = [f"Pareto reference: {pareto}.", f"Convex reference: {convex}."]
        notes = [f"Reference: {pareto}."] if self.scalar or pareto == convex else notes
        if "union" in set(self.final["reference_kind"]):
            notes.append("A union is only the best of these runs: the true loss is unknown.")
        return notes

    @property
    def measures(self) -> list[Measure]:
        """What is drawn over steps."""
        if not self.scalar:
            return [EUM, MUL, PARETO_EPSILON]
        return [SCORE] if self.several_benchmarks else [RETURN, ONLINE_REWARD, SCORE]


def reference_kinds(rows: pd.DataFrame, prefix: str) -> str:
    """Each kind of reference with its largest error, and its count if there are several kinds."""
    known = rows.drop_duplicates("instance").sort_values(f"{prefix}_error")
    labels = known[f"{prefix}_label"].dropna()
    kinds = [same for _, same in labels.groupby([label.split()[0] for label in labels], sort=False)]
    if len(kinds) == 1:
        return str(kinds[0].iloc[-1])
    return "; ".join(f"{same.iloc[-1]} on {len(same)} of {len(known)}" for same in kinds) or "none"


def solver_looks(scored: Scored) -> dict[str, dict[str, Any]]:
    """Each solver's colour and marker, the same in every figure."""
    return looks(run.solver for run in scored.results.runs)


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
    """The benchmarks of each discount together, for the solvers that ran on all of them.

    Losses against unproven references are kept apart from true ones.
    """
    alike: dict[tuple[float, bool, bool], list[Group]] = {}
    for group in groups:
        alike.setdefault((group.rows["gamma"].iloc[0], group.scalar, group.proven), []).append(
            group
        )
    pooled = []
    for (gamma, scalar, proven), members in alike.items():
        everywhere = set.intersection(*(set(member.rows["solver"]) for member in members))
        if len(members) > 1 and everywhere:
            rows = pd.concat([member.rows for member in members])
            label = f"All {len(members)} {'scalar ' if scalar else ''}benchmarks"
            traits = [name_gammas([gamma])] * (len({key[:2] for key in alike}) > 1)
            if not all(key[2] for key in alike):
                traits.append("proven references" if proven else "unproven references")
            label += f" with {' and '.join(traits)}" if traits else ""
            pooled.append(Group(label, rows[rows["solver"].isin(everywhere)], True))
    return pooled
