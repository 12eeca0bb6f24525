"""The work that a worker does. A job carries all that it needs, and its result comes back whole."""

import functools
import io
import pickle
import platform
import sys
import traceback
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from morl import metrics, reference
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.core.solutions import FrontKind
from morl.core.solver import Progress, Solver, Task
from morl.envs.foreign import GymnasiumInstance
from morl.errors import InputError, TooLargeError, UnsupportedError
from morl.experiments import result_files
from morl.experiments.aims import unpacked_aim
from morl.experiments.experiment import SolverEntry, digest, run_seed
from morl.reference.optima import optimal_policy
from morl.solving.running import judge_of, run_and_judge
from morl.solving.stopwatch import Stopwatch

_PACKAGES = ("morl-bench", "numpy", "numba", "scipy", "gymnasium", "moocore")
_IF_USED = ("mo_gymnasium", "morl_baselines", "pymoo", "tianshou", "torch", "clingo")
_LEAST_JUDGE_LIMIT = 60.0


@dataclass(frozen=True)
class Outcome:
    """A file for each of the job's `keys`, or the reason why there are none."""

    contents: tuple[bytes, ...] = ()
    reason: str = ""
    details: str = ""
    refused: bool = False


def failed(error: BaseException) -> Outcome:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return Outcome(reason=f"{kind}{error}", details="".join(traceback.format_exception(error)))


class Judged(NamedTuple):
    """An instance on which a run is judged, and the key under which that is stored."""

    key: str
    instance_id: str
    instance: bytes


@dataclass(frozen=True, eq=False)
class RunJob:
    """One run of a solver.

    Attributes
    ----------
    training, others
        The solver learns from the training set. It is judged on the instance and on the others.
    stored
        This run's policies are judged again, and the solver does not run.
    """

    key: str
    instance_id: str
    instance: bytes
    solver: SolverEntry
    checkpoints: tuple[int, ...]
    seed: int
    episodes: int
    judge_time_limit: float | None
    preferences: int | None = None
    aim: bytes | None = None
    training: bytes | None = None
    others: tuple[Judged, ...] = ()
    stored: bytes | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        return self.key, *(each.key for each in self.others)

    @property
    def judge_limit(self) -> float | None:
        limit = self.solver.time_limit
        return self.judge_time_limit or (limit and max(limit, _LEAST_JUDGE_LIMIT))

    def perform(self, alarm: int, live: Solver | None = None) -> Outcome:
        """`live` stands in for the packed solver, if that needs something of this process."""
        judged = [_unpack(self.instance, self.instance_id)]
        judged += [_unpack(each.instance, each.instance_id) for each in self.others]
        entry, solver = self.solver, live or self.solver.build()
        if solver.version != entry.version:
            raise InputError(f"the worker has another version of {entry.name}: install the same")
        training = pickle.loads(self.training) if self.training else ()
        problem = digest([each.id for each in training]) if training else self.instance_id
        seed = run_seed(problem, entry, self.checkpoints[-1], self.seed)
        played = (training or judged)[0]
        task = Task(played, self.checkpoints, seed, training=training, **unpacked_aim(self.aim))
        watch = Stopwatch(entry.time_limit, alarm, self.judge_limit)
        if self.stored:
            return self._judge_again(self.stored, solver, task, watch)
        try:
            found = run_and_judge(solver, task, judged, self.episodes, watch, self.preferences)
        except (UnsupportedError, TooLargeError) as error:
            if task.steps:
                raise
            return Outcome(reason=str(error), refused=True)
        header = {
            "solver_name": entry.name,
            "solver_version": entry.version,
            "settings": entry.settings,
            "seeks": solver.seeks,
            "access": solver.access,
            "seed": self.seed,
            "budget": task.budget,
            "versions": package_versions(),
        }
        files = []
        for key, instance, (answer, checkpoints) in zip(self.keys, judged, found, strict=True):
            own: dict[str, Any] = {"key": key, "instance": instance.id}
            own["checkpoints"] = [result_files.checkpoint_data(each) for each in checkpoints]
            if key != self.key:
                own["policies_in"] = self.key
            files.append(result_files.encode(own | header, answer.policies * (key == self.key)))
        return Outcome(tuple(files))

    def _judge_again(self, stored: bytes, solver: Solver, task: Task, watch: Stopwatch) -> Outcome:
        """Only the last policies are stored. If their values change, other answers are dropped."""
        header = result_files.read_header(io.BytesIO(stored)) or {}
        policies = result_files.read_policies(io.BytesIO(stored))
        with watch.running(), watch.judging() as on_episode:
            judge = judge_of(solver, task, task.instance, self.episodes)
            answer = judge.measure(Progress(policies), on_episode)
        values, errors = answer.values, answer.standard_errors
        if (old := header["checkpoints"][-1]["values"]) != values.tolist():
            nothing: dict[str, Any] = {"values": [], "standard_errors": None, "claimed": None}
            for each in header["checkpoints"]:
                each |= (
                    {"values": values, "standard_errors": errors}
                    if each["values"] == old
                    else nothing
                )
        return Outcome((result_files.encode({**header, "key": self.key}, policies),))


