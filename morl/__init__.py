"""Generalised benchmarks, certified fronts and exact utility metrics for multi-objective RL.

Importing the package registers its Gymnasium ids. All else loads on first use, which keeps Numba,
Matplotlib, pandas and pymoo out of programs that do not need them.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from morl import catalog as catalog
from morl.core.registry import domains, register_domain
from morl.errors import InputError, TooLargeError, UnsupportedError

if TYPE_CHECKING:
    from morl import benchmarks as benchmarks
    from morl import extend as extend
    from morl import metrics as metrics
    from morl.algorithms.scalar.saving import load_learner as load_learner
    from morl.benchmarks.tabular.arrays import instance_from_arrays as instance_from_arrays
    from morl.core.agent import train as train
    from morl.core.instance_files import instance_from_dict as instance_from_dict
    from morl.core.instance_files import load_instances as load_instances
    from morl.core.instance_files import save_instances as save_instances
    from morl.envs.making import make_env as make_env
    from morl.envs.making import make_vector_env as make_vector_env
    from morl.experiments.domain_contract import check_domain as check_domain
    from morl.experiments.solver_contract import check_solver as check_solver
    from morl.experiments.solving import make_agent as make_agent
    from morl.experiments.solving import solve as solve
    from morl.reference import evaluate as evaluate
    from morl.reference import reference_front as reference_front
    from morl.reference import tabulate as tabulate
    from morl.reference.prism import export_prism as export_prism
    from morl.reports import plots as plots
    from morl.reports import statistics as statistics
    from morl.reports.api import load_results as load_results
    from morl.reports.api import run as run
    from morl.reports.fronts import read_fronts as read_fronts

_LAZY = {
    "benchmarks": "morl.benchmarks:",
    "check_domain": "morl.experiments.domain_contract:check_domain",
    "check_solver": "morl.experiments.solver_contract:check_solver",
    "evaluate": "morl.reference:evaluate",
    "export_prism": "morl.reference.prism:export_prism",
    "extend": "morl.extend:",
    "instance_from_arrays": "morl.benchmarks.tabular.arrays:instance_from_arrays",
    "instance_from_dict": "morl.core.instance_files:instance_from_dict",
    "load_instances": "morl.core.instance_files:load_instances",
    "load_learner": "morl.algorithms.scalar.saving:load_learner",
    "load_results": "morl.reports.api:load_results",
    "make_agent": "morl.experiments.solving:make_agent",
    "make_env": "morl.envs.making:make_env",
    "make_vector_env": "morl.envs.making:make_vector_env",
    "metrics": "morl.metrics:",
    "plots": "morl.reports.plots:",
    "read_fronts": "morl.reports.fronts:read_fronts",
    "reference_front": "morl.reference:reference_front",
    "run": "morl.reports.api:run",
    "save_instances": "morl.core.instance_files:save_instances",
    "solve": "morl.experiments.solving:solve",
    "statistics": "morl.reports.statistics:",
    "tabulate": "morl.reference:tabulate",
    "train": "morl.core.agent:train",
}

__all__ = ["InputError", "TooLargeError", "UnsupportedError", "domains", "register_domain"]
__all__ += list(_LAZY)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'morl' has no attribute {name!r}")
    globals()[name] = pkgutil.resolve_name(_LAZY[name])
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
