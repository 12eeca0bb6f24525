"""Utilities that need no weights, by name: functions from `(..., d)` returns to `(...)` numbers.

None falls when an objective rises. The metrics take them too, and every user then has the same one.
"""

import inspect
import numbers
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morl.errors import InputError, unknown_name
from morl.metrics.arrays import Floats, as_number, as_vector

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Welfare(ABC):
    """The options that all named utilities share."""

    objectives: Sequence[int] | None = field(default=None, kw_only=True)
    offset: Any = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        if self.objectives is not None:
            chosen = tuple(self.objectives) if np.ndim(self.objectives) == 1 else ()
            if not chosen or not all(isinstance(j, numbers.Integral) and j >= 0 for j in chosen):
                raise InputError(
                    "objectives must list one or more objectives, counted from 0, not "
                    f"{self.objectives!r}"
                )
            self._keep(objectives=tuple(map(int, chosen)))
        many = np.ndim(self.offset) > 0
        self._keep(offset=(_numbers if many else as_number)(self.offset, "offset"))

    def _keep(self, **checked: Any) -> None:
        vars(self).update(checked)

    def __call__(self, value: ArrayLike, weights: ArrayLike | None = None) -> Any:
        """The utility of each return along the last axis. `weights` is not read."""
        x = np.array(value, dtype=float, ndmin=1, copy=None)
        if self.objectives is not None:
            if max(self.objectives) >= x.shape[-1]:
                raise InputError(
                    f"the utility uses objective {max(self.objectives)}, but there are only the "
                    f"objectives 0 to {x.shape[-1] - 1}"
                )
            x = x.take(self.objectives, axis=-1)
        return self._formula(x + as_vector(self.offset, "offset", x.shape[-1]))

    @abstractmethod
    def _formula(self, x: Floats) -> Any: ...

    def _plane(self, slopes: Floats) -> Floats | None:
        """Weights w, near the positive `slopes` in direction, for which `_formula(x) ≤ w·x`."""
        return None

    def _check_count(self, x: Floats, count: int) -> None:
        if x.shape[-1] != count:
            raise InputError(
                f"{self} is for {count} objectives, not {x.shape[-1]}: choose some with objectives="
            )

    def _not_negative(self, x: Floats) -> Floats:
        if x.min(initial=0.0) < -_ROUNDING:
            raise InputError(
                f"{type(self).__name__} takes no negative amounts, but got "
                f"{x[(x < -_ROUNDING).any(axis=-1)][0].tolist()}: leave costs out with "
                "objectives=, or lift them with offset="
            )
        return x.clip(min=0.0)


@dataclass(frozen=True)
class Nash(Welfare):
    """Nash welfare, the geometric mean `(∏ x[j]) ** (1 / d)` of amounts that are not negative.

    Parameters
    ----------
    objectives : sequence of int, optional
        The objectives that count, from 0 and in the order given. By default all do.
    offset : float, or one for each objective that counts
        Is added to them first.

    Examples
    --------
    >>> Nash()([[1, 9], [0, 5]]).round(12).tolist()
    [3.0, 0.0]
    """

    def _formula(self, x: Floats) -> Any:
        return _power_mean(self._not_negative(x), 0.0)

    def _plane(self, slopes: Floats) -> Floats | None:
        return _dual(slopes, 0.0)


@dataclass(frozen=True)
class PMean(Welfare):
    """The power mean `mean(x ** p) ** (1 / p)` of amounts that are not negative.

    Parameters
    ----------
    p : float
        1 gives the mean and 0 Nash welfare. The lower it is, the more the least amount counts.
    objectives, offset
        As for `Nash`.
    """

    p: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep(p=as_number(self.p, "p"))

    def _formula(self, x: Floats) -> Any:
        return _power_mean(self._not_negative(x), self.p)

    def _plane(self, slopes: Floats) -> Floats | None:
        if self.p == 1:
            return np.full(len(slopes), 1 / len(slopes))
        return _dual(slopes, self.p / (self.p - 1)) if self.p < 1 else None


@dataclass(frozen=True)
class Egalitarian(Welfare):
    """The least amount, `min(x)`.

    Parameters
    ----------
    objectives, offset
        As for `Nash`.
    """

    def _formula(self, x: Floats) -> Any:
        return x.min(axis=-1)

    def _plane(self, slopes: Floats) -> Floats | None:
        return _dual(slopes, 1.0)


