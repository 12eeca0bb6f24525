"""A user's utility of returns, checked at every call."""

import contextlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, get_args

import numpy as np

from morl.core.arrays import Flags, Floats
from morl.core.solver import Criterion as Criterion
from morl.errors import InputError, UnsupportedError, unknown_name
from morl.metrics.welfare import Constrained, Welfare, named_utility

UtilityLike: TypeAlias = Callable[[Floats], Any] | str | Mapping[str, Any]

_PROBES = 4096


def check_criterion(criterion: Criterion) -> None:
    if criterion not in get_args(Criterion):
        raise InputError(unknown_name("criterion", criterion, get_args(Criterion)))


class CheckedUtility:
    """Maps `(n, d)` returns to `(n,)` finite numbers, or says for which return it does not."""

    def __init__(self, given: UtilityLike) -> None:
        given = given.function if isinstance(given, CheckedUtility) else given
        self.function: Callable[[Floats], Any] = (
            named_utility(given) if isinstance(given, str | Mapping) else given
        )
        if isinstance(self.function, type) or not callable(self.function):
            raise InputError(
                "utility must be a function of (n, d) returns, such as metrics.Nash(), or a name "
                f"such as 'nash', not {given!r:.60}"
            )
        try:
            with contextlib.suppress(ValueError):  # it has no signature
                inspect.signature(self.function).bind(None)
        except TypeError:
            raise InputError(
                f"the utility {given!r:.60} must take the returns alone: fix its other arguments, "
                "as in lambda returns: utility(returns, weights)"
            ) from None

    @property
    def known_monotone(self) -> bool:
        return isinstance(self.function, Welfare)

    def criterion(self, given: Criterion | None) -> Criterion:
        """By default ESR. A constraint on means knows only SER."""
        on_means = isinstance(self.function, Constrained)
        criterion: Criterion = ("ser" if on_means else "esr") if given is None else given
        check_criterion(criterion)
        if on_means and criterion == "esr":
            raise InputError(
                f"{self.function} bounds mean returns, so its criterion is 'ser', not 'esr'. "
                "ThresholdedLexicographic under 'esr' bounds each episode"
            )
        return criterion

    def __call__(self, returns: Floats) -> Floats:
        self.check_fits_episodes()
        utilities = self.unchecked(returns)
        _refuse(~np.isfinite(utilities), utilities, returns)
        return utilities

    def check_fits_episodes(self) -> None:
        if isinstance(self.function, Constrained):
            raise UnsupportedError(
                f"{self.function} bounds mean returns, and gives a single episode no utility: "
                "use a solver that keeps to such bounds, as utility-model and lagrangian-q do"
            )

    def check_defined(self, means: Floats) -> None:
        """Minus infinity is allowed, as for log 0, since a mixture can avoid it."""
        utilities = self.unchecked(means)
        _refuse(~(utilities < np.inf), utilities, means)

    def unchecked(self, returns: Floats) -> Floats:
        """For returns that no policy need reach, where the utility may be NaN."""
        n, d = returns.shape
        # In a square batch, a sum over the wrong axis would have the right shape.
        batch = np.vstack([returns, returns[:1]]) if n == d else returns.copy()
        try:
            with np.errstate(all="ignore"):
                given = np.asarray(self.function(batch))
        except InputError:
            raise
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"the utility failed on an array of shape {batch.shape}, whose first return is "
                f"{batch[0].tolist()}: {error}. It must take a return in each row, as "
                "returns.min(axis=1) does"
            ) from error
        if given.shape != (len(batch),) or given.dtype.kind not in "biuf":
            raise InputError(
                f"the utility must give a real number for each row of its (n, {d}) returns, as "
                f"returns.min(axis=1) does. For {len(batch)} rows, the first {batch[0].tolist()}, "
                f"it gave {given.dtype} of shape {given.shape}"
            )
        return given[:n].astype(float)

    def check_monotone(self, lows: Floats, highs: Floats, reason: str) -> None:
        """Look for a fall on the way from rows of `lows` to those of `highs`. It may miss one."""
        if self.known_monotone:
            return
        rng, d = np.random.default_rng(0), highs.shape[1]
        rows = rng.integers(len(highs), size=_PROBES)
        low, high = lows[rows], highs[rows]
        # Most probes lie near the high end, at every scale.
        shares = rng.random(low.shape) ** rng.integers(1, 12, size=(_PROBES, 1))
        between = (high - shares * (high - low)).clip(low, high)
        one_raised = np.where(np.arange(d) == rng.integers(d, size=(_PROBES, 1)), high, between)
        chain = np.stack([low, between, one_raised, high])
        utilities = self.unchecked(chain.reshape(-1, d)).reshape(len(chain), -1)
        utilities[~np.isfinite(utilities)] = np.nan
        falls = utilities[:-1] - utilities[1:]
        sizes = abs(utilities[1:]) + np.median(abs(np.nan_to_num(utilities)))
        for link, row in np.argwhere(falls > 1e-9 * sizes)[:1]:
            worse, better = (
                f"{utilities[at, row]:.9g} for {chain[at, row].tolist()}" for at in (link, link + 1)
            )
            raise InputError(
                f"the utility is not monotone: it gives {worse}, but only {better}, which is at "
                f"least as high in every objective. {reason}"
            )


def _refuse(bad: Flags, utilities: Floats, returns: Floats) -> None:
    for row in np.flatnonzero(bad)[:1]:
        raise InputError(
            f"the utility gave {str(utilities[row]).replace('nan', 'NaN')} for the return "
            f"{returns[row].tolist()}; it must give a finite number for every return"
        )
