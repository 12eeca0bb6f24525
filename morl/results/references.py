"""What runs are scored against, computed and brought into its stored form."""

import functools
import platform
import sys
import warnings
from collections.abc import Callable
from importlib import metadata
from typing import Any, TypeAlias

from morl.algorithms.scalar.random_agent import Random
from morl.benchmarks.twins import reference_of
from morl.core import archives
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.core.solutions import FrontKind
from morl.core.solver import Task
from morl.errors import TooLargeError, UnsupportedError
from morl.reference.optima import InfeasibleError, scored_optimum
from morl.results.keys import EVALUATOR_VERSION
from morl.solving.fingerprints import declare_inputs
from morl.solving.inputs import files_read
from morl.solving.running import run_solver

FORMAT = 1
RANDOM = "random"
"""Beside the two kinds of front: what random actions earn, which gives one objective its scale."""

_PACKAGES = ("morl-bench", "numpy", "numba", "scipy", "gymnasium", "moocore")
_IF_USED = ("mo_gymnasium", "morl_baselines", "pymoo", "torch", "clingo")
_RANDOM_STEPS = 20_000

_Found: TypeAlias = tuple[dict[str, Any], tuple[Policy, ...]]


def kinds_for(instance: Instance, fronts: tuple[FrontKind, ...]) -> tuple[str, ...]:
    return (*fronts, RANDOM) if fronts and instance.n_objectives == 1 else fronts


def reference_file(instance: Instance, kind: Any, tolerance: float | None) -> bytes:
    def front() -> _Found:
        reference, policies = reference_of(instance, kind, tolerance)
        found = {"values": reference.values, "error": reference.error, "method": reference.method}
        found["selection"] = reference.selection
        found["source"] = "declared" if reference.kind == "declared" else "computed"
        if instance.modelled is not instance:
            found["twin"] = instance.modelled.id
        return found, policies

    def random_value() -> _Found:
        # Under masks, only the agent's own episodes tell its value.
        steps = _RANDOM_STEPS if instance.simulator.masked else 1
        answer = run_solver(Random(), Task(instance.modelled, [steps], 0))[0]
        return {"value": answer.values.item() if len(answer) else None}, ()

    return _file(random_value if kind == RANDOM else front, instance)


def optimum_file(instance: Instance, utility: Any, criterion: Any) -> bytes:
    def optimum() -> _Found:
        best, shortfalls = scored_optimum(instance.modelled, utility, criterion)
        fields = "utility", "error", "standard_error", "method"
        found = {name: getattr(best, name) for name in fields} | {"shortfalls": shortfalls.tolist()}
        return found | {"value": [] if best.value is None else best.value.tolist()}, (best.policy,)

    return _file(optimum, instance, utility)


def _file(find: Callable[[], _Found], *inputs: Any) -> bytes:
    """Where there is no answer, the file says why."""
    with files_read() as files, warnings.catch_warnings(record=True, action="always") as notes:
        declare_inputs(*inputs)
        try:
            found, policies = find()
        except (UnsupportedError, TooLargeError, InfeasibleError) as error:
            found, policies = {"note": str(error)}, ()
    header = {
        "format": FORMAT,
        "evaluator": EVALUATOR_VERSION,
        "versions": package_versions(),
        "files": files,
        "missed_aims": [str(each.message) for each in notes if each.filename == __file__],
    }
    return archives.encode(header | found, policies)


def package_versions() -> dict[str, str]:
    names = [*_PACKAGES, *(name for name in _IF_USED if name in sys.modules)]
    return {"python": platform.python_version(), **{name: _version(name) for name in names}}


@functools.cache
def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"