@dataclass(frozen=True)
class GeneralisedGini(Welfare):
    """The weighted sum of the amounts in ascending order, so that the least counts most.

    Parameters
    ----------
    weights : array-like of shape (d,), optional
        Descending and not negative, and used as given. By default each is half of the one before,
        and they sum to 1.
    objectives, offset
        As for `Nash`.
    """

    weights: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None:
            self._keep(weights=_numbers(self.weights, "weights"))
            if (np.diff([*self.weights, 0.0]) > 0).any():
                raise InputError(
                    f"weights={list(self.weights)} must descend and not be negative: the first "
                    "is that of the least amount"
                )

    def _formula(self, x: Floats) -> Any:
        return np.sort(x, axis=-1) @ self.weights_for(x)

    def weights_for(self, x: Floats) -> Floats:
        halving = 0.5 ** np.arange(x.shape[-1])
        weights = np.array(self.weights or halving / halving.sum())
        self._check_count(x, len(weights))
        return weights

    def _plane(self, slopes: Floats) -> Floats | None:
        """Any mixture of the weights' orders serves: one whose top k never outweigh theirs."""
        weights = self.weights_for(slopes)
        tilt = slopes / slopes.mean() - 1
        room, taken = np.cumsum(weights - weights.mean())[:-1], np.sort(tilt)[::-1].cumsum()[:-1]
        scale = (room[taken > 0] / taken[taken > 0]).min(initial=weights.mean())
        return np.asarray(weights.mean() + max(scale, 0.0) * tilt)


@dataclass(frozen=True)
class ThresholdedLexicographic(Welfare):
    """The last objective, less a heavy penalty for each earlier one that misses its threshold.

    With k thresholds it is `x[k] − Σ_j priority ** (k − j) · max(thresholds[j] − x[j], 0)`.

    Parameters
    ----------
    thresholds : array-like of shape (d − 1,)
        For all objectives but the last, the most important first.
    priority : float
        No number expresses a lexicographic order in full. This one does wherever a difference in
        shortfall, times `priority`, outweighs the differences in the objectives after it. From
        1,000 on, an answer's `utility` is the last objective, with its `violation` beside it.
    objectives, offset
        As for `Nash`. `objectives` also sets the order of importance.
    """

    thresholds: Any
    priority: float = 1e6

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep(
            thresholds=_numbers(np.atleast_1d(self.thresholds), "thresholds"),
            priority=as_number(self.priority, "priority", at_least=1),
        )

    def _formula(self, x: Floats) -> Any:
        self._check_count(x, len(self.thresholds) + 1)
        return x[..., -1] - shortfalls(x[..., :-1], self.thresholds) @ self.penalties

    @property
    def penalties(self) -> Floats:
        """What a unit of shortfall costs at each threshold."""
        return np.asarray(self.priority ** np.arange(len(self.thresholds), 0, -1))


@dataclass(frozen=True)
class Constrained(Welfare):
    """One objective, subject to lower bounds on the means of others.

    Called on mean returns, it gives that objective where the bounds are met, and else −inf.

    Parameters
    ----------
    maximise : int
        The objective to maximise, counted from 0.
    at_least : mapping
        From an objective to the least that its mean may be. A cost is a negative reward, so a
        budget of 10 is a bound of −10.

    Examples
    --------
    >>> goal = Constrained(maximise=0, at_least={1: -10})
    >>> goal([[16, -9], [124, -19]]).tolist(), goal.violation([[16, -9], [124, -19]]).tolist()
    ([16.0, -inf], [0.0, 9.0])
    """

    maximise: int
    at_least: Mapping[int, float] = field(hash=False)
    objectives: None = field(default=None, init=False, repr=False)
    offset: float = field(default=0.0, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.at_least, Mapping) or not self.at_least:
            raise InputError(
                "at_least must map one or more objectives to their bounds, as {1: -10.0} does, "
                f"not {self.at_least!r}"
            )
        maximise = _objective(self.maximise, "maximise")
        bounds = {
            _objective(key, "a key of at_least"): as_number(bound, f"at_least[{key}]")
            for key, bound in self.at_least.items()
        }
        if maximise in bounds or len(bounds) < len(self.at_least):
            raise InputError(
                f"maximise={maximise} and at_least={dict(self.at_least)} name an objective twice: "
                "each is either maximised or given one bound"
            )
        self._keep(maximise=maximise, at_least=dict(sorted(bounds.items())))

    def violation(self, value: ArrayLike) -> Any:
        """The largest shortfall of each mean return along the last axis; 0 if it is feasible."""
        x = np.array(value, dtype=float, ndmin=1, copy=None)
        if (last := max(self.maximise, *self.at_least)) >= x.shape[-1]:
            raise InputError(
                f"{self} uses objective {last}, but there are only the objectives 0 to "
                f"{x.shape[-1] - 1}"
            )
        return shortfalls(x[..., list(self.at_least)], list(self.at_least.values())).max(axis=-1)

    def _formula(self, x: Floats) -> Any:
        return np.where(self.violation(x) > 0, -np.inf, x[..., self.maximise])[()]


