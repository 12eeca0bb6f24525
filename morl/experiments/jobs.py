"""The work that a worker does. A job carries all that it needs, and its result comes back whole."""

import functools
import io
import pickle
import platform
import sys
import traceback
import warnings
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np

from morl import metrics, reference
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.core.solutions import FrontKind
from morl.core.solver import Solver, Task
from morl.envs.foreign import GymnasiumInstance
from morl.errors import InputError, TooLargeError, UnsupportedError
from morl.experiments import result_files
from morl.experiments.experiment import SolverEntry, run_seed
from morl.solving.running import judge_of, run_solver, stacked
from morl.solving.stopwatch import Stopwatch

_PACKAGES = ("morl-bench", "numpy", "numba", "scipy", "gymnasium", "moocore")
_IF_USED = ("mo_gymnasium", "morl_baselines", "pymoo", "tianshou", "torch", "clingo")
_LEAST_JUDGE_LIMIT = 60.0


@dataclass(frozen=True)
class Outcome:
    """A file to store, or the reason why there is none."""

    content: bytes | None = None
    reason: str = ""
    details: str = ""
    refused: bool = False


def failed(error: BaseException) -> Outcome:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return Outcome(reason=f"{kind}{error}", details="".join(traceback.format_exception(error)))


@dataclass(frozen=True, eq=False)
class RunJob:
    """With a `stored` run, its policies are judged again and the solver does not run."""

    key: str
    instance_id: str
    instance: bytes
    solver: SolverEntry
    checkpoints: tuple[int, ...]
    seed: int
    episodes: int
    judge_time_limit: float | None
    stored: bytes | None = None

    @property
    def judge_limit(self) -> float | None:
        limit = self.solver.time_limit
        return self.judge_time_limit or (limit and max(limit, _LEAST_JUDGE_LIMIT))

    def perform(self, alarm: int, live: Solver | None = None) -> Outcome:
        """`live` stands in for the packed solver, if that needs something of this process."""
        instance, entry = _unpack(self.instance, self.instance_id), self.solver
        solver = live or entry.build()
        if solver.version != entry.version:
            raise InputError(f"the worker has another version of {entry.name}: install the same")
        seed = run_seed(instance.id, entry, self.checkpoints[-1], self.seed)
        task = Task(instance, self.checkpoints, seed)
        watch = Stopwatch(entry.time_limit, alarm, self.judge_limit)
        if self.stored:
            return self._judge_again(self.stored, task, watch)
        try:
            answer, checkpoints = run_solver(solver, task, self.episodes, watch)
        except (UnsupportedError, TooLargeError) as error:
            if task.steps:
                raise
            return Outcome(reason=str(error), refused=True)
        header = {
            "key": self.key,
            "instance": instance.id,
            "solver_name": entry.name,
            "solver_version": entry.version,
            "settings": entry.settings,
            "seeks": solver.seeks,
            "access": solver.access,
            "seed": self.seed,
            "budget": task.budget,
            "checkpoints": [result_files.checkpoint_data(each) for each in checkpoints],
            "versions": _versions(),
        }
        return Outcome(result_files.encode(header, answer.policies))

    def _judge_again(self, stored: bytes, task: Task, watch: Stopwatch) -> Outcome:
        """Only the last policies are stored. If their values change, other answers are dropped."""
        header = result_files.read_header(io.BytesIO(stored)) or {}
        policies = result_files.read_policies(io.BytesIO(stored))
        with watch.running(), watch.judging() as on_episode:
            judge = judge_of(task, self.episodes, on_episode)
            values, errors = stacked([judge.measure(policy) for policy in policies])
        if (old := header["checkpoints"][-1]["values"]) != values.tolist():
            nothing: dict[str, Any] = {"values": [], "standard_errors": None, "claimed": None}
            for each in header["checkpoints"]:
                each |= (
                    {"values": values, "standard_errors": errors}
                    if each["values"] == old
                    else nothing
                )
        return Outcome(result_files.encode({**header, "key": self.key}, policies))


@dataclass(frozen=True, eq=False)
class ReferenceJob:
    key: str
    instance_id: str
    instance: bytes
    kind: FrontKind
    tolerance: float | None

    def perform(self, alarm: int) -> Outcome:
        instance = _unpack(self.instance, self.instance_id)
        header: dict[str, Any] = {"key": self.key, "kind": self.kind, "versions": _versions()}
        with warnings.catch_warnings(record=True, action="always") as notes:
            try:
                found, policies = self._found(instance)
            except (UnsupportedError, TooLargeError) as error:
                found, policies = {"note": str(error)}, ()
        header["missed_aims"] = [str(n.message) for n in notes if n.filename == __file__]
        return Outcome(result_files.encode(header | found, policies))

    def _found(self, instance: Instance) -> tuple[dict[str, Any], tuple[Policy, ...]]:
        """Someone else's environment has its twin's front, or else the one that it declares."""
        if isinstance(instance, GymnasiumInstance):
            from morl.benchmarks.twins import known_id, twin_of

            if known_id(instance.env_id):
                try:
                    return self._found(twin_of(instance))
                except (UnsupportedError, TooLargeError) as error:
                    warnings.warn(
                        f"{instance.env_id} has no certified front: {error}", stacklevel=1
                    )
            return self._declared(instance), ()
        front = reference.reference_front(instance, self.kind, tolerance=self.tolerance)
        found = {"values": front.values, "error": front.error, "method": front.method}
        return {**found, "source": "computed"}, front.policies

    def _declared(self, instance: GymnasiumInstance) -> dict[str, Any]:
        points = instance.declared_front()
        if points is None:
            raise UnsupportedError(f"{instance.env_id} declares no Pareto front")
        prune = metrics.pareto_front if self.kind == "pareto" else metrics.convex_coverage_set
        method = "the environment's own pareto_front, pruned"
        return {"values": prune(points), "error": np.inf, "method": method, "source": "declared"}


def _unpack(packed: bytes, expected_id: str) -> Instance:
    instance: Instance = pickle.loads(packed)
    if instance.id != expected_id:
        raise InputError(f"the worker has other rules for {instance.domain}: install the same morl")
    return instance


def _versions() -> dict[str, str]:
    names = [*_PACKAGES, *(name for name in _IF_USED if name in sys.modules)]
    return {"python": platform.python_version(), **{name: _version(name) for name in names}}


@functools.cache
def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"
