"""What a report says, section by section."""

from collections import Counter
from collections.abc import Iterator, Sequence

from morl.experiments.records import Failure
from morl.experiments.store import ResultStore
from morl.reports import curves, summaries
from morl.reports.groups import (
    MUL,
    PARETO_EPSILON,
    SCORE,
    Group,
    Measure,
    pooled_groups,
    solver_looks,
)
from morl.reports.page import Block, Code, Folded, Gallery, Notice, Picture, Section
from morl.reports.showcase import showcase
from morl.reports.sweeps import find_sweeps
from morl.reports.tables import Table
from morl.scoring.runs import Scored, name_gammas

_MOST_SHOWCASES = 2
_MOST_SWEEPS = 6
_MOST_FAILURES = 200
_BANDS = "Lines are means and bands are 95% intervals."


def lead(scored: Scored) -> str:
    results = scored.results
    counts = {
        "run": len(results.runs),
        "solver": len(solver_looks(scored)),
        "instance": len(results.instances),
    }
    runs, solvers, instances = (_counted(count, noun) for noun, count in counts.items())
    about = results.description.strip().removesuffix(".")
    return f"{about}{'. ' if about else ''}{runs} of {solvers} on {instances}."


def warnings(scored: Scored) -> list[str]:
    """What makes the numbers less than they seem."""
    results, final = scored.results, scored.rows[scored.rows["final"].astype(bool)]
    found = []
    if results.failures:
        found.append(f"{_counted(len(results.failures), 'run')} failed, and no table counts them.")
    if results.missing:
        found.append(f"{_counted(results.missing, 'run')} remain: run the experiment again.")
    if results.outdated:
        found.append(
            "An earlier version of the judge made this folder, and some of its numbers may be "
            "wrong: run the experiment again, which keeps the runs that still hold."
        )
    if missed := [text for each in results.instances.values() for text in each.missed_aims]:
        found.append(
            f"{_counted(len(missed), 'reference')} fell short of the proof aimed for: {missed[0]}."
        )
    beating = scored.rows[scored.rows["beats_reference"].astype(bool)]
    findings = {
        "give bare value vectors, which are the solver's claims and were not measured": final[
            final["values"] == "claimed"
        ],
        "beat the reference by more than its error and theirs can explain, so one of the two is "
        "wrong": beating.drop_duplicates(["benchmark", "instance", "solver", "seed"]),
        "end with no answer, and are left out of the means": final[final["values"] == "none"],
    }
    for finding, rows in findings.items():
        if len(rows):
            counts = Counter(rows["solver"])
            named = ", ".join(f"{solver} ({count})" for solver, count in counts.items())
            found.append(f"Runs of {named} {finding}.")
    return found


def report_sections(scored: Scored, groups: list[Group], store: ResultStore) -> Iterator[Section]:
    for pooled in pooled_groups(groups):
        yield Section(pooled.label, list(_pooled_blocks(scored, pooled)))
    if pictures := list(_sweep_pictures(scored, groups)):
        yield Section("By parameter", [Gallery(pictures, f"At the last checkpoint. {_BANDS}")])
    shown = [group for group in groups if not group.scalar][:_MOST_SHOWCASES]
    for group in groups:
        closer = showcase(scored, group, store) if group in shown else None
        yield Section(group.label, list(_benchmark_blocks(scored, group, closer)))
    if blocks := list(_unfinished_blocks(scored)):
        yield Section("Runs without a result", blocks)
    yield Section("Method", list(_method_blocks(scored, groups)))
    yield Section("Run it again", list(_rerun_blocks(scored)))


def _benchmark_blocks(scored: Scored, group: Group, closer: Gallery | None) -> Iterator[Block]:
    if not group.scalar and set(group.final["reference_kind"]) <= {"exact", "declared"}:
        yield " ".join(group.reference_notes)
        yield summaries.headline_cards(scored, group)
    yield _learning_curves(scored, group)
    if closer:
        yield closer
    yield summaries.main_table(group)
    yield Folded(
        "Interquartile means, chances of improvement, profiles and steps to a target",
        [*_statistics_blocks(scored, group), summaries.raw_table(group)],
    )


def _pooled_blocks(scored: Scored, group: Group) -> Iterator[Block]:
    yield "Each instance counts alike. Only the solvers that ran on every benchmark are shown."
    yield summaries.main_table(group)
    yield from _statistics_blocks(scored, group)


def _losses(group: Group) -> Sequence[Measure]:
    return [SCORE] if group.scalar else [MUL, PARETO_EPSILON]


def _statistics_blocks(scored: Scored, group: Group) -> Iterator[Block]:
    if not group.final["eum"].count():
        return
    yield summaries.interquartile_table(group)
    if group.final["solver"].nunique() > 1:
        yield from (summaries.improvement_table(group, measure) for measure in _losses(group))
    yield summaries.steps_table(group)
    yield Gallery(
        [
            Picture(
                f"{group.label} profile {measure.title}",
                curves.profile(scored, group, measure),
                f"Performance profile: {measure.title}",
            )
            for measure in _losses(group)
        ],
        "The share of runs that end within each loss. A higher curve is better.",
    )


