"""The problems that a command line names: by an instance file, or by a Gymnasium id."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from morl.core.instance import Instance
from morl.core.instance_files import load_instances
from morl.errors import InputError


def is_gymnasium_id(source: Path) -> bool:
    """A file of that name comes first, but not a folder, since results are often named so."""
    if source.is_file():
        return False
    from morl.benchmarks.twins import known_id

    return bool(re.search(r"-v\d+$", source.name) or known_id(source.as_posix()))


def instances_named(
    source: Path,
    gamma: float | None = None,
    horizon: int | None = None,
    kwargs: dict[str, Any] | None = None,
    explore: bool = False,
    objectives: Sequence[int] | None = None,
    wrappers: Sequence[Any] | None = None,
) -> list[Instance]:
    """`gamma` and `horizon` change a file's instances too."""
    if not is_gymnasium_id(source):
        if kwargs or explore:
            raise InputError(f"--kwargs and --explore are for a Gymnasium id, not for {source}")
        if objectives is not None or wrappers:
            raise InputError(f"objectives and wrappers are for a Gymnasium id, not for {source}")
        changes = {k: v for k, v in (("gamma", gamma), ("horizon", horizon)) if v is not None}
        return [each.replace(**changes) if changes else each for each in load_instances(source)]
    if gamma is None:
        raise InputError(f"the front of {source} depends on the discount: give it, as --gamma 0.99")
    from morl.benchmarks.twins import instance_from_gymnasium

    keys: dict[str, Any] = {"kwargs": kwargs, "objectives": objectives, "wrappers": wrappers}
    name = source.as_posix()
    return [instance_from_gymnasium(name, gamma=gamma, horizon=horizon, explore=explore, **keys)]
