"""Gives recorded and imported runs their places among a folder's benchmarks and solvers.

This happens when the folder is read, so the order in which it was filled makes no difference.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from morl.experiments.aims import Aim
from morl.experiments.experiment import optimum_key
from morl.experiments.journals import Heading, Journal
from morl.results.records import Run


class Places:
    """A plan's benchmarks and references, which grow by those that other runs need.

    `twin_of` gives the id of our twin of someone else's environment, or else the id that it got.
    `rules_of` gives the fingerprint of an instance's rules.
    """

    def __init__(
        self, plan: dict[str, Any], twin_of: Callable[[str], str], rules_of: Callable[[str], str]
    ) -> None:
        self.benchmarks: list[dict[str, Any]] = [dict(each) for each in plan["benchmarks"]]
        self.references: dict[str, dict[str, str]] = dict(plan["references"])
        self._twin_of, self._rules_of = twin_of, rules_of
        self._n_planned = len(self.benchmarks)
        self._added: dict[Any, dict[str, Any]] = {}
        self._sources = {solver: "run" for _, _, _, solver, _ in plan["runs"]}
        self._taken: set[tuple[str, str, str, int]] = set()

    @functools.cached_property
    def _held(self) -> list[tuple[dict[str, Any], dict[str, str]]]:
        """Each of the plan's benchmarks, with its instances' ids by those of their twins."""
        planned = self.benchmarks[: self._n_planned]
        return [(each, {self._twin_of(n): n for n in each["instances"]}) for each in planned]

    def benchmark_for(self, heading: Heading) -> tuple[dict[str, Any], dict[str, str]]:
        """A run's benchmark, and that benchmark's id for each of the run's instances."""
        benchmark, ids = self._planned(heading) or self._own(heading)
        if heading.ref_point and not benchmark.get("ref_point"):
            benchmark["ref_point"] = heading.ref_point
        for own, name in ids.items():
            self.references[name] = heading.references[own] | self.references.get(name, {})
        return benchmark, ids

    def _planned(self, heading: Heading) -> tuple[dict[str, Any], dict[str, str]] | None:
        twins, fitting = {name: self._twin_of(name) for name in heading.instances}, []
        for benchmark, held in self._held:
            ids = {name: held[twin] for name, twin in twins.items() if twin in held}
            if len(ids) == len(twins) and self._has_aim(benchmark, heading, ids):
                fitting.append((benchmark, ids))
        fitting = [each for each in fitting if each[0]["label"] == heading.benchmark] or fitting
        if len({benchmark.get("training_size") for benchmark, _ in fitting} - {None}) > 1:
            return None  # only the user knows how many instances the agent has learnt from
        return min(fitting, key=lambda each: len(each[0]["instances"]), default=None)

    def place(self, journals: list[Journal]) -> Iterator[Run]:
        # Named benchmarks, test sets and utilities come first, so that other runs can join them.
        def order(journal: Journal) -> tuple[bool, ...]:
            run = journal.heading
            return not run.benchmark, not run.test_set, not run.utility

        for journal in sorted(journals, key=order):
            heading = journal.heading
            benchmark, ids = self.benchmark_for(heading)
            solver = self._solver(heading, benchmark["label"], list(ids.values()))
            for number, (own, name) in enumerate(ids.items()):
                yield Run(
                    key=f"{journal.key}-{number}",
                    benchmark=benchmark["label"],
                    instance=name,
                    solver=solver,
                    solver_name=heading.solver,
                    settings=heading.settings,
                    seeks="utility" if heading.utility else "pareto",
                    access="not known",
                    seed=heading.seed,
                    budget=max(journal.calls),
                    checkpoints=tuple(call[own] for call in journal.calls.values()),
                    versions=heading.versions,
                    source=heading.source,
                    test_set=len(ids) > 1,
                )

    def _own(self, heading: Heading) -> tuple[dict[str, Any], dict[str, str]]:
        """Recorded runs on single instances gather under their name. Others keep their own."""
        ids = {name: name for name in heading.instances}
        for (name, members, test_set, _), each in self._added.items():
            holds = ids.keys() <= set(each["instances"]) and heading.benchmark in (None, name)
            whole = not heading.test_set or (test_set and members == ids.keys())
            if holds and whole and self._has_aim(each, heading, ids):
                return each, ids
        name = heading.benchmark or heading.domain + " test set" * heading.test_set
        aim = heading.utility, heading.criterion, heading.utility_code
        apart = heading.test_set or heading.source == "imported"
        key = name, apart and frozenset(ids), heading.test_set, aim
        if key not in self._added:
            taken = {each["label"] for each in self.benchmarks}
            mark = heading.utility and f"{heading.utility}, {str(heading.criterion).upper()}"
            label = next(n for n in marked_names(name, mark or heading.source) if n not in taken)
            self._added[key] = {
                "label": label,
                "parameters": {"domain": heading.domain},
                "instances": [],
                "split": "test" if heading.test_set else None,
                "utility": heading.utility,
                "criterion": heading.criterion,
                "optima": {},
            }
            self.benchmarks.append(self._added[key])
        benchmark = self._added[key]
        benchmark["instances"] = list(dict.fromkeys([*benchmark["instances"], *ids]))
        benchmark["optima"] |= heading.optima
        return benchmark, ids

    def _solver(self, heading: Heading, benchmark: str, instances: list[str]) -> str:
        """Runs of different sources never pool under one name, and no run stands twice."""
        for name in marked_names(heading.solver, heading.source):
            slots = {(benchmark, each, name, heading.seed) for each in instances}
            if self._sources.setdefault(name, heading.source) == heading.source and not (
                slots & self._taken
            ):
                break
        self._taken |= slots
        return name

    def _has_aim(self, benchmark: dict[str, Any], heading: Heading, ids: dict[str, str]) -> bool:
        """Whether the benchmark has the run's utility, if the run has one."""
        if heading.utility is None:
            return True
        named = benchmark.get("utility"), benchmark.get("criterion")
        if named != (heading.utility, heading.criterion):
            return False
        # Two functions may share a name. Their optima's keys differ, but so do those of twins.
        aim = Aim(None, str(heading.criterion), None, heading.utility_code)
        return all(
            benchmark["optima"][name] == heading.optima[own]
            if name == own
            else not aim.code
            or benchmark["optima"][name] == optimum_key(name, self._rules_of(name), aim)
            for own, name in ids.items()
        )


def marked_names(name: str, mark: str) -> Iterator[str]:
    """The name, and then what to call its bearer if that is taken."""
    yield from (name, f"{name} ({mark})")
    yield from (f"{name} ({mark} {number})" for number in itertools.count(2))
