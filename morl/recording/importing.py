"""Stores other programs' fronts in a results folder, as claimed runs."""

import contextlib
import dataclasses
import math
import os
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias, get_args

import numpy as np

from morl.core.arrays import Floats
from morl.core.instance import Instance
from morl.core.solutions import FrontKind
from morl.errors import InputError
from morl.fronts import FrontFileWarning
from morl.fronts.collection import line_up
from morl.fronts.names import without_seed
from morl.recording.claims import Claim
from morl.recording.problems import domain_name, store_problems
from morl.results import logs
from morl.results.keys import digest
from morl.results.problems import UNTIED
from morl.results.records import IMPORTED, Origin, Run
from morl.results.store import ResultStore
from morl.scoring.runs import name_gammas
from morl.solving.checkpoint import Checkpoint
from morl.solving.fingerprints import domain_fingerprints, own_rules

_Place: TypeAlias = tuple[str, int, int]
"""A solver, a seed and a count of steps."""


class Imported(NamedTuple):
    """What an import did for a benchmark. `changed` of its `runs` were new or different."""

    benchmark: str
    objectives: tuple[str, ...]
    solvers: tuple[str, ...]
    runs: int
    changed: int
    reference: str


class _Set(NamedTuple):
    """`read_from` is the file's path from the results folder, and a digest of the part of it."""

    values: Floats
    read_from: str
    standard_errors: Floats | None
    weights: Floats | None

    def ordered(self, order: list[int]) -> "_Set":
        errors, weights = (a if a is None else a[:, order] for a in self[2:])
        return _Set(self.values[:, order], self.read_from, errors, weights)


@dataclasses.dataclass(eq=False)
class _Benchmark:
    """All the imported runs of one name, old and new, with their objectives in one order.

    Attributes
    ----------
    stored
        By solver and seed.
    earlier
        A stored run that this import does not replace, if there is one.
    """

    name: str
    stored: dict[tuple[str, int], logs.History]
    sets: dict[_Place, _Set]
    earlier: Run | None
    columns: tuple[str, ...]
    signs: Floats
    instance: Instance | None
    ref_point: list[float] | None
    gamma: float | None = None


def import_claims(
    claims: Sequence[Claim],
    store: ResultStore,
    *,
    ties: Mapping[str, Instance],
    ref_points: Mapping[str, Sequence[float]],
    gamma: float | None,
    replace: bool = False,
) -> list[Imported]:
    """Check everything, and then store what the folder does not hold yet.

    `ties` and `ref_points` are by benchmark. A point is in the files' own order and signs.
    """
    new: defaultdict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        new[claim.benchmark].append(claim)
    stored: defaultdict[str, dict[tuple[str, int], logs.History]] = defaultdict(dict)
    for history in store.recorded():
        for run in (each for each in history.runs if each.source == IMPORTED):
            stored[run.benchmark][run.solver, run.seed] = history
    benchmarks = []
    for name, own in new.items():
        own = _with_stored_directions(own, [each.runs[0] for each in stored[name].values()])
        benchmark = _gathered(own, stored[name], ties.get(name), ref_points.get(name), store.folder)
        if not replace:
            _check_nothing_is_lost(benchmark, own, store.folder)
        benchmark.gamma = _one_discount(benchmark, {gamma, *(each.gamma for each in own)}, store)
        benchmarks.append(benchmark)
    return [_save(benchmark, store) for benchmark in benchmarks]


def _stored_sets(stored: dict[tuple[str, int], logs.History]) -> dict[_Place, _Set]:
    """Format 1 did not say where a set came from."""
    return {
        (run.solver, run.seed, at.steps): _Set(
            at.values, (run.origin.read_from[n:] or [""])[0], at.standard_errors, at.weights
        )
        for run in (history.runs[0] for history in stored.values())
        for n, at in enumerate(run.checkpoints)
    }


def _read_from(claim: Claim, folder: Path) -> str:
    path = Path(os.path.relpath(claim.file.resolve(), folder.resolve()))
    return f"{path.as_posix()}#{digest(claim.part)[:8]}"


