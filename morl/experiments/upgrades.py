"""Which runs stored under version 1 of the judge still hold. None of them is ever deleted."""

import dataclasses
import re

from morl.core.instance import Instance
from morl.core.solver import Solver
from morl.envs.foreign import GymnasiumInstance
from morl.errors import InputError
from morl.experiments.experiment import digest
from morl.experiments.jobs import RunJob
from morl.results.store import RUNS, ResultStore
from morl.solving.fingerprints import description
from morl.solving.function_solver import FunctionSolver
from morl.solving.user_code import home_module, is_local

_LOOKS = re.compile(r"""[.'"](state|render|spec)\b""")


def upgraded(job: RunJob, instance: Instance, solver: Solver, store: ResultStore) -> RunJob:
    """The job under its old key if that run holds, or with the old run to judge again."""
    entry = job.solver
    made_by = entry.identity, 1 if _as_at_first(instance, solver) else entry.version, entry.code
    old = digest(instance.id, *made_by, job.checkpoints, job.seed, job.episodes)
    if not store.has(RUNS, old) or store.has(RUNS, job.key):
        return job
    if solver.variant_on(instance) or _played_otherwise(instance, bool(entry.code), solver):
        return job
    try:
        final = store.checkpoints(old)[-1]
        # A step in a continuous Traveller could be rounded up to more than its length.
        if not (
            getattr(instance, "continuous", False)
            and instance.domain == "traveller"
            and final.measured
        ):
            return dataclasses.replace(job, key=old)
        return dataclasses.replace(job, stored=store.content(old)) if store.policies(old) else job
    except InputError:  # values that are out of range, or a kind of policy that is not known
        return job


def _as_at_first(instance: Instance, solver: Solver) -> bool:
    """The second versions of two solvers differ from their first only on finite random moves."""
    changed = instance.simulator.finite and not instance.simulator.deterministic
    ours = type(solver).__module__ in ("morl.algorithms.momcts", "morl.algorithms.nsga2")
    return ours and solver.version == 2 and not changed


def _played_otherwise(instance: Instance, users_solver: bool, solver: Solver) -> bool:
    """Whether the run may have met other rules, or been told less, than it would now."""
    simulator = instance.simulator
    # A function's environment had a state that never moved, and a `spec` that was not the real one.
    if isinstance(solver, FunctionSolver) and any(map(_LOOKS.search, description(solver.function))):
        return True
    if isinstance(instance, GymnasiumInstance):
        own_code = any(is_local(home_module(each)) for each in instance.defined_by)
        trial = instance.trial
        return (
            own_code or trial.masked or not trial.pays_its_own or (users_solver and trial.has_info)
        )
    if not type(instance).__module__.startswith("morl."):
        return True  # nothing says which version of a user's domain made it
    # A function's environment had no mask or `info`, and `tabulate` left out noisy cases.
    told_less = simulator.masked or simulator.info or solver.access != "interaction"
    tabulated = simulator.finite and simulator.noisy_observations
    return bool(isinstance(solver, FunctionSolver) and told_less) or (users_solver and tabulated)
