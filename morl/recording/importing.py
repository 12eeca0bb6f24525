"""Stores other programs' fronts in a results folder, as claimed runs."""

import math
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

import numpy as np

from morl.core.arrays import Floats
from morl.core.instance import Instance
from morl.core.solutions import FrontKind, SolutionSet
from morl.errors import InputError
from morl.experiments import journals
from morl.experiments.experiment import digest
from morl.experiments.journals import UNTIED, Heading, Journal
from morl.fronts import FrontFileWarning
from morl.fronts.collection import line_up
from morl.recording.claims import Claim
from morl.recording.problems import (
    domain_name,
    own_rules,
    store_problem,
    warn_of_other_point,
    writing,
)
from morl.results.store import ResultStore
from morl.scoring.runs import name_gammas
from morl.solving.checkpoint import Checkpoint
from morl.solving.fingerprints import domain_fingerprints


class Imported(NamedTuple):
    """What an import did for a benchmark. `changed` of its `runs` were new or different."""

    benchmark: str
    objectives: tuple[str, ...]
    solvers: tuple[str, ...]
    runs: int
    changed: int
    reference: str


@dataclass(eq=False)
class _Benchmark:
    """All the imported runs of one name, old and new, with their objectives in one order.

    Attributes
    ----------
    sets
        By solver and seed, then by steps.
    earlier
        The heading of a stored run that this import does not replace, if there is one.
    """

    name: str
    claims: list[Claim]
    stored: dict[tuple[str, int], Journal]
    sets: dict[tuple[str, int], dict[int, Floats]]
    earlier: Heading | None
    columns: tuple[str, ...]
    signs: Floats
    gamma: float | None = None
    instance: Instance | None = None
    ref_point: list[float] | None = None


def import_claims(
    claims: Sequence[Claim],
    store: ResultStore,
    *,
    ties: Mapping[str, Instance],
    ref_points: Mapping[str, Sequence[float]],
    gamma: float | None,
) -> list[Imported]:
    """Check everything, and then store what the folder does not hold yet.

    `ties` and `ref_points` are by benchmark. A point is in the files' own order and signs.
    """
    new: defaultdict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        new[claim.benchmark].append(claim)
    stored: defaultdict[str | None, dict[tuple[str, int], Journal]] = defaultdict(dict)
    for each in journals.read_journals(store.folder):
        if each.heading.source == "imported":
            stored[each.heading.benchmark][each.heading.solver, each.heading.seed] = each
    benchmarks = [
        _gathered(name, own, stored[name], ties.get(name), ref_points.get(name))
        for name, own in new.items()
    ]
    for benchmark in benchmarks:
        benchmark.gamma = _one_discount(benchmark, gamma, store)
    return [_save(benchmark, store) for benchmark in benchmarks]


def _gathered(
    name: str,
    claims: list[Claim],
    stored: dict[tuple[str, int], Journal],
    instance: Instance | None,
    ref_point: Sequence[float] | None,
) -> _Benchmark:
    replaced = {(each.solver, each.seed, each.steps) for each in claims}
    kept = [
        (run, steps, checkpoint.values)
        for run, journal in stored.items()
        for steps, call in journal.calls.items()
        if (*run, steps) not in replaced
        for checkpoint in call.values()
    ]
    earlier, first = stored[kept[0][0]].heading if kept else None, claims[0]
    columns = tuple(earlier.columns) if earlier else first.columns
    notes: list[str] = []
    order = line_up(first.columns, first.origin, columns, f"the folder's {name!r}", notes)
    again = list(range(len(columns)))
    if instance:
        again = line_up(columns, repr(name), instance.objectives, domain_name(instance), notes)
    for note in notes:
        warnings.warn(note, FrontFileWarning, stacklevel=2)
    order = [order[j] for j in again]

    sets: defaultdict[tuple[str, int], dict[int, Floats]] = defaultdict(dict)
    for run, steps, values in kept:
        sets[run][steps] = values[:, again]
    for each in claims:
        sets[each.solver, each.seed][each.steps] = each.values[:, order]
    signs = np.array(earlier.signs)[again] if earlier else first.signs[order]
    for j in np.flatnonzero(signs != first.signs[order]).tolist():
        old = np.concatenate([values[:, again[j]] for _, _, values in kept])
        new = np.concatenate([each.values[:, order[j]] for each in claims])
        _check_turned(name, columns[again[j]], signs[j] < 0, old, new)
    point = np.array(earlier.ref_point)[again] if earlier and earlier.ref_point else None
    if ref_point is not None:
        if len(ref_point) != len(columns):
            raise InputError(
                f"--ref-point has {len(ref_point)} numbers, but {name!r} has {len(columns)} "
                f"objectives: give each benchmark its own, as --ref-point '{name}=…'"
            )
        point = (first.signs * ref_point + 0.0)[order]
    return _Benchmark(
        *(
            name,
            claims,
            stored,
            sets,
            earlier,
            tuple(columns[j] for j in again),
            signs,
        ),
        instance=instance,
        ref_point=None if point is None else point.tolist(),
    )


