"""A report's results: which tables and figures it has, and where they stand on the page."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from morl.reports import curves, summaries
from morl.reports.choices import Choices
from morl.reports.groups import (
    MUL,
    PARETO_EPSILON,
    SCORE,
    Group,
    Measure,
    benchmark_groups,
    pooled_groups,
    solver_looks,
)
from morl.reports.page import Block, Folded, Gallery, Picture, Section
from morl.reports.paper_tables import (
    MOST_IN_ORDER,
    PaperTable,
    benchmark_table,
    heading,
    metric_tables,
)
from morl.reports.showcase import showcase
from morl.reports.standings import Standing
from morl.reports.sweeps import find_sweeps
from morl.reports.tables import Table, with_one_precision
from morl.results.store import ResultStore
from morl.scoring.progress import Progress, watched
from morl.scoring.runs import Scored

_MOST_SHOWCASES = 2
_MOST_SHOWN_CLOSELY = 3  # of many solvers
_MOST_SWEEPS = 6
_MOST_SECTIONS = 12
_LINES = "The dotted line is what the reference scores."
_GREY = " Grey lines are the other solvers; morl report --solver NAME chooses which to draw."


@dataclass(eq=False)
class Contents:
    """`paper_tables` gains its entries as `sections` makes them."""

    scored: Scored
    choices: Choices
    store: ResultStore
    paper_tables: list[PaperTable] = field(default_factory=list)
    _standings: dict[Group, list[Standing]] = field(default_factory=dict)
    _headlines: dict[Group, Table] = field(default_factory=dict)

    @cached_property
    def groups(self) -> list[Group]:
        return benchmark_groups(self.scored)

    @cached_property
    def ordinary(self) -> list[Group]:
        """Not the sets of a training run: those hold other agents for each size of training set,
        so they are not pooled, and the section on generalisation compares them.
        """
        trained = {each.label for each in self.scored.results.benchmarks if each.trained}
        return [group for group in self.groups if group.rows["benchmark"].iloc[0] not in trained]

    @cached_property
    def pooled(self) -> list[Group]:
        return pooled_groups(self.ordinary)

    def headline(self, group: Group) -> Table:
        """The table that the terminal prints, and `table.tex` holds."""
        if group not in self._headlines:
            table = summaries.main_table(group)
            if len(table.rows) > MOST_IN_ORDER and not self.choices.solvers:
                rows = sorted(table.rows, key=lambda row: -getattr(row[2], "value", -math.inf))
                table = replace(table, rows=rows)
            self._headlines[group] = with_one_precision(table)
        return self._headlines[group]

    def sections(self, progress: Progress) -> list[Section]:
        crowded = len(self.groups) > _MOST_SECTIONS or not self.ordinary
        closer = [group for group in self.groups if not group.scalar][:_MOST_SHOWCASES]
        pooled, apart = [], []
        for group in watched([*self.pooled, *self.groups], "Benchmarks", progress):
            if group.several_benchmarks:
                pooled.append(Section(group.label, list(self._pooled(group))))
            elif crowded:
                apart.append(Section(group.label, list(self._tables(group))))
            else:
                apart.append(Section(group.label, list(self._benchmark(group, group in closer))))
        if crowded:
            folded = [Folded(each.title, each.blocks) for each in apart]
            apart = [Section("Each benchmark", [self._one_curve_each(progress), *folded])]
        between = {
            "Benchmarks by solvers": list(self._by_metric(progress)),
            "Learning curves": list(self._panels()),
            "By parameter": list(self._sweeps()),
        }
        across = [Section(*each) for each in between.items() if each[1]]
        return [*pooled, *across, *apart] if len(self.groups) > 1 else [*apart, *across]

    def _standings_of(self, group: Group) -> list[Standing]:
        if group not in self._standings:
            measures = self.choices.measures(group)
            self._standings[group] = [Standing(group, each, self.choices) for each in measures]
        return self._standings[group]

    def _tables(self, group: Group) -> Iterator[Table]:
        """The user's choice of table leads, if there is one."""
        paper = []
        if standings := self._standings_of(group):
            self.paper_tables.append(benchmark_table(standings))
            paper.append(self.paper_tables[-1].table)
        if paper and self.choices.of_tables:
            self._headlines[group] = paper.pop()
        yield from (self.headline(group), *paper)

    def _pooled(self, group: Group) -> Iterator[Block]:
        yield "Each instance counts alike. Only the solvers that ran on every benchmark are shown."
        yield self._curves(group)
        headline, *others = self._tables(group)
        yield headline
        yield Folded(
            "The best in bold, interquartile means, profiles and more",
            [*others, *self._statistics(group)],
        )

    def _benchmark(self, group: Group, closely: bool) -> Iterator[Block]:
        few = len(group.solvers) <= curves.MOST_COLOURED
        if few and not group.scalar and set(group.final["reference_kind"]) <= {"exact", "declared"}:
            yield " ".join(group.reference_notes)
            yield summaries.headline_cards(self.scored, group)
        yield self._curves(group)
        if closely:
            best = curves.featured([group], PARETO_EPSILON, Choices())
            shown = best if few else best[:_MOST_SHOWN_CLOSELY]
            yield from filter(None, [showcase(self.scored, group, self.store, shown)])
        yield from self._tables(group)
        yield Folded(
            "Interquartile means, chances of improvement, profiles and steps to a target",
            [*self._statistics(group), summaries.seconds_table(group)],
        )

    def _statistics(self, group: Group) -> Iterator[Block]:
        if not group.final["eum"].count():
            return
        losses = [SCORE] if group.scalar else [MUL, PARETO_EPSILON]
        yield with_one_precision(summaries.interquartile_table(group))
        if len(group.solvers) > 1:
            yield from (summaries.improvement_table(group, measure) for measure in losses)
        yield summaries.steps_table(group)
        pictures = [
            Picture(
                f"{group.label} profile {measure.title}",
                curves.profile(self.scored, group, measure, self.choices),
                f"Performance profile: {measure.title}",
            )
            for measure in losses
        ]
        yield Gallery(pictures, "The share of runs that end within each loss. Higher is better.")

    def _drawn(self, group: Group) -> list[Measure]:
        if self.choices.metrics:
            return self.choices.measures(group)
        named = [self.choices.named(measure) for measure in group.measures]
        if self.choices.normalise is False and not group.several_benchmarks:
            columns = dict.fromkeys(each.column.removeprefix("normalised_") for each in named)
            named = [self.choices.measure(column, group) for column in columns]
        return [measure for measure in named if group.rows[measure.column].count()]

    def _curve(self, group: Group, measure: Measure, title: str) -> Picture:
        figure = curves.learning_curve(self.scored, group, measure, self.choices)
        name = f"{group.label} {measure.column if self.choices.metrics else measure.title}"
        return Picture(name, figure, title)

    def _gallery(self, pictures: list[Picture], groups: Sequence[Group]) -> Gallery:
        many = any(len(group.solvers) > curves.MOST_COLOURED for group in groups)
        return Gallery(pictures, _LINES + _GREY * (many and not self.choices.solvers))

    def _curves(self, group: Group) -> Gallery:
        better = {1: "higher", -1: "lower"}
        pictures = [
            self._curve(group, measure, f"{measure.title} ({better[measure.sign]} is better)")
            for measure in self._drawn(group)
            if group.rows["steps"].any()
        ]
        return self._gallery(pictures, [group]) if pictures else Gallery([])

    def _one_curve_each(self, progress: Progress) -> Gallery:
        """Of many benchmarks, unless the user has said which metrics to draw."""
        pictures = [
            self._curve(group, measure, f"{group.label}: {measure.title}")
            for group in watched(self.groups, "Curves", progress)
            for measure in self._drawn(group)[: None if self.choices.metrics else 1]
            if group.rows["steps"].any()
        ]
        return self._gallery(pictures, self.groups)

    def _kinds(self) -> Iterator[tuple[str, list[Group]]]:
        """The benchmarks that may share a table and its ranks."""
        alike: dict[tuple[bool, bool], list[Group]] = {}
        for group in self.groups:
            alike.setdefault((group.scalar, group.split == "train"), []).append(group)
        mixed = len({scalar for scalar, _ in alike}) > 1
        for (scalar, train), members in alike.items():
            yield ", ".join(["scalar"] * (scalar and mixed) + ["train"] * train), members

    def _by_metric(self, progress: Progress) -> Iterator[Block]:
        blocks: list[Block] = []
        for kind, members in self._kinds():
            by_column: dict[str, list[Standing]] = {}
            for standing in itertools.chain(*map(self._standings_of, members)):
                by_column.setdefault(standing.measure.column, []).append(standing)
            for standings in watched(by_column.values(), "Tests", progress):
                means, *tests = metric_tables(standings, list(solver_looks(self.scored)), kind)
                self.paper_tables += [means, *tests]
                folded = [Folded(each.title, [each.table]) for each in tests]
                shown: list[Block] = [means.table, *folded]
                blocks += [Folded(means.title, shown, open=not blocks)]
        if blocks:
            yield "The folder tables/ has each of these as LaTeX and as CSV."
            yield from blocks if len(self.groups) > 1 else [Folded("One metric at a time", blocks)]

    def _panels(self) -> Iterator[Block]:
        for kind, members in self._kinds() if self.choices.columns == 2 else ():
            by_measure: dict[Measure, list[Group]] = {}
            for group in members:
                for measure in self._drawn(group) if group.rows["steps"].any() else ():
                    by_measure.setdefault(measure, []).append(group)
            pictures = [
                Picture(
                    f"panels {measure.column} {kind}",
                    curves.learning_panels(self.scored, part, measure, self.choices),
                    heading(measure),
                )
                for measure, groups in by_measure.items()
                for start in range(0, len(groups), curves.PANELS)
                if len(groups) > 1 and (part := groups[start : start + curves.PANELS])
            ]
            yield from [self._gallery(pictures, members)] * bool(pictures)

    def _sweeps(self) -> Iterator[Block]:
        by_label = {group.label: group for group in self.ordinary}
        known = [each for each in self.scored.results.benchmarks if each.label in by_label]
        pictures = []
        for sweep in itertools.islice(find_sweeps(known), _MOST_SWEEPS):
            members = [by_label[label] for label in sweep.labels]
            if len({(member.scalar, member.split) for member in members}) > 1:
                continue
            for measure in self._drawn(members[0]):
                figure = curves.parameter_curve(
                    self.scored, members, sweep.values, sweep.name, measure, self.choices
                )
                title = f"{measure.title} by {sweep.name}" + f", {sweep.held}" * bool(sweep.held)
                pictures.append(Picture(title, figure, title))
        yield from [Gallery(pictures, "At the last checkpoint.")] * bool(pictures)