def _learning_curves(scored: Scored, group: Group) -> Gallery:
    pictures = [
        Picture(
            f"{group.label} {measure.title}",
            curves.learning_curve(scored, group, measure),
            f"{measure.title} ({'lower' if measure.best == 0 else 'higher'} is better)",
        )
        for measure in group.measures
        if group.rows[measure.column].count()
    ]
    return Gallery(pictures, f"{_BANDS} The dotted line is the reference.")


def _sweep_pictures(scored: Scored, groups: list[Group]) -> Iterator[Picture]:
    by_label = {group.label: group for group in groups}
    sweeps = find_sweeps([each for each in scored.results.benchmarks if each.label in by_label])
    for sweep, _ in zip(sweeps, range(_MOST_SWEEPS), strict=False):
        members = [by_label[label] for label in sweep.labels]
        if len({member.scalar for member in members}) > 1:
            continue
        for measure in members[0].measures:
            figure = curves.parameter_curve(scored, members, sweep.values, sweep.name, measure)
            title = f"{measure.title} by {sweep.name}" + (f", {sweep.held}" if sweep.held else "")
            yield Picture(title, figure, title)


def _unfinished_blocks(scored: Scored) -> Iterator[Block]:
    if failures := scored.results.failures:
        yield Table(
            ["Benchmark", "Instance", "Solver", "Seed", "Reason"],
            [
                [each.benchmark, each.instance, each.solver, str(each.seed), each.reason]
                for each in failures[:_MOST_FAILURES]
            ],
            f"{_counted(len(failures), 'failed run')}, which the same command tries again."
            + (f" The first {_MOST_FAILURES} are listed." if failures[_MOST_FAILURES:] else ""),
        )
    refused: dict[tuple[str, str], list[Failure]] = {}
    for each in scored.results.unsupported:
        refused.setdefault((each.benchmark, each.solver), []).append(each)
    if refused:
        yield Table(
            ["Benchmark", "Solver", "Runs", "Reason"],
            [[*pair, len(runs), runs[0].reason] for pair, runs in refused.items()],
            "Runs that the solver refused before it started.",
        )


def _method_blocks(scored: Scored, groups: list[Group]) -> Iterator[Block]:
    if not all(group.scalar for group in groups):
        yield (
            "EUM is the expected utility, and MUL the largest loss of utility, for a user with "
            "linear weights, uniform on the simplex. Additive ε is what must be added to every "
            "objective for a set to cover the reference; it bounds the loss of users whose "
            "utility is not linear. A Pareto reference is over deterministic policies with "
            "memory. A policy that randomises can lie above it, but not above the convex one."
        )
    yield (
        "Before runs are pooled, each loss is divided by its instance's scale: the widest range "
        "of any objective over the Pareto reference or, in a scalar problem, the range from the "
        "worst final return to the best. Where that range is 0, the scale is the reference's "
        "largest magnitude. Normalised EUM is 1 minus the scaled loss of EUM. Intervals are 95% "
        "percentile-bootstrap intervals that resample instances, and then seeds within each. "
        "With few instances they are too narrow."
    )
    rows = scored.rows
    if (rows["values"] == "estimated").any():
        yield (
            "Some values are estimates from episodes, and the best of many estimates is "
            "optimistic. The column value_standard_error of results.csv has their standard errors."
        )
    if (rows[["eum_standard_error", "eum_loss_standard_error"]] > 0).any(axis=None):
        yield (
            "Some EUMs are estimates from sampled weights. The columns eum_standard_error and "
            "eum_loss_standard_error of results.csv have their standard errors."
        )
    if len(gammas := sorted(set(rows["gamma"]))) > 1:
        yield f"Runs under {name_gammas(gammas)} are never pooled."
    notes = Counter(
        each.reference_note.replace(name, "the instance")
        for name, each in scored.results.instances.items()
    )
    for note, count in notes.most_common(5):
        if note:
            yield f"On the reference of {_counted(count, 'instance')}: {note}"


def _rerun_blocks(scored: Scored) -> Iterator[Block]:
    results = scored.results
    yield "In the folder of this page, this command resumes the experiment or repeats it elsewhere:"
    yield Code("morl run experiment.toml --out .")
    yield Code(results.source.strip())
    solvers = {run.solver: run for run in results.runs}
    versions: dict[str, set[str]] = {}
    for run in results.runs:
        for package, version in run.versions.items():
            versions.setdefault(package, set()).add(version)
    settings = [
        [label, run.access, run.seeks, ", ".join(f"{k} = {v}" for k, v in run.settings.items())]
        for label, run in solvers.items()
    ]
    packages = [[package, ", ".join(sorted(found))] for package, found in versions.items()]
    yield Folded(
        "Solvers' settings and package versions",
        [
            Table(["Solver", "Access", "Seeks", "Settings"], settings),
            Table(["Package", "Version"], packages),
        ],
    )


def warning_section(scored: Scored) -> list[Section]:
    found = warnings(scored)
    return [Section("Read this first", [Notice(text) for text in found])] if found else []


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