def _with_stored_directions(claims: list[Claim], stored: list[Run]) -> list[Claim]:
    """A benchmark keeps its directions, unless the user or a file states them."""
    if not stored or claims[0].directed:
        return claims
    origin = stored[0].origin
    with contextlib.suppress(InputError):  # other objectives are refused, or replace them all
        order = line_up(tuple(origin.columns), "", claims[0].columns, "", [])
        signs = np.array(origin.signs)[order]
        if minimised := ", ".join(np.compress(signs < 0, claims[0].columns)):
            note = f"{claims[0].benchmark!r} keeps its directions, and so minimises {minimised}"
            warnings.warn(note, FrontFileWarning, stacklevel=2)
        return [dataclasses.replace(c, values=c.values * signs + 0.0, signs=signs) for c in claims]
    return claims


def _gathered(
    claims: list[Claim],
    stored: dict[tuple[str, int], logs.History],
    instance: Instance | None,
    ref_point: Sequence[float] | None,
    folder: Path,
) -> _Benchmark:
    first, places = claims[0], [(each.solver, each.seed, each.steps) for each in claims]
    name, kept = first.benchmark, _stored_sets(stored)
    for place in places:
        kept.pop(place, None)
    earlier = stored[next(iter(kept))[:2]].runs[0] if kept else None
    columns = tuple(earlier.origin.columns) if earlier else first.columns
    notes: list[str] = []
    order = line_up(first.columns, first.origin, columns, f"the folder's {name!r}", notes)
    again = list(range(len(columns)))
    if instance:
        again = line_up(columns, repr(name), instance.objectives, domain_name(instance), notes)
    for note in notes:
        warnings.warn(note, FrontFileWarning, stacklevel=2)
    order, columns = [order[j] for j in again], tuple(columns[j] for j in again)

    old = {place: each.ordered(again) for place, each in kept.items()}
    new = {
        place: _Set(
            each.values, _read_from(each, folder), each.standard_errors, each.weights
        ).ordered(order)
        for place, each in zip(places, claims, strict=True)
    }
    signs = np.array(earlier.origin.signs)[again] if earlier else first.signs[order]
    if earlier:
        _check_directions(first, columns, signs, first.signs[order], old, new)
    point = None
    if ref_point is not None:
        if len(ref_point) != len(columns):
            raise InputError(
                f"--ref-point has {len(ref_point)} numbers, but {name!r} has {len(columns)} "
                f"objectives: give each benchmark its own, as --ref-point '{name}=…'"
            )
        point = (first.signs * ref_point + 0.0)[order].tolist()
    elif earlier and earlier.origin.ref_point:
        point = [earlier.origin.ref_point[j] for j in again]
    return _Benchmark(name, stored, old | new, earlier, columns, signs, instance, point)


def _check_directions(
    claim: Claim,
    columns: tuple[str, ...],
    then: Floats,
    now: Floats,
    old: dict[_Place, _Set],
    new: dict[_Place, _Set],
) -> None:
    """An objective may change direction only where the signs show that a program negated it."""
    for j, column in enumerate(columns):
        values = (np.concatenate([each.values[:, j] for each in s.values()]) for s in (old, new))
        sides = [np.unique(np.sign(each[each != 0])).tolist() for each in values]
        was = f"the objective {column!r} of {claim.benchmark!r} was imported as "
        was += "minimised" if then[j] < 0 else "maximised"
        if then[j] != now[j] and (sides[0] != sides[1] or len(sides[0]) > 1):
            raise InputError(
                f"{was}, and a benchmark keeps its directions: give --minimise as before, or "
                "import all the runs again in one command"
            )
        if then[j] < 0 and not claim.directed and sorted(sides) == [[-1], [1]]:
            raise InputError(
                f"{was}, but has the opposite sign in {claim.origin}. Give --minimise: as before, "
                "or without this objective (or as none) if the file holds it negated"
            )


