"""Tables of the solvers' final results. `cells` is the one way in which runs become a cell."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from morl.reports import caveats, notes
from morl.reports.groups import Group, present
from morl.reports.measures import Measure
from morl.reports.rounding import Rounding, alike, rounding_of
from morl.reports.standings import BOLD, SPREADS, Ranking, Standing
from morl.reports.tables import Cell, Entry, Table, to_csv
from morl.scoring import statistics

TARGET_LOSS = 0.01
MOST_IN_ORDER = 8
"""More solvers than this are listed best first, unless the user has given their order."""

_CSV_COLUMNS = (
    *("benchmark", "solver", "metric", "mean", "deviation", "low", "high", "interval", "samples"),
    *("unit", "verdict", "test", "mean_rank", "reference", "ref_point", "utility", "values"),
    *("runs", "expected_runs"),
)


def cells(standing: Standing, rounding: Rounding, shared: str) -> dict[str, Entry | None]:
    """Each solver's mean and spread. The marks in `shared` hold of all cells, and are left out."""
    entries: list[Entry | None] = []
    contest = bool(np.isfinite(standing.means).sum() > 1)
    numbers, chosen = np.transpose(standing.summary).tolist(), standing.choices.spread
    for (count, mean, width, low, high), verdict in zip(numbers, standing.verdicts, strict=True):
        if chosen in (None, "deviation", "error"):
            width /= math.sqrt(count or 1) if chosen == "error" else 1
            spread = "" if math.isnan(width) else f"± {rounding.text(width)}"
        else:
            spread = rounding.interval(low, high)
        bold = contest and verdict in BOLD
        entries.append(None if math.isnan(mean) else Entry(rounding.text(mean), spread, bold))
    return standing.annotated(entries, shared)


def benchmark_table(standings: Sequence[Standing]) -> Table:
    """Solvers by metrics, on one benchmark."""
    first, shared = standings[0], notes.shared_marks(standings)
    group, roundings = first.group, list(map(rounding_of, standings))
    columns = [cells(*each, shared) for each in zip(standings, roundings, strict=True)]
    counts = np.max([each.summary[0] for each in standings], axis=0).astype(int).tolist()
    samples = dict(zip(group.solvers, counts, strict=True))
    solvers = group.solvers
    if len(solvers) > MOST_IN_ORDER and not first.choices.solvers:
        solvers = [solvers[row] for row in np.argsort(-first.comparable, kind="stable")]
    rows = [
        [solver, samples.get(solver, 0), *(column[solver] for column in columns)]
        for solver in [*solvers, *group.absent]
    ]
    headings = [s.measure.heading + r.factor for s, r in zip(standings, roundings, strict=True)]
    return Table(
        ["Solver", group.unit.capitalize(), *headings],
        rows,
        notes=[*notes.of_benchmark(standings), *notes.of_means(standings, shared, "column")],
        title=group.label,
    )


def stored_benchmark_table(standings: Sequence[Standing]) -> Table:
    name, data = f"benchmark {standings[0].group.label}", {"": _csv(standings, None)}
    return replace(benchmark_table(standings), name=name, data=data)


def metric_table(
    standings: Sequence[Standing], solvers: Sequence[str], ranked: Ranking | None, kind: str
) -> Table:
    """Benchmarks by solvers, for one metric. `kind` tells apart a report's kinds of benchmark."""
    measure, shared = standings[0].measure, notes.shared_marks(standings)
    about, about_notes = notes.of_benchmarks(standings)
    rows: list[list[Cell]] = [
        [
            each.group.label + rounding.factor,
            *(column[row] for column in about.values()),
            *map(cells(each, rounding, shared).get, solvers),
        ]
        for row, (each, rounding) in enumerate(zip(standings, alike(standings), strict=True))
    ]
    texts = [f"{measure.heading}.", *about_notes, *notes.of_means(standings, shared, "row")]
    if ranked:
        ranks = [_rank_cell(standings, ranked, solver) for solver in solvers]
        rows.append(["Mean rank", *[""] * len(about), *ranks])
        texts.append(notes.of_ranks(ranked, len(standings)))
    return Table(
        ["Benchmark", *about, *solvers],
        rows,
        notes=texts,
        totals=int(bool(ranked)),
        title=measure.heading + (f" ({kind})" if kind else ""),
        name=f"{measure.name} {kind}",
        data={"": _csv(standings, ranked)},
    )


