"""A report's tables of final results."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from morl.core.arrays import Floats
from morl.reports.groups import (
    CONVEX_EPSILON,
    EUM,
    MUL,
    ONLINE_REWARD,
    PARETO_EPSILON,
    REGRET,
    RETURN,
    SCORE,
    Group,
    Measure,
    by_solver,
    solver_label,
    solver_looks,
)
from morl.reports.page import Card, Cards
from morl.reports.tables import Cell, Table
from morl.scoring import statistics
from morl.scoring.runs import Scored, score_matrix
from morl.scoring.statistics import Estimate

TARGET_LOSS = 0.01

_RAW = (
    Measure("eum", "EUM"),
    Measure("mul", "MUL"),
    Measure("additive_epsilon", "Additive ε"),
    Measure("convex_epsilon", "Convex ε"),
    Measure("hypervolume", "Hypervolume"),
)


def estimate(
    rows: pd.DataFrame, column: str, statistic: Callable[[Floats], Estimate] = statistics.mean
) -> Estimate | None:
    """A statistic of one solver's rows at one checkpoint; None if no run has the column."""
    matrix = score_matrix(rows, column)
    return statistic(matrix) if matrix.size else None


def main_table(group: Group) -> Table:
    if not group.scalar:
        return _table(
            group,
            [EUM, MUL, PARETO_EPSILON, CONVEX_EPSILON],
            "Means at the last checkpoint with 95% intervals, normalised per instance: the "
            "reference has EUM 1 and no loss. Additive ε is against the Pareto reference, and "
            "convex ε against the convex one.",
        )
    measures = group.measures
    if not group.several_benchmarks and "union" not in set(group.final["reference_kind"]):
        measures = [RETURN, REGRET, ONLINE_REWARD, SCORE]
    return _table(
        group,
        measures,
        "Means at the last checkpoint with 95% intervals. Score is the final policy's return, "
        "normalised per instance from the worst run (0) to the reference (1). Online reward is "
        "the sum of all rewards while learning.",
    )


def interquartile_table(group: Group) -> Table:
    return _table(
        group,
        [SCORE] if group.scalar else [EUM, MUL, PARETO_EPSILON, CONVEX_EPSILON],
        "Interquartile means: the best and the worst quarter of the runs are left out.",
        statistics.interquartile_mean,
    )


def raw_table(group: Group) -> Table:
    measures = [*([] if group.scalar else _RAW), Measure("seconds", "Seconds")]
    return _table(group, measures, "Means in the instances' own units, with nothing normalised.")


def _table(
    group: Group,
    measures: Sequence[Measure],
    caption: str,
    statistic: Callable[[Floats], Estimate] = statistics.mean,
) -> Table:
    table = []
    for solver, rows in by_solver(group.final):
        answered = int(rows["eum"].notna().sum())
        runs: Cell = answered if answered == len(rows) else f"{answered} of {len(rows)}"
        cells = [estimate(rows, measure.column, statistic) for measure in measures]
        table.append([solver_label(solver, rows), runs, *cells])
    columns = ["Solver", "Runs", *(measure.title for measure in measures)]
    return Table(columns, table, caption, group.reference_notes)


def improvement_table(group: Group, measure: Measure) -> Table:
    sign = 1 if measure.best else -1
    # Rounded, so that equal sets whose sums ran in another order tie.
    final = group.final.assign(score=(sign * group.final[measure.column]).round(9))
    solvers = dict(by_solver(final))

    def chance(ours: pd.DataFrame, theirs: pd.DataFrame) -> Estimate | None:
        shared = set.intersection(
            *(set(rows["instance"][rows["score"].notna()]) for rows in (ours, theirs))
        )
        if ours is theirs or not shared:
            return None
        return statistics.probability_of_improvement(
            *(score_matrix(rows[rows["instance"].isin(shared)], "score") for rows in (ours, theirs))
        )

    return Table(
        [measure.title, *solvers],
        [
            [solver_label(solver, ours), *(chance(ours, theirs) for theirs in solvers.values())]
            for solver, ours in solvers.items()
        ],
        f"The chance that a run of the row's solver ends with a better {measure.title} than a run "
        "of the column's on the same instance. Ties count half.",
    )


def steps_table(group: Group) -> Table:
    losses = {"Regret": MUL} if group.scalar else {"MUL": MUL, "Additive ε": PARETO_EPSILON}
    table = []
    for solver, rows in by_solver(group.rows):
        cells: list[Cell] = [solver_label(solver, rows)]
        runs = rows.drop_duplicates(["instance", "seed", "steps"]).set_index(
            ["instance", "seed", "steps"]
        )
        for measure in losses.values():
            curves = runs[measure.column].unstack()
            steps = statistics.steps_to_reach(curves.columns, curves, TARGET_LOSS)
            median = np.sort(steps)[len(steps) // 2]
            reached = f"{np.isfinite(steps).sum()} of {len(steps)}"
            cells += [reached, int(median) if np.isfinite(median) else None]
        table.append(cells)
    headings = [each for name in losses for each in (f"{name} ≤ {TARGET_LOSS}", "Median steps")]
    return Table(
        ["Solver", *headings],
        table,
        f"The runs that reach a normalised loss of {TARGET_LOSS}, and the checkpoint by which "
        "more than half of all runs have done so.",
        group.reference_notes,
    )


def headline_cards(scored: Scored, group: Group) -> Cards:
    """What each solver achieves for linear utility, beside how much of the front it finds."""
    seeks = {run.solver: run.seeks for run in scored.results.runs}
    cards = []
    for solver, rows in by_solver(group.final):
        facts = [
            (f"{(rows['mul'] <= 0).sum()} of {len(rows)}", "runs end with MUL 0"),
            (_percent(rows["front_found"].fillna(0).mean()), "of the Pareto points found"),
        ]
        aim = {"convex": "seeks the convex set", "pareto": "seeks the Pareto front"}
        color = solver_looks(scored)[solver]["color"]
        cards.append(Card(solver_label(solver, rows), aim.get(seeks[solver], ""), facts, color))
    return Cards(cards)


def _percent(share: float) -> str:
    """Only all is 100%."""
    return f"{min(round(100 * share), 99) if share < 1 else 100}%"