def _check_nothing_is_lost(benchmark: _Benchmark, claims: list[Claim], folder: Path) -> None:
    """A file's set may take the place of its own earlier form, but not of another file's."""
    before = _stored_sets(benchmark.stored)
    homes = {place[0]: each.read_from for place, each in before.items() if each.read_from}
    for claim in claims:
        old = before.get(place := (claim.solver, claim.seed, claim.steps))
        new = benchmark.sets[place]
        if old and old.read_from != new.read_from and not np.array_equal(old.values, new.values):
            raise InputError(
                f"{folder} has {claim.solver!r} on {claim.benchmark!r} with seed {claim.seed} "
                f"after {claim.steps:,} steps from another source than {claim.file}: tell them "
                "apart with --solver, --seed or --steps, or give --replace"
            )
        home = homes.get(claim.solver) if claim.guessed and not old else None
        if home and _study(home) != _study(new.read_from):
            raise InputError(
                f"{claim.file} and {home.rpartition('#')[0]} lie in different folders, but would "
                f"both count as {claim.solver!r}: name the solver with --solver"
            )


def _study(read_from: str) -> str:
    folder = read_from.rpartition("#")[0].rpartition("/")[0]
    return without_seed(without_seed(folder), numbered=True)


def _one_discount(
    benchmark: _Benchmark, gammas: set[float | None], store: ResultStore
) -> float | None:
    if benchmark.instance:
        gammas.add(benchmark.instance.gamma)
    if earlier := benchmark.earlier:
        gammas.add(store.problems.instance_record(earlier.instance, {}, "", []).gamma)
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
    origin, changed = _problem(benchmark, store), 0
    by_run: defaultdict[tuple[str, int], dict[int, _Set]] = defaultdict(dict)
    for (solver, seed, steps), each in sorted(benchmark.sets.items()):
        by_run[solver, seed][steps] = each
    for (solver, seed), sets in by_run.items():
        run = _run(benchmark, solver, seed, sets, origin)
        history = benchmark.stored.get((solver, seed))
        history = history or logs.read_history(store.recorded_folder(run.key))
        if (
            history.faults
            or not history.runs
            or logs.log_text(history.runs) != logs.log_text([run])
        ):
            with store.writing():  # which also says if another import has taken this log
                logs.append(history.next_log, logs.log_text([run], resumes=False), is_new=True)
            changed += 1
    (record,) = store.setting(run)[1]
    pareto = record.references.get("pareto")
    solvers = tuple(dict.fromkeys(solver for solver, _ in by_run))
    reference = pareto.label if pareto else "the union of the runs"
    return Imported(benchmark.name, record.objectives, solvers, len(by_run), changed, reference)


def _run(
    benchmark: _Benchmark, solver: str, seed: int, sets: dict[int, _Set], origin: Origin
) -> Run:
    return Run(
        key=digest(IMPORTED, benchmark.name, solver, seed),
        benchmark=benchmark.name,
        instance=next(iter(origin.references)),
        solver=solver,
        solver_name=solver,
        settings={},
        seeks="pareto",
        access="not known",
        seed=seed,
        budget=max(sets),
        checkpoints=tuple(
            Checkpoint(
                each.values,
                standard_errors=each.standard_errors,
                weights=each.weights,
                measured=False,
                steps=steps,
                seconds=math.nan,
            )
            for steps, each in sets.items()
        ),
        versions={},
        source=IMPORTED,
        origin=dataclasses.replace(
            origin,
            ref_point=benchmark.ref_point,
            columns=list(benchmark.columns),
            signs=benchmark.signs.tolist(),
            read_from=[each.read_from for each in sets.values()],
        ),
    )


def _problem(benchmark: _Benchmark, store: ResultStore) -> Origin:
    """Store the instance, or a stand-in for it, and name it."""
    if instance := benchmark.instance:
        rules = domain_fingerprints([instance])
        references = store_problems(store, [instance], rules, get_args(FrontKind))
        own = own_rules([instance], rules)
        return Origin(domain=domain_name(instance), references=references, rules=own)
    if (earlier := benchmark.earlier) and earlier.origin.domain != UNTIED:
        return earlier.origin
    pairs = zip(benchmark.signs, benchmark.columns, strict=True)
    objectives = ["−" * bool(sign < 0) + column for sign, column in pairs]
    if earlier:
        objectives = list(store.problems.instance_record(earlier.instance, {}, "", []).objectives)
    name = f"{UNTIED}-{digest(benchmark.name, objectives, benchmark.gamma)[:16]}"
    with store.writing():
        store.problems.save_stand_in(name, benchmark.gamma, objectives)
    return Origin(domain=UNTIED, references={name: {}}, rules={})
