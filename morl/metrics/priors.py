"""Distributions over weights, and how the utility metrics choose between them."""

import functools
import numbers
import warnings
from dataclasses import dataclass
from inspect import currentframe
from pathlib import Path
from traceback import walk_stack
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from morl.errors import InputError, TooLargeError, UnsupportedError, unknown_name
from morl.metrics.arrays import Floats, Points, as_points, as_vector

# Independent scramblings of the Sobol points; their spread gives the standard error.
REPLICATES = 16
_MAX_SAMPLE_CELLS = 2**24


class EstimateWarning(UserWarning):
    """A metric was estimated from sampled weights, though no sampling was asked for."""


@dataclass(frozen=True, init=False)
class Dirichlet:
    """The Dirichlet prior over weights. `Dirichlet(1)`, the default, is uniform on the simplex.

    Parameters
    ----------
    alpha : float or array-like of shape (d,)
        Positive concentrations. The mean weight of an objective is its share of their sum.
    """

    alpha: float | tuple[float, ...]

    def __init__(self, alpha: ArrayLike = 1.0) -> None:
        shared = isinstance(alpha, numbers.Real)
        values = as_vector(alpha, "alpha", 1 if shared else None).tolist()
        if min(values) <= 0:
            raise InputError(f"alpha must be positive, not {alpha!r}")
        object.__setattr__(self, "alpha", values[0] if shared else tuple(values))


@dataclass(frozen=True)
class NormalisedUniform:
    """Independent uniform numbers divided by their sum, as in Zintgraf et al.'s program.

    This is not uniform on the simplex: it favours balanced weights.
    """


Prior: TypeAlias = Dirichlet | NormalisedUniform
Weights: TypeAlias = Prior | Points | None
Method: TypeAlias = Literal["auto", "exact", "sample"]


def resolve_weights(weights: Weights, d: int) -> Prior | Floats:
    """Check the `weights` option against the number of objectives."""
    if weights is None:
        return Dirichlet()
    if isinstance(weights, Dirichlet):
        as_vector(weights.alpha, "alpha", d)
    if isinstance(weights, Prior):
        return weights
    if isinstance(weights, str | numbers.Number | type):
        raise InputError(
            "weights must be a (k, d) array, metrics.Dirichlet(alpha) or "
            f"metrics.NormalisedUniform(), not {weights!r}; samples= sets how many are drawn"
        )
    array = as_points(weights, "weights")
    if array.shape[1] != d:
        raise InputError(f"weights has {array.shape[1]} columns but front has {d} objectives")
    return array


def is_uniform(prior: Prior | Floats) -> bool:
    return isinstance(prior, Dirichlet) and bool(np.all(np.equal(prior.alpha, 1)))


def check_sampling(method: str, samples: int | None, seed: int) -> None:
    """Check the options that say whether and how to sample."""
    if method not in ("auto", "exact", "sample"):
        raise InputError(unknown_name("method", method, ("auto", "exact", "sample")))
    if samples is not None and (not isinstance(samples, numbers.Integral) or samples < 1):
        raise InputError(f"samples must be a positive whole number, not {samples!r}")
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")


def permit_sampling(method: str, weights: Weights, obstacle: str, result: str) -> None:
    """Raise or warn, as `method` asks, now that `obstacle` rules out an exact value."""
    if method == "exact":
        raise UnsupportedError(f"method='exact' is not possible: {obstacle}; use method='sample'")
    if method == "auto" and weights is None:
        # The warning points at the first caller outside this package.
        folder = Path(__file__).parent
        frames = walk_stack(currentframe())
        depth = sum(Path(frame.f_code.co_filename).parent == folder for frame, _ in frames)
        warnings.warn(
            f"{obstacle}, so the result is {result}; method='sample' accepts that silently",
            EstimateWarning,
            stacklevel=depth + 1,
        )


def sample_weights(prior: Prior, d: int, samples: int, seed: int) -> Floats:
    """Draw at least `samples` weights, as `REPLICATES` equal runs of scrambled Sobol points."""
    exponent = (-(-int(samples) // REPLICATES) - 1).bit_length()
    if (REPLICATES << exponent) * d > _MAX_SAMPLE_CELLS:
        raise TooLargeError(
            f"samples={samples:,} is too many: rounded up to a power of two and multiplied by "
            f"the {d} objectives, it may be {_MAX_SAMPLE_CELLS:,} at most"
        )
    return _sobol_weights(prior, d, exponent, int(seed))


@functools.lru_cache(maxsize=2)
def _sobol_weights(prior: Prior, d: int, exponent: int, seed: int) -> Floats:
    from scipy.special import betaincinv
    from scipy.stats import qmc

    streams = np.random.default_rng(seed).spawn(REPLICATES)
    weights = np.concatenate([qmc.Sobol(d, rng=rng).random_base2(exponent) for rng in streams])
    weights += 2.0**-31  # the middle of each Sobol cell, which is never 0
    if isinstance(prior, NormalisedUniform):
        weights /= weights.sum(axis=1, keepdims=True)
    else:
        # Stick-breaking is smooth, so it keeps the points' evenness.
        alpha, left = np.broadcast_to(prior.alpha, d), np.ones(len(weights))
        for j in range(d - 1):
            rest, uniform = alpha[j + 1 :].sum(), weights[:, j]
            share = (
                1 - uniform ** (1 / rest) if alpha[j] == 1 else betaincinv(alpha[j], rest, uniform)
            )
            weights[:, j] = left * share
            left -= weights[:, j]
        weights[:, -1] = left
    weights.flags.writeable = False
    return weights