@dataclass(frozen=True)
class FishwoodMeals(Welfare):
    """Fishwood's `min(fish, ⌊wood / 2⌋)`: a meal takes one fish and two pieces of wood.

    Parameters
    ----------
    objectives, offset
        As for `Nash`.
    """

    def _formula(self, x: Floats) -> Any:
        self._check_count(x, 2)
        # A mean of 36 may have been summed to just under it.
        return np.minimum(x[..., 0], np.floor((x[..., 1] + _ROUNDING * abs(x[..., 1])) / 2))

    def _plane(self, slopes: Floats) -> Floats | None:
        return np.asarray(slopes / (slopes[0] + 2 * slopes[1]))


NAMED: dict[str, type[Welfare]] = {
    "nash": Nash,
    "p-mean": PMean,
    "egalitarian": Egalitarian,
    "generalised-gini": GeneralisedGini,
    "thresholded-lexicographic": ThresholdedLexicographic,
    "constrained": Constrained,
    "fishwood": FishwoodMeals,
}


def shortfalls(amounts: Floats, bounds: ArrayLike) -> Floats:
    """How far each amount lies under its bound. One that misses by rounding meets it."""
    missing = np.subtract(bounds, amounts)
    # A bound of 0 says nothing of the size of the numbers that were summed.
    rounding = np.where(np.equal(bounds, 0), 1e-9, 1e-9 * np.abs(bounds) + 2 * _ROUNDING)
    return np.where(missing <= rounding, 0.0, missing)


def plane_above(utility: object, slopes: Floats) -> Floats | None:
    """Weights w with u ≤ w·(x + offset) over the objectives that count, if any are known."""
    return utility._plane(slopes) if isinstance(utility, Welfare) else None


def named_utility(table: str | Mapping[str, Any]) -> Welfare:
    """The utility of a name, or of a table with its `name` and its parameters."""
    keys: dict[str, Any] = {"name": table} if isinstance(table, str) else dict(table)
    name = keys.pop("name", None)
    if not isinstance(name, str) or name not in NAMED:
        raise InputError(unknown_name("name of a utility", name, NAMED))
    parameters = inspect.signature(NAMED[name]).parameters
    for key in keys:
        if key not in parameters:
            raise InputError(unknown_name(f"key of the utility {name!r}:", key, parameters))
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in keys:
            raise InputError(f"the utility {name!r} needs a value for {key!r}")
    return NAMED[name](**keys)


def _objective(given: Any, name: str) -> int:
    """The keys of a table in TOML or JSON are text."""
    if isinstance(given, bool) or not (
        isinstance(given, numbers.Integral | str) and str(given).isdecimal()
    ):
        raise InputError(f"{name} must be an objective's number, counted from 0, not {given!r}")
    return int(given)


def _numbers(given: ArrayLike, name: str) -> tuple[float, ...]:
    return tuple(as_vector(given, name).tolist())


def _dual(slopes: Floats, q: float) -> Floats:
    """By the reverse of Hölder's inequality, these lie above the p-mean with 1/p + 1/q = 1."""
    return np.asarray(slopes / (len(slopes) * _power_mean(slopes, q)))


def _power_mean(x: Floats, p: float) -> Any:
    """In logarithms, and relative to the amount that counts most, so that no power overflows."""
    leading = x.min(axis=-1) if p <= 0 else x.max(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        logs = np.log(x) - np.log(leading)[..., None]
        mean = np.log1p(np.expm1(p * logs).mean(axis=-1)) / p if p else logs.mean(axis=-1)
        return np.where(leading == 0, 0.0, leading * np.exp(mean))[()]
