"""The experiments that have been run in a folder, and which of their runs count.

A plan lists an experiment's benchmarks, and gives each run's key its place in them. Each plan is a
file of its own, so runners that share a folder lose nothing of one another's.
"""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from morl.core.files import check_format, write_atomically
from morl.results import migrations
from morl.results.keys import EVALUATOR_VERSION, digest
from morl.results.logs import FORMAT
from morl.results.placing import marked_names
from morl.results.problems import ProblemStore
from morl.results.records import Run
from morl.solving.inputs import agree

Plan: TypeAlias = dict[str, Any]
References: TypeAlias = dict[str, dict[str, str]]
"""By instance id, the keys of its references by kind."""

EARLIER = "earlier"


class Entry(NamedTuple):
    """The place of a run."""

    key: str
    benchmark: str
    instance: str
    solver: str
    seed: int


class Method(NamedTuple):
    """What a solver's label stands for on a benchmark. `whole` covers all but the seed."""

    name: str
    code: str
    whole: str


def read_plans(folder: Path) -> list[Plan]:
    """The latest first. Of equal plans only the latest is read."""
    paths = {path.name[7:]: path for path in _paths(folder)}
    plans = [_read(path) for path in sorted(paths.values(), reverse=True)]
    if (old := folder / migrations.PLAN).is_file():
        plans.append(migrations.upgraded_plan(_read(old)))
    return plans


def save_plan(folder: Path, plan: Plan) -> None:
    name, paths = f"{digest(plan)}.json", _paths(folder)
    if not paths or paths[-1].name[7:] != name:
        number = int(paths[-1].name[:6]) + 1 if paths else 1
        text = json.dumps({"format": FORMAT, **plan})
        write_atomically(folder / "plans" / f"{number:06d}-{name}", text)


def _paths(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"plans/{'[0-9]' * 6}-*.json"))


def _read(path: Path) -> Plan:
    plan: Plan = json.loads(path.read_bytes())
    check_format(plan["format"], FORMAT, str(path))
    return plan


def references_in(plans: list[Plan], problems: ProblemStore) -> References:
    """The latest of each kind that a plan has asked for since the problem's code changed."""
    found: References = {}
    for plan in plans:
        for name, keys in plan["references"].items():
            current = {} if problems.has_changed(name, plan.get("rules")) else keys
            found[name] = current | found.get(name, {})
    return found


@dataclasses.dataclass
class Contents:
    """The latest plan whole, and what the earlier ones add to it.

    An earlier run counts unless a later plan has changed what its solver's label means on its
    benchmark: the code, the settings, the budget or a file that it reads.

    Attributes
    ----------
    benchmarks
        By label.
    latest, earlier
        The entries of the latest plan, and of the others.
    evaluator
        The earliest version among the plans that count.
    """

    benchmarks: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    latest: list[Entry] = dataclasses.field(default_factory=list)
    earlier: list[Entry] = dataclasses.field(default_factory=list)
    evaluator: int = EVALUATOR_VERSION


def merged(plans: list[Plan], runs_of: Callable[[str], list[Run]]) -> Contents:
    if not plans:
        return Contents()
    merger = _Merger(plans[0], runs_of)
    for plan in plans[1:]:
        merger.add(plan)
    return merger.contents


