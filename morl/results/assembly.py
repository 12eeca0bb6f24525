"""Brings together all that counts in a folder: its runs with their labels, and their problems."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence

from morl.results import migrations
from morl.results.logs import History
from morl.results.old_utilities import runs_without_penalty
from morl.results.placing import Places
from morl.results.plans import Contents, Entry, Plan, References, merged, references_in
from morl.results.problems import ProblemStore
from morl.results.records import RECORDED, Failure, Results, Run


def assemble(
    problems: ProblemStore,
    plans: list[Plan],
    planned: Callable[[str], History],
    outside: list[History],
) -> Results:
    """`planned` reads a planned run by its key. `outside` are the recorded and imported ones."""
    planned = functools.cache(planned)
    contents, latest = merged(plans, lambda key: planned(key).runs), plans[0] if plans else {}
    results = Results(
        name=latest.get("name", problems.folder.resolve().name),
        source=latest.get("source", ""),
        study=latest.get("study"),
        description=latest.get("description", ""),
        report=latest.get("report", {}),
        source_file=latest.get("source_file", "experiment.toml"),
        benchmarks=[],
        instances={},
        runs=[],
    )
    references = references_in(plans, problems)
    missing = _add_planned(results, contents, references, planned, problems)
    trainings = [each.runs for each in outside if each.runs]
    current = [runs for runs in trainings if not _list_stale(runs, results, problems)]
    places = places_of(problems, contents, references, [runs[0] for runs in current])
    results.runs.extend(places.place(current))
    results.damaged.extend(_damage(outside, results.runs))
    for plan in places.benchmarks:
        benchmark = problems.benchmark_record(plan, places.references, results.failures)
        results.benchmarks.append(benchmark)
        for name in (name for name in benchmark.instances if name not in results.instances):
            keys = places.references[name]
            record = problems.instance_record(name, keys, benchmark.label, results.failures)
            results.instances[name] = record
    results.runs[:] = runs_without_penalty(results.runs, results.benchmarks)
    outdated = contents.evaluator == 1 or any(map(migrations.is_outdated, results.runs))
    return dataclasses.replace(results, missing=missing, outdated=outdated)


def places_of(
    problems: ProblemStore, contents: Contents, planned: References, outside: Sequence[Run]
) -> Places:
    references = {name: keys for run in outside for name, keys in run.origin.references.items()}
    references |= {name: keys for name, keys in planned.items() if keys}
    return Places(
        contents.benchmarks.values(),
        planned,
        (entry.solver for entry in (*contents.latest, *contents.earlier)),
        functools.cache(lambda name: problems.twin_of(name, references.get(name, {}))),
        functools.cache(problems.rules),
    )


def _add_planned(
    results: Results,
    contents: Contents,
    references: References,
    planned: Callable[[str], History],
    problems: ProblemStore,
) -> int:
    """Returns the number of the latest plan's runs that have not been made."""
    by_instance = functools.cache(lambda key: {run.instance: run for run in planned(key).runs})
    runs, missing, awaited = [], 0, set[Entry](contents.latest)
    for entry in (*contents.latest, *contents.earlier):
        if run := by_instance(entry.key).get(entry.instance):
            runs.append(dataclasses.replace(run, benchmark=entry.benchmark, solver=entry.solver))
        elif failure := problems.failure(entry.key):
            listed = results.unsupported if failure["refused"] else results.failures
            listed.append(Failure(*entry[1:], failure["reason"]))
        elif faults := planned(entry.key).faults:
            results.failures.append(Failure(*entry[1:], faults[0]))
        else:
            missing += entry in awaited
    for run in runs:
        optima = contents.benchmarks[run.benchmark].get("optima", {})
        if problems.is_stale(run, _keys(run, references, optima)):
            reason = "the problem's code or data have changed since it ran"
            results.failures.append(_failure(run, reason))
        else:
            results.runs.append(run)
    return missing


def _list_stale(runs: list[Run], results: Results, problems: ProblemStore) -> bool:
    origin = runs[0].origin
    stale = [run for run in runs if problems.is_stale(run, _keys(run, origin.references, {}))]
    for run in stale[:1]:
        again = "record it with resume=False" if run.source == RECORDED else "import it again"
        reason = f"it was {run.source} before the problem's code or data changed: {again}"
        results.failures.append(_failure(run, f"{reason}, or delete recorded/{run.key}"))
    return bool(stale)


def _keys(run: Run, references: References, optima: dict[str, str]) -> Iterator[str]:
    yield from references[run.instance].values()
    yield from filter(None, [optima.get(run.instance)])


def _damage(histories: list[History], runs: list[Run]) -> Iterator[Failure]:
    placed = {run.key: run for run in runs}
    for history in histories:
        run = placed.get(history.next_log.parent.name)
        for fault in history.faults:
            yield _failure(run, fault) if run else Failure("", "", "a recorded run", 0, fault)


def _failure(run: Run, reason: str) -> Failure:
    return Failure(run.benchmark or run.origin.domain, run.instance, run.solver, run.seed, reason)