def _check_turned(name: str, column: str, minimised: bool, old: Floats, new: Floats) -> None:
    """An objective changes direction between imports: rightly so if one program has negated it."""
    then, now = ("minimised", "maximised") if minimised else ("maximised", "minimised")
    change = f"the objective {column!r} of {name!r} was imported as {then}, and is now {now}"
    sides = [np.unique(np.sign(each[each != 0])).tolist() for each in (old, new)]
    if sorted(sides) == [[-1], [1]]:
        raise InputError(
            f"{change}, so the runs would have opposite signs: give --minimise as before, or "
            "import all the runs again in one command"
        )
    if sides[0] != sides[1] or len(sides[0]) > 1:
        message = f"{change}; that is right only if these files hold it negated"
        warnings.warn(message, FrontFileWarning, stacklevel=2)


def _one_discount(benchmark: _Benchmark, given: float | None, store: ResultStore) -> float | None:
    gammas = {given, *(claim.gamma for claim in benchmark.claims)}
    if benchmark.instance:
        gammas.add(benchmark.instance.gamma)
    if benchmark.earlier:
        gammas.add(store.described(benchmark.earlier.instances[0]).gamma)
    known = sorted(each for each in gammas if each is not None and not math.isnan(each))
    if len(known) > 1:
        raise InputError(
            f"{benchmark.name!r} would have values under {name_gammas(known)}, but a front holds "
            "for one γ only: pick sets with --where, or name the benchmarks apart, as in "
            "--benchmark '{benchmark} at {gamma}'"
        )
    for gamma in (each for each in known if not 0 <= each <= 1):
        raise InputError(f"{benchmark.name!r}: γ must be from 0 to 1, not {gamma:g}")
    return next(iter(known), None)


def _save(benchmark: _Benchmark, store: ResultStore) -> Imported:
    shared, changed = _problem(benchmark, store), 0
    for (solver, seed), sets in benchmark.sets.items():
        heading = Heading(
            *("imported", solver, seed, benchmark.name),
            **shared,
            ref_point=benchmark.ref_point,
            columns=list(benchmark.columns),
            signs=benchmark.signs.tolist(),
            resumes=False,
        )
        if not _holds(benchmark.stored.get((solver, seed)), heading, sets):
            calls = [[_claimed(sets[steps], steps)] for steps in sorted(sets)]
            folder = store.journal_folder(digest("imported", benchmark.name, solver, seed))
            with writing(store):
                journals.start_log(folder, heading, calls)
            changed += 1
    table, (record,) = store.setting(heading)
    warn_of_other_point(store, table, heading)
    pareto = record.references.get("pareto")
    solvers = tuple(dict.fromkeys(solver for solver, _ in benchmark.sets))
    reference = pareto.label if pareto else "the union of the runs"
    return Imported(
        benchmark.name, record.objectives, solvers, len(benchmark.sets), changed, reference
    )


def _problem(benchmark: _Benchmark, store: ResultStore) -> dict[str, Any]:
    """Store the instance, or a stand-in for it. Returns the fields of a heading that name it."""
    if instance := benchmark.instance:
        rules = domain_fingerprints([instance])
        keys = store_problem(store, instance, rules[instance.id], get_args(FrontKind))
        named = {"domain": domain_name(instance), "references": {instance.id: keys}}
        return {**named, "rules": own_rules([instance], rules)}
    if (earlier := benchmark.earlier) and earlier.domain != UNTIED:
        return {name: getattr(earlier, name) for name in ("domain", "references", "rules")}
    pairs = zip(benchmark.signs, benchmark.columns, strict=True)
    objectives = ["−" * bool(sign < 0) + column for sign, column in pairs]
    if earlier:
        objectives = list(store.described(earlier.instances[0]).objectives)
    name = f"{UNTIED}-{digest(benchmark.name, objectives, benchmark.gamma)[:16]}"
    with writing(store):
        store.save_stand_in(name, {"domain": UNTIED, "gamma": benchmark.gamma}, objectives)
    return {"domain": UNTIED, "references": {name: {}}}


def _holds(journal: Journal | None, heading: Heading, sets: dict[int, Floats]) -> bool:
    return (
        journal is not None
        and journal.heading == heading
        and journal.calls.keys() == sets.keys()
        and all(
            np.array_equal(checkpoint.values, sets[steps])
            for steps, call in journal.calls.items()
            for checkpoint in call.values()
        )
    )


def _claimed(values: Floats, steps: int) -> Checkpoint:
    answer = SolutionSet(values, (), "pareto", claimed=values, measured=False)
    return Checkpoint.of(answer, steps, math.nan)
