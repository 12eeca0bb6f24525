"""The work that a worker does. A job carries all that it needs, and its result comes back whole."""

import functools
import pickle
import platform
import sys
import traceback
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np

from morl import metrics, reference
from morl.core.instance import Instance
from morl.core.solutions import FrontKind
from morl.core.solver import Solver, Task
from morl.envs.foreign import GymnasiumInstance
from morl.errors import InputError, TooLargeError, UnsupportedError
from morl.experiments import result_files
from morl.experiments.experiment import SolverEntry, run_seed
from morl.experiments.solving import run_solver
from morl.experiments.stopwatch import Stopwatch

_PACKAGES = ("morl-bench", "numpy", "numba", "scipy", "gymnasium", "moocore")
_IF_USED = ("mo_gymnasium", "morl_baselines", "pymoo", "tianshou", "torch", "clingo")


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
    key: str
    instance_id: str
    instance: bytes
    solver: SolverEntry
    checkpoints: tuple[int, ...]
    seed: int
    episodes: int

    def perform(self, alarm: int, live: Solver | None = None) -> Outcome:
        """`live` stands in for the packed solver, if that needs something of this process."""
        instance, entry = _unpack(self.instance, self.instance_id), self.solver
        solver = live or entry.build()
        if solver.version != entry.version:
            raise InputError(f"the worker has another version of {entry.name}: install the same")
        seed = run_seed(instance.id, entry, self.checkpoints[-1], self.seed)
        task = Task(instance, self.checkpoints, seed)
        watch = Stopwatch(entry.time_limit, alarm)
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
        try:
            if isinstance(instance, GymnasiumInstance):
                return Outcome(result_files.encode({**header, **self._declared(instance)}))
            options = {} if self.tolerance is None else {"tolerance": self.tolerance}
            front = reference.reference_front(instance, kind=self.kind, **options)
        except (UnsupportedError, TooLargeError) as error:
            return Outcome(result_files.encode({**header, "note": str(error)}))
        header.update(
            values=front.values, error=front.error, method=front.method, source="computed"
        )
        return Outcome(result_files.encode(header, front.policies))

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
