"""Utility functions `f(value, weights)`, and the best utility that a set offers each user.

The built-in ones broadcast over the last axis, never fall when an objective rises, and carry their
Lipschitz constant in the Euclidean norm for weights on the simplex, which Theorem 1 needs.
"""

import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from morl.errors import InputError
from morl.metrics.arrays import Floats, as_number, as_vector, best_linear, blocks, check_pairs
from morl.metrics.pruning import undominated
from morl.metrics.welfare import Welfare

Utility: TypeAlias = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Linear:
    """The weighted sum `w · v`: the default utility."""

    @property
    def lipschitz(self) -> float:
        return 1.0

    def __call__(self, value: ArrayLike, weights: ArrayLike) -> Any:
        return np.vecdot(np.asarray(value, dtype=float), np.asarray(weights, dtype=float))


@dataclass(frozen=True, init=False)
class Chebyshev:
    """Minus the largest weighted shortfall from an ideal point: `−max_j w[j] (ideal[j] − v[j])`.

    Parameters
    ----------
    ideal : array-like of shape (d,)
        At least as good as every point in every objective. Sets are comparable only under the
        same ideal point, which is why there is no default.
    """

    ideal: tuple[float, ...]

    def __init__(self, ideal: ArrayLike) -> None:
        object.__setattr__(self, "ideal", tuple(as_vector(ideal, "ideal").tolist()))

    @property
    def lipschitz(self) -> float:
        return 1.0

    def __call__(self, value: ArrayLike, weights: ArrayLike) -> Any:
        excess, scale = np.subtract(value, self.ideal), np.asarray(weights)
        least = scale[..., 0] * excess[..., 0]
        for j in range(1, len(self.ideal)):
            least = np.minimum(least, scale[..., j] * excess[..., j])
        return least


@dataclass(frozen=True, init=False)
class MinimumPlusLinear:
    """Zintgraf et al.'s utility for goods needed together: `w · v + factor · min(v[objectives])`.

    Parameters
    ----------
    objectives : iterable of int
        The objectives, counted from 0, over which the minimum is taken.
    factor : float
        The weight of the minimum: 1 in the paper and 10 in its authors' program.
    """

    objectives: tuple[int, ...]
    factor: float

    def __init__(self, objectives: Iterable[int], *, factor: float = 1.0) -> None:
        chosen = tuple(objectives) if isinstance(objectives, Iterable) else ()
        if not chosen or not all(isinstance(j, numbers.Integral) and j >= 0 for j in chosen):
            raise InputError(
                f"objectives must list one or more objectives, counted from 0, not {objectives!r}"
            )
        object.__setattr__(self, "objectives", tuple(map(int, chosen)))
        object.__setattr__(self, "factor", as_number(factor, "factor", at_least=0))

    @property
    def lipschitz(self) -> float:
        return 1.0 + self.factor

    def __call__(self, value: ArrayLike, weights: ArrayLike) -> Any:
        least = np.take(value, self.objectives, axis=-1).min(axis=-1)
        return Linear()(value, weights) + self.factor * least


_BUILT_IN = (Linear, Chebyshev, MinimumPlusLinear)


def resolve_utility(utility: Utility | None, d: int) -> Utility:
    """Check the `utility` option against the number of objectives."""
    if utility is None:
        return Linear()
    if isinstance(utility, type) or not callable(utility):
        raise InputError(
            "utility must be metrics.Linear(), metrics.Chebyshev(ideal), "
            "metrics.MinimumPlusLinear(objectives), a named one such as metrics.Nash(), "
            f"or a function f(value, weights), not {utility!r}"
        )
    if isinstance(utility, Chebyshev):
        as_vector(utility.ideal, "ideal", d)
    if isinstance(utility, MinimumPlusLinear) and max(utility.objectives) >= d:
        raise InputError(
            f"the utility uses objective {max(utility.objectives)}, but front has only "
            f"objectives 0 to {d - 1}"
        )
    return utility


def is_linear(utility: Utility) -> bool:
    return type(utility) is Linear


def ignores_weights(utility: Utility) -> bool:
    """Then all users are alike, and one of them gives a metric exactly."""
    return isinstance(utility, Welfare)


def default_samples(utility: Utility, vectorized: bool) -> int:
    """How many weights to draw: fewer where each pair costs a Python call."""
    return 2**14 if vectorized or type(utility) in _BUILT_IN else 2**11


def best_utilities(points: Floats, weights: Floats, utility: Utility, vectorized: bool) -> Floats:
    """The utility of the best point, for each row of `weights`."""
    if ignores_weights(utility):
        return np.full(len(weights), utility(points, None).max())
    built_in = type(utility) in _BUILT_IN
    # A caller's function, or a negative weight, may well prefer a dominated point.
    if built_in and len(points) * len(weights) > 10**7 and weights.min() >= 0:
        points = undominated(points)
    if is_linear(utility):
        check_pairs(len(points), len(weights), "scoring points under weights")
        return best_linear(points, weights)
    at_once = built_in or vectorized
    work = "this utility" if at_once else "a utility without vectorized=True"
    check_pairs(len(points), len(weights), work, 2 * 10**9 if at_once else 10**8)

    points, weights = _read_only(points), _read_only(weights)
    best = np.empty(len(weights))
    for block in blocks(len(weights), points.size):
        some = weights[block]
        if at_once:
            table = np.asarray(utility(points[None], some[:, None]), dtype=float)
            if table.shape == (1, len(points)):  # the function ignores the weights
                table = np.broadcast_to(table, (len(some), len(points)))
        else:
            table = np.array([[utility(v, w) for v in points] for w in some], dtype=float)
        if table.shape != (len(some), len(points)):
            hint = "; with vectorized=True it must reduce over axis=-1 alone" if at_once else ""
            raise InputError(f"utility must give one number per value and weight vector{hint}")
        best[block] = table.max(axis=1)
    if not np.isfinite(best).all():
        row = np.flatnonzero(~np.isfinite(best))[0]
        raise InputError(
            f"utility gave {best[row]} under the weights {weights[row].tolist()}; it must be finite"
        )
    return best


def _read_only(array: Floats) -> Floats:
    view = array.view()
    view.flags.writeable = False
    return view
