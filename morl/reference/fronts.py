"""Chooses the method for an instance's reference front."""

import math
from numbers import Real
from typing import get_args

from morl.core.instance import Instance
from morl.core.solutions import FrontKind, SolutionSet
from morl.core.tabular import tabular_model
from morl.errors import InputError, UnsupportedError, unknown_name
from morl.reference.paths import search_paths


def reference_front(
    instance: Instance, kind: FrontKind = "pareto", *, tolerance: float | None = None
) -> SolutionSet:
    """The best values that any policy can earn, each with a policy that earns it.

    Parameters
    ----------
    kind
        `"pareto"` for the front over deterministic policies with memory, or `"convex"` for the
        smallest set that holds a best point for every linear utility.
    tolerance
        The error to aim for where the front cannot be exact.

    Returns
    -------
    SolutionSet
        Its `error` is certified; 0 is exact.
    """
    if kind not in get_args(FrontKind):
        raise InputError(unknown_name("kind of front", kind, get_args(FrontKind)))
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 < tolerance < math.inf):
        raise InputError(f"tolerance={tolerance!r} is not accepted: give a number above 0")
    if (front := instance.fast_front(kind, tolerance)) is not None:
        return front
    if not instance.simulator.deterministic:
        raise UnsupportedError(f"{instance.id} has chance in it, so it has no reference front")
    return search_paths(tabular_model(instance), kind)