@dataclass(frozen=True, eq=False)
class _SolvingExactly(ABC):
    key: str
    instance_id: str
    instance: bytes

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.key,)

    def perform(self, alarm: int) -> Outcome:
        return self.perform_on(_unpack(self.instance, self.instance_id))

    def perform_on(self, instance: Instance) -> Outcome:
        """For the process that has the instance, which then need not be packed."""
        header: dict[str, Any] = {"key": self.key, "versions": package_versions()}
        with warnings.catch_warnings(record=True, action="always") as notes:
            try:
                found, policies = self._found(instance)
            except (UnsupportedError, TooLargeError) as error:
                found, policies = {"note": str(error)}, ()
        header["missed_aims"] = [str(n.message) for n in notes if n.filename == __file__]
        return Outcome((result_files.encode(header | found, policies),))

    @abstractmethod
    def _found(self, instance: Instance) -> tuple[dict[str, Any], tuple[Policy, ...]]:
        """What the file's header holds, and its policies."""


@dataclass(frozen=True, eq=False)
class OptimumJob(_SolvingExactly):
    """The best policy for a utility."""

    aim: bytes

    def _found(self, instance: Instance) -> tuple[dict[str, Any], tuple[Policy, ...]]:
        best = optimal_policy(instance.modelled, *pickle.loads(self.aim))
        fields = "utility", "error", "standard_error", "method"
        return {name: getattr(best, name) for name in fields}, (best.policy,)


@dataclass(frozen=True, eq=False)
class ReferenceJob(_SolvingExactly):
    kind: FrontKind
    tolerance: float | None

    def _found(self, instance: Instance) -> tuple[dict[str, Any], tuple[Policy, ...]]:
        """Someone else's environment has its twin's front, or else the one that it declares."""
        if isinstance(instance, GymnasiumInstance):
            from morl.benchmarks.twins import known_id, twin_of

            if known_id(instance.env_id):
                try:
                    found, policies = self._found(twin := twin_of(instance))
                    return {**found, "twin": twin.id}, policies
                except (UnsupportedError, TooLargeError) as error:
                    warnings.warn(
                        f"{instance.env_id} has no certified front: {error}", stacklevel=1
                    )
            return self._declared(instance), ()
        front = reference.reference_front(instance, self.kind, tolerance=self.tolerance)
        found = {"values": front.values, "error": front.error, "method": front.method}
        return {**found, "kind": self.kind, "source": "computed"}, front.policies

    def _declared(self, instance: GymnasiumInstance) -> dict[str, Any]:
        points = instance.declared_front()
        if points is None:
            raise UnsupportedError(f"{instance.env_id} declares no Pareto front")
        prune = metrics.pareto_front if self.kind == "pareto" else metrics.convex_coverage_set
        method = "the environment's own pareto_front, pruned"
        found = {"values": prune(points), "error": np.inf, "method": method}
        return {**found, "kind": self.kind, "source": "declared"}


def _unpack(packed: bytes, expected_id: str) -> Instance:
    instance: Instance = pickle.loads(packed)
    if instance.id != expected_id:
        raise InputError(f"the worker has other rules for {instance.domain}: install the same morl")
    return instance


def package_versions() -> dict[str, str]:
    names = [*_PACKAGES, *(name for name in _IF_USED if name in sys.modules)]
    return {"python": platform.python_version(), **{name: _version(name) for name in names}}


@functools.cache
def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"
