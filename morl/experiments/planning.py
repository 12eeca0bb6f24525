"""The jobs that an experiment needs, and the table of contents of its folder."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from morl.core.instance import Instance
from morl.core.solver import Solver
from morl.experiments.baselines import SHIPPED, read_baselines
from morl.experiments.experiment import (
    JUDGE_VERSION,
    Benchmark,
    Experiment,
    SolverEntry,
    TrainingSet,
    digest,
    optimum_key,
    reference_key,
    run_key,
)
from morl.experiments.jobs import Judged, OptimumJob, ReferenceJob, RunJob
from morl.experiments.placing import marked_names
from morl.experiments.splits import SEEN
from morl.experiments.upgrades import upgraded
from morl.experiments.worker import Job
from morl.results.store import ResultStore


class Planned(NamedTuple):
    """The folder's table of contents, the distinct jobs, and the shipped runs' headers by key."""

    plan: dict[str, Any]
    jobs: list[Job]
    shipped: dict[str, dict[str, Any]]


def plan_experiment(experiment: Experiment, store: ResultStore) -> Planned:
    planner = _Planner(experiment, store)
    runs = [run for benchmark in experiment.benchmarks for run in planner.runs(benchmark)]
    plan = {
        "name": experiment.name,
        "judge": JUDGE_VERSION,
        "description": experiment.description,
        "study": experiment.study,
        "source": experiment.source,
        "report": experiment.report,
        "benchmarks": [planner.described(each) for each in experiment.benchmarks],
        "references": planner.references,
        "runs": runs,
    }
    return Planned(plan, list(planner.jobs.values()), planner.shipped)


class _Planner:
    def __init__(self, experiment: Experiment, store: ResultStore) -> None:
        self.jobs: dict[str, Job] = {}
        self.references: dict[str, dict[str, str]] = {}
        self.shipped: dict[str, dict[str, Any]] = {}
        self._experiment, self._store = experiment, store
        self._labels = {entry.label for each in experiment.benchmarks for entry in each.solvers}
        self._packed, self._code = experiment.packed_instances, experiment.domain_code
        self._trained: dict[tuple[TrainingSet, str, int], dict[str, str]] = {}

    def runs(self, benchmark: Benchmark) -> Iterator[tuple[str, str, str, str, int]]:
        solvers = [(entry, entry.build()) for entry in benchmark.solvers]
        aim = benchmark.aim.packed() if benchmark.aim else None
        for instance in benchmark.instances:
            self._add_references(benchmark, instance.id)
            for (entry, solver), seed in itertools.product(solvers, self._experiment.seeds):
                add = self._add_training if benchmark.training and solver.learns else self._add_run
                key = add(benchmark, instance, entry, solver, seed, aim)
                yield key, benchmark.label, instance.id, entry.label, seed
        for run in read_baselines(benchmark.baselines) if benchmark.baselines else ():
            names = marked_names(run.pop("label"), SHIPPED)
            label = next(name for name in names if name not in self._labels)
            self.shipped[run["key"]] = run
            yield run["key"], benchmark.label, run["instance"], label, run["seed"]

    def described(self, benchmark: Benchmark) -> dict[str, Any]:
        names = [instance.id for instance in benchmark.instances]
        found: dict[str, Any] = {"label": benchmark.label, "parameters": benchmark.parameters}
        found |= {"instances": names, "ref_point": benchmark.ref_point}
        if training := benchmark.training:
            found |= {"split": "train" if benchmark.test_set == SEEN else "test"}
            found |= {"test_set": benchmark.test_set, "trained": training.label}
            found |= {"training_size": len(training.instances)}
        if aim := benchmark.aim:
            optima, packed = {n: optimum_key(n, self._code[n], aim) for n in names}, aim.packed()
            self.jobs |= {k: OptimumJob(k, n, self._packed[n], packed) for n, k in optima.items()}
            found |= {"utility": aim.label, "criterion": aim.criterion, "optima": optima}
        return found

    def _add_references(self, benchmark: Benchmark, name: str) -> None:
        wanted, tolerance = self.references.setdefault(name, {}), benchmark.tolerance
        for kind in (kind for kind in benchmark.references if kind not in wanted):
            key = wanted[kind] = reference_key(name, self._code[name], kind, tolerance)
            self.jobs[key] = ReferenceJob(key, name, self._packed[name], kind, tolerance)

    def _add_run(
        self,
        benchmark: Benchmark,
        instance: Instance,
        entry: SolverEntry,
        solver: Solver,
        seed: int,
        aim: bytes | None,
    ) -> str:
        experiment, name = self._experiment, instance.id
        problem = name, self._code[name]
        key = run_key(experiment, benchmark, problem, entry, solver.variant_on(instance), seed)
        job = self._job(Judged(key, name, self._packed[name]), benchmark, entry, seed, aim=aim)
        job = job if aim else upgraded(job, instance, solver, self._store)
        self.jobs[job.key] = job
        return job.key

    def _add_training(
        self,
        benchmark: Benchmark,
        instance: Instance,
        entry: SolverEntry,
        solver: Solver,
        seed: int,
        aim: bytes | None,
    ) -> str:
        """One job serves every instance that is judged with the benchmark's training set."""
        training = benchmark.training
        assert training
        if (run := (training, entry.label, seed)) not in self._trained:
            problem = training.id, training.code, [(n, self._code[n]) for n in training.judged]
            variant = solver.variant_on(training.instances[0])
            key = run_key(self._experiment, benchmark, problem, entry, variant, seed)
            keys = self._trained[run] = {name: digest(key, name) for name in training.judged}
            first, *others = (Judged(keys[n], n, self._packed[n]) for n in training.judged)
            further = {"aim": aim, "training": training.packed, "others": tuple(others)}
            self.jobs[first.key] = self._job(first, benchmark, entry, seed, **further)
        return self._trained[run][instance.id]

    def _job(
        self, judged: Judged, benchmark: Benchmark, entry: SolverEntry, seed: int, **further: Any
    ) -> RunJob:
        experiment = self._experiment
        judging = experiment.episodes, experiment.judge_time_limit, experiment.preferences
        return RunJob(*judged, entry, benchmark.checkpoints, seed, *judging, **further)