class _Merger:
    def __init__(self, latest: Plan, runs_of: Callable[[str], list[Run]]) -> None:
        self.contents = Contents(
            {each["label"]: dict(each) for each in latest["benchmarks"]},
            [Entry(*each) for each in latest["runs"]],
            evaluator=latest["evaluator"],
        )
        self._runs_of = runs_of
        self._members = {k: set(each["instances"]) for k, each in self.contents.benchmarks.items()}
        self._listed = {mark for _, marks in _marked(latest) for mark in marks}
        self._places = {each[1:] for each in self.contents.latest}
        self._methods: dict[tuple[str, str, str], tuple[Method, list[Entry]]] = {}
        self._meanings: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for benchmark, solver, method, entries in _by_solver(latest):
            self._methods[benchmark, solver, method.name] = method, entries
            self._meanings[solver].add(method[:2])

    def add(self, plan: Plan) -> None:
        benchmarks = {each["label"]: each for each in plan["benchmarks"]}
        tables, meanings, listed = dict[str, dict[str, Any]](), [], set[tuple[str, str]]()
        marks = dict(_marked(plan))
        for benchmark, solver, method, entries in _by_solver(plan):
            unlisted = [each for each in entries if self._listed.isdisjoint(marks[each])]
            if not (kept := self._still_counting(benchmark, solver, method, unlisted)):
                continue
            self.contents.evaluator = min(self.contents.evaluator, plan["evaluator"])
            label = self._solver_label(solver, method)
            meanings.append((label, method[:2]))
            for entry in kept:
                table = self._table(benchmarks[benchmark], entry.instance, tables)
                placed = entry._replace(benchmark=table, solver=label)
                if placed[1:] not in self._places:
                    self._places.add(placed[1:])
                    self.contents.earlier.append(placed)
                    listed |= marks[entry]
        self._listed |= listed
        for label, meaning in meanings:
            self._meanings[label].add(meaning)

    def _still_counting(
        self, benchmark: str, solver: str, method: Method, entries: list[Entry]
    ) -> list[Entry]:
        """The entries that no later plan has replaced, if any of them was finished."""
        if not method.name and entries:  # a plan in format 1 did not say
            runs = (run for each in entries for run in self._runs_of(each.key))
            method = method._replace(name=next((run.solver_name for run in runs), ""))
        later, theirs = self._methods.setdefault((benchmark, solver, method.name), (method, []))
        if not entries or later != method:
            return []
        files = {
            path: content
            for each in theirs
            for run in self._runs_of(each.key)[:1]
            for path, content in run.origin.files.items()
        }
        kept = [
            each
            for each in entries
            if all(agree(files, run.origin.files) for run in self._runs_of(each.key)[:1])
        ]
        theirs += kept
        return kept if any(self._runs_of(each.key) for each in kept) else []

    def _solver_label(self, solver: str, method: Method) -> str:
        """A label never pools two programs."""
        return next(
            label
            for label in marked_names(solver, EARLIER)
            if not self._meanings[label] or method[:2] in self._meanings[label]
        )

    def _table(self, benchmark: dict[str, Any], instance: str, own: dict[str, Any]) -> str:
        """A later benchmark of that name which asks the same of the instance, or else a new one."""
        tables = self.contents.benchmarks
        for label in marked_names(benchmark["label"], EARLIER):
            if label not in tables:
                mark = label.removeprefix(benchmark["label"])
                trained = benchmark.get("trained") and benchmark["trained"] + mark
                table = {**benchmark, "label": label, "instances": [], "trained": trained}
                own[label], tables[label], self._members[label] = benchmark, table, set()
            if own.get(label) is benchmark and instance not in self._members[label]:
                tables[label]["instances"].append(instance)
                self._members[label].add(instance)
            if instance in self._members[label] and _asks_the_same(
                tables[label], benchmark, instance
            ):
                return label
        raise AssertionError("the names never end")


def _marked(plan: Plan) -> Iterator[tuple[Entry, set[tuple[str, str]]]]:
    """A run stands once in a benchmark, which is known by its label or else by its instances."""
    members = {each["label"]: digest(sorted(each["instances"])) for each in plan["benchmarks"]}
    for entry in (Entry(*each) for each in plan["runs"]):
        yield entry, {(entry.key, entry.benchmark), (entry.key, members[entry.benchmark])}


def _asks_the_same(one: dict[str, Any], other: dict[str, Any], instance: str) -> bool:
    def question(benchmark: dict[str, Any]) -> tuple[Any, ...]:
        training = benchmark.get("training"), benchmark.get("training_size")
        return *training, benchmark.get("ref_point"), benchmark.get("optima", {}).get(instance)

    return question(one) == question(other)


def _by_solver(plan: Plan) -> Iterator[tuple[str, str, Method, list[Entry]]]:
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in (Entry(*each) for each in plan["runs"]):
        groups[entry.benchmark, entry.solver].append(entry)
    for (benchmark, solver), entries in groups.items():
        method = plan["solvers"].get(benchmark, {}).get(solver, ("", "", ""))
        yield benchmark, solver, Method(*method), entries
