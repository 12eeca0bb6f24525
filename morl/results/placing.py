"""Gives recorded and imported runs their places among a folder's benchmarks and solvers.

This happens when the folder is read, so the order in which it was filled makes no difference.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from morl.results.keys import optimum_key
from morl.results.records import IMPORTED, RUN, Run

_Place: TypeAlias = tuple[dict[str, Any], dict[str, str]]
"""A benchmark, and its id for each of a run's instances."""


class Places:
    """The planned benchmarks and references, which grow by those that other runs need.

    `twin_of` gives the id of our twin of someone else's environment, or else the id that it got.
    `rules_of` gives the fingerprint of an instance's rules.
    """

    def __init__(
        self,
        benchmarks: Iterable[dict[str, Any]],
        references: dict[str, dict[str, str]],
        solvers: Iterable[str],
        twin_of: Callable[[str], str],
        rules_of: Callable[[str], str],
    ) -> None:
        self.benchmarks, self.references = [dict(each) for each in benchmarks], dict(references)
        self._twin_of, self._rules_of = twin_of, rules_of
        self._n_planned = len(self.benchmarks)
        self._added: list[tuple[Any, dict[str, Any]]] = []
        self._sources = dict.fromkeys(solvers, RUN)
        self._taken: set[tuple[str, str, str, int]] = set()

    def place(self, trainings: list[list[Run]]) -> Iterator[Run]:
        """Each training has a run for each of its instances."""

        # Named benchmarks, test sets and utilities come first, so that other runs can join them.
        def order(runs: list[Run]) -> tuple[Any, ...]:
            run = runs[0]
            first = not run.benchmark, not run.test_set, not run.origin.utility
            return *first, run.source, run.benchmark or run.origin.domain, run.solver, run.seed

        for runs in sorted(trainings, key=order):
            benchmark, ids = self.benchmark_for(runs[0])
            solver = self._solver(runs[0], benchmark["label"], list(ids.values()))
            for run in runs:
                yield dataclasses.replace(
                    run,
                    benchmark=benchmark["label"],
                    instance=ids[run.instance],
                    solver=solver,
                    test_set=len(ids) > 1,
                )

    def benchmark_for(self, run: Run) -> _Place:
        origin = run.origin
        benchmark, ids = self._planned(run) or self._own(run)
        benchmark["ref_point"] = benchmark.get("ref_point") or origin.ref_point
        for own, name in ids.items():
            self.references[name] = origin.references[own] | self.references.get(name, {})
        return benchmark, ids

    @functools.cached_property
    def _held(self) -> list[_Place]:
        """Each of the planned benchmarks, with its instances' ids by those of their twins."""
        planned = self.benchmarks[: self._n_planned]
        return [(each, {self._twin_of(n): n for n in each["instances"]}) for each in planned]

    def _planned(self, run: Run) -> _Place | None:
        twins, fitting = {name: self._twin_of(name) for name in run.origin.references}, []
        for benchmark, held in self._held:
            ids = {name: held[twin] for name, twin in twins.items() if twin in held}
            if len(ids) == len(twins) and self._suits(benchmark, run, ids):
                fitting.append((benchmark, ids))
        fitting = [each for each in fitting if each[0]["label"] == run.benchmark] or fitting
        if len({benchmark.get("training_size") for benchmark, _ in fitting} - {None}) > 1:
            return None  # only the user knows how many instances the agent has learnt from
        return min(fitting, key=lambda each: len(each[0]["instances"]), default=None)

    def _own(self, run: Run) -> _Place:
        """Recorded runs on single instances gather under their name. Others keep their own."""
        origin = run.origin
        ids = {name: name for name in origin.references}
        for (name, members, test_set, _), each in self._added:
            holds = ids.keys() <= set(each["instances"]) and run.benchmark in ("", name)
            whole = not run.test_set or (test_set and members == ids.keys())
            if holds and whole and self._suits(each, run, ids):
                return each, ids
        name = run.benchmark or origin.domain + " test set" * run.test_set
        members = (run.test_set or run.source == IMPORTED) and frozenset(ids)
        key = name, members, run.test_set, (origin.utility, origin.criterion, origin.utility_code)
        fitting = (each for other, each in self._added if other == key and _has_point(each, run))
        if (benchmark := next(fitting, None)) is None:
            self._added.append((key, benchmark := self._new_benchmark(name, run)))
        benchmark["instances"] = list(dict.fromkeys([*benchmark["instances"], *ids]))
        benchmark["optima"] |= origin.optima
        return benchmark, ids

    def _new_benchmark(self, name: str, run: Run) -> dict[str, Any]:
        origin, taken, mark = run.origin, {each["label"]: each for each in self.benchmarks}, ""
        if name in taken and not _has_point(taken[name], run):
            mark = f"from {', '.join(f'{each:g}' for each in origin.ref_point or ())}"
        elif origin.utility:
            mark = f"{origin.utility}, {str(origin.criterion).upper()}"
        benchmark: dict[str, Any] = {
            "label": next(n for n in marked_names(name, mark or run.source) if n not in taken),
            "parameters": {"domain": origin.domain},
            "instances": [],
            "split": "test" if run.test_set else None,
            "utility": origin.utility,
            "criterion": origin.criterion,
            "optima": {},
        }
        self.benchmarks.append(benchmark)
        return benchmark

    def _solver(self, run: Run, benchmark: str, instances: list[str]) -> str:
        """Runs of different sources never pool under one name, and no run stands twice."""
        for name in marked_names(run.solver, run.source):
            slots = {(benchmark, each, name, run.seed) for each in instances}
            if self._sources.setdefault(name, run.source) == run.source and not slots & self._taken:
                break
        self._taken |= slots
        return name

    def _suits(self, benchmark: dict[str, Any], run: Run, ids: dict[str, str]) -> bool:
        """Whether the benchmark has the run's reference point and utility, where it gives them."""
        origin = run.origin
        if not _has_point(benchmark, run):
            return False
        if origin.utility is None:
            return True
        named = benchmark.get("utility"), benchmark.get("criterion")
        if named != (origin.utility, origin.criterion):
            return False
        # Two functions may share a name. Their optima's keys differ, but so do those of twins.
        utility, optima = [origin.utility_code, origin.criterion], benchmark["optima"]
        return all(
            optima[name] == origin.optima[own]
            if name == own
            else not origin.utility_code
            or optima[name] == optimum_key(name, self._rules_of(name), utility)
            for own, name in ids.items()
        )


def _has_point(benchmark: dict[str, Any], run: Run) -> bool:
    ours, theirs = run.origin.ref_point, benchmark.get("ref_point")
    return not ours or not theirs or list(theirs) == ours


def marked_names(name: str, mark: str) -> Iterator[str]:
    """The name, and then what to call its bearer if that is taken."""
    yield from (name, f"{name} ({mark})")
    yield from (f"{name} ({mark} {number})" for number in itertools.count(2))
