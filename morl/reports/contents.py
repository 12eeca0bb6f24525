"""A report's results: which tables and figures it has, and where they stand on the page."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from morl.reports import curves
from morl.reports.choices import Choices
from morl.reports.groups import Group, benchmark_groups, pooled_groups, solver_looks
from morl.reports.measures import Measure, metric
from morl.reports.p_values import p_value_table
from morl.reports.page import Block, Folded, Gallery, Picture, Section
from morl.reports.result_tables import (
    MOST_IN_ORDER,
    benchmark_table,
    metric_table,
    robust_table,
    stored_benchmark_table,
)
from morl.reports.showcase import showcase
from morl.reports.standings import Standing, ranking
from morl.reports.sweeps import find_sweeps
from morl.reports.tables import Table
from morl.results.store import ResultStore
from morl.scoring.progress import Progress, watched
from morl.scoring.runs import Scored

_MOST_SHOWCASES = 2
_MOST_SHOWN_CLOSELY = 3  # of many solvers
_MOST_SWEEPS = 6
_MOST_SECTIONS = 12
_LOSSES = "normalised_mul", "normalised_additive_epsilon"
_HEADLINE = "normalised_eum", *_LOSSES, "normalised_convex_epsilon", "normalised_preference_regret"
_DRAWN = "normalised_preference_regret", "normalised_eum", *_LOSSES
_SCALAR_HEADLINE = "eum", "mul", "online_reward", "normalised_eum"
_SCALAR_DRAWN = "eum", "online_reward", "normalised_eum"
_LINES = "The dotted line is what the reference scores."
_GREY = " Grey lines are the other solvers; morl report --solver NAME chooses which to draw."


@dataclass(eq=False)
class Contents:
    scored: Scored
    choices: Choices
    store: ResultStore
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
            self._headlines[group] = self._headline(group)
        return self._headlines[group]

    def _headline(self, group: Group) -> Table:
        if self.choices.of_tables and (standings := self._standings_of(group)):
            return stored_benchmark_table(standings)
        choices = self.choices.replace(spread="interval")
        measures = choices.measures(group, _SCALAR_HEADLINE if group.scalar else _HEADLINE)
        measures = measures or [choices.measure("normalised_eum", group)]  # no run has an answer
        return benchmark_table([Standing(group, each, choices) for each in measures])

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
        yield (headline := self.headline(group))
        if not headline.name and (standings := self._standings_of(group)):
            yield stored_benchmark_table(standings)

    def _pooled(self, group: Group) -> Iterator[Block]:
        yield "Each instance counts alike. Only the solvers that ran on every benchmark are shown."
        yield from self._benchmark(group, closely=False)

    def _benchmark(self, group: Group, closely: bool) -> Iterator[Block]:
        headline, *others = self._tables(group)
        yield from (headline, self._curves(group))
        if closely:
            best = curves.featured([group], metric(_LOSSES[1]), Choices())
            shown = (
                best if len(group.solvers) <= curves.MOST_COLOURED else best[:_MOST_SHOWN_CLOSELY]
            )
            yield from filter(None, [showcase(self.scored, group, self.store, shown)])
        yield Folded(
            "More metrics, interquartile means, steps to a target and profiles",
            [*others, *self._statistics(group)],
        )

    def _statistics(self, group: Group) -> Iterator[Block]:
        if not (losses := self.choices.measures(group, _LOSSES[: 1 if group.scalar else 2])):
            return
        yield robust_table([Standing(group, each, self.choices) for each in losses])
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
        columns: Sequence[str] = _SCALAR_DRAWN if group.scalar else _DRAWN
        if self.choices.normalise is False:
            columns = [each.removeprefix("normalised_") for each in columns]
        return self.choices.measures(group, self.choices.metrics or columns)

    def _curve(self, group: Group, measure: Measure, title: str) -> Picture:
        figure = curves.learning_curve(self.scored, group, measure, self.choices)
        name = f"{group.label} {measure.name if self.choices.metrics else measure.title}"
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
                by_column.setdefault(standing.measure.name, []).append(standing)
            for standings in watched(by_column.values(), "Tests", progress):
                means, *tests = self._metric_tables(standings, kind)
                shown: list[Block] = [means, *(Folded(each.title, [each]) for each in tests)]
                blocks += [Folded(means.title, shown, open=not blocks)]
        if blocks:
            yield "The folder tables/ has each of these as LaTeX and as CSV."
            yield from blocks if len(self.groups) > 1 else [Folded("One metric at a time", blocks)]

    def _metric_tables(self, standings: Sequence[Standing], kind: str) -> Iterator[Table]:
        entered = dict.fromkeys(solver for each in standings for solver in each.counts)
        order = solver_looks(self.scored) | entered
        solvers = [solver for solver in order if solver in entered]
        ranked = ranking(standings, solvers)
        if ranked and len(solvers) > MOST_IN_ORDER and not self.choices.solvers:
            solvers.sort(key=lambda solver: ranked.ranks.get(solver, float("inf")))
        yield (means := metric_table(standings, solvers, ranked, kind))
        if len(solvers) > 1:
            yield p_value_table(standings, solvers, ranked, means)

    def _panels(self) -> Iterator[Block]:
        for kind, members in self._kinds() if self.choices.columns == 2 else ():
            by_measure: dict[Measure, list[Group]] = {}
            for group in members:
                for measure in self._drawn(group) if group.rows["steps"].any() else ():
                    by_measure.setdefault(measure, []).append(group)
            pictures = [
                Picture(
                    f"panels {measure.name} {kind}",
                    curves.learning_panels(self.scored, part, measure, self.choices),
                    measure.heading,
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