def _rank_cell(standings: Sequence[Standing], ranked: Ranking, solver: str) -> Cell:
    if (rank := ranked.ranks.get(solver)) is not None:
        return Entry(f"{rank:.2f}", bold=rank == min(ranked.ranks.values()))
    done, expected = np.sum([each.counts.get(solver, (0, 0)) for each in standings], axis=0)
    return Entry(count=f"{done} of {expected}") if done < expected else None


def _csv(standings: Sequence[Standing], ranked: Ranking | None) -> str:
    """Every digit, and a row for each cell."""
    records: list[list[Any]] = []
    for each in standings:
        group, measure, ranks = each.group, each.measure, ranked.ranks if ranked else {}
        against = [
            describe(group, measure)
            for describe in (caveats.reference_of, caveats.ref_point_of, caveats.utility_of)
        ]
        numbers = np.transpose(each.summary).tolist()
        records += [
            [
                *(group.label, solver, measure.name, *summary, SPREADS[each.interval]),
                *(int(count), group.unit, verdict, each.test_name, ranks.get(solver), *against),
                *(caveats.in_words(marks), *each.counts[solver]),
            ]
            for solver, (count, *summary), verdict, marks in zip(
                group.solvers, numbers, each.verdicts, each.marks, strict=True
            )
            if count
        ]
    return to_csv(_CSV_COLUMNS, records)


def robust_table(standings: Sequence[Standing]) -> Table:
    """For normalised measures: the interquartile mean, and the steps taken to a small loss."""
    group, shared = standings[0].group, notes.shared_marks(standings)
    columns: dict[str, dict[str, Any]] = {}
    for each in standings:
        rounding, title = rounding_of(each), each.measure.title
        means = [
            statistics.interquartile_mean(matrix, rows="tasks") if matrix.size else None
            for matrix in map(present, group.matrices(each.measure))
        ]
        entries = [m and Entry(rounding.text(m.value), rounding.interval(*m[1:])) for m in means]
        columns[f"IQM of {each.measure.heading}"] = each.annotated(entries, shared + "?")
        columns[f"{title} ≤ {TARGET_LOSS}"], columns[f"Steps to that {title}"] = _reached(each)
    texts = [
        "IQM is the mean of the middle half of the runs, with its 95% bootstrap interval.",
        f"Then come the runs that reach a normalised loss of {TARGET_LOSS}, and the checkpoint by "
        "which more than half of all runs have done so.",
    ]
    if group.rows.groupby("solver")["steps"].agg(frozenset).nunique() > 1:
        texts.append("The solvers have different checkpoints, so their steps compare only roughly.")
    return Table(
        ["Solver", *columns],
        [[solver, *(column[solver] for column in columns.values())] for solver in group.solvers],
        notes=[*group.reference_notes, *texts, *notes.of_values(standings, shared, tested=False)],
    )


def _reached(standing: Standing) -> tuple[dict[str, Cell], dict[str, Cell]]:
    """A run without a result counts as one that never got there."""
    reached: dict[str, Cell] = {}
    medians: dict[str, Cell] = {}
    firsts = _first_steps(standing.group, standing.measure)
    for solver in standing.group.solvers:
        steps = np.sort(firsts[solver])
        runs = max(len(steps), standing.counts[solver][1])
        median = steps[runs // 2] if runs // 2 < len(steps) else np.inf
        reached[solver] = f"{np.isfinite(steps).sum()} of {runs}"
        medians[solver] = int(median) if 0 < median < np.inf else None
    return reached, medians


def _first_steps(group: Group, loss: Measure) -> Any:
    rows = group.rows
    steps = rows["steps"].astype(float).where(group.values(loss) <= TARGET_LOSS, np.inf)
    return steps.groupby([rows[key] for key in ("solver", "benchmark", "instance", "seed")]).min()
