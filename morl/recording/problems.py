"""The problems that outside runs were made on, and their references in a results folder."""

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from morl.benchmarks.naming import instances_named, is_gymnasium_id
from morl.core.instance import Instance
from morl.core.solutions import FrontKind
from morl.envs.foreign import GymnasiumInstance
from morl.errors import InputError, UnsupportedError
from morl.experiments.experiment import reference_key
from morl.experiments.jobs import OptimumJob, ReferenceJob
from morl.experiments.journals import Heading
from morl.results.records import BenchmarkRecord
from morl.results.store import REFERENCES, ResultStore
from morl.solving.user_code import home_module, is_local


def problems_named(
    source: Path,
    gamma: float | None,
    horizon: int | None = None,
    kwargs: dict[str, Any] | None = None,
    explore: bool = False,
) -> list[Instance]:
    """As `instances_named`, but an id without a twin stands for the environment itself."""
    try:
        return instances_named(source, gamma, horizon, kwargs, explore)
    except UnsupportedError:
        if explore or not is_gymnasium_id(source):
            raise
    limit: dict[str, Any] = {"horizon": horizon} if horizon else {}
    instance = GymnasiumInstance(
        env_id=source.as_posix(), gamma=gamma, kwargs=kwargs or {}, **limit
    )
    _ = instance.simulator  # an unknown id shows here
    return [instance]


def domain_name(instance: Instance) -> str:
    return instance.env_id if isinstance(instance, GymnasiumInstance) else instance.domain


def own_rules(instances: Iterable[Instance], rules: dict[str, str]) -> dict[str, str]:
    """The fingerprints that a run stands or falls with: those of the user's own code.

    An installed environment may well have another version on the cluster than on the laptop.
    """
    return {
        each.id: rules[each.id]
        for each in instances
        if not isinstance(each, GymnasiumInstance)
        or any(is_local(home_module(maker)) for maker in each.defined_by)
    }


def store_problem(
    store: ResultStore, instance: Instance, rules: str, kinds: Iterable[FrontKind]
) -> dict[str, str]:
    """Store an instance and its references, as `morl run` does. Returns their keys by kind."""
    keys = store.planned_references(instance.id, rules)
    with writing(store):
        store.save_instance(instance, rules)
    for kind in (kind for kind in kinds if kind not in keys):
        key = keys[kind] = reference_key(instance.id, rules, kind, None)
        compute_once(store, ReferenceJob(key, instance.id, b"", kind, None), instance)
    return keys


def compute_once(store: ResultStore, job: ReferenceJob | OptimumJob, instance: Instance) -> None:
    """Do the job here, unless the folder has its result."""
    if not store.has(REFERENCES, job.key):
        (content,) = job.perform_on(instance).contents
        with writing(store):
            store.save(REFERENCES, job.key, content)


def warn_of_other_point(store: ResultStore, benchmark: BenchmarkRecord, heading: Heading) -> None:
    if heading.ref_point and benchmark.ref_point != tuple(heading.ref_point):
        warnings.warn(
            f"the experiment in {store.folder} gives {benchmark.label!r} the reference point "
            f"{benchmark.ref_point}, which is used in place of {tuple(heading.ref_point)}",
            stacklevel=4,
        )


@contextlib.contextmanager
def writing(store: ResultStore) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write to {store.folder}: {error.strerror or error}. What was stored is kept"
        ) from error
