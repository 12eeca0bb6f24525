"""Summaries of scores, with bootstrap intervals.

`scores` is a `(tasks, runs)` matrix: a row per instance and a column per seed, with NaN for a run
that is missing. A vector is one task. Normalise each row before pooling, or the task with the
largest numbers decides the result.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from morl.core.arrays import Floats, Ints
from morl.errors import InputError

Tasks: TypeAlias = Literal["sampled", "fixed"]

CONFIDENCE = 0.95
_RESAMPLES = 2000
_NUMBERS_AT_ONCE = 500_000


class Estimate(NamedTuple):
    """A statistic and its 95% percentile-bootstrap interval, which is NaN for a single run."""

    value: float
    low: float
    high: float


def mean(scores: ArrayLike, *, tasks: Tasks = "sampled", seed: int = 0) -> Estimate:
    """The mean over tasks of each task's mean.

    Parameters
    ----------
    scores : (tasks, runs)
    tasks
        `"sampled"`: the tasks stand for a family, so they are resampled and then the runs within
        each. `"fixed"`: only these tasks matter, and runs are resampled within their own task.
    """
    matrix = _as_matrix(scores)
    return _bootstrap(lambda each: np.nanmean(each, axis=-1).mean(axis=-1), [matrix], tasks, seed)


def interquartile_mean(scores: ArrayLike, *, tasks: Tasks = "sampled", seed: int = 0) -> Estimate:
    """The mean of the middle half of all runs (Agarwal et al. 2021). Options are as in `mean`."""

    def statistic(each: Floats) -> Floats:
        pooled = each.reshape(*each.shape[:-2], -1)
        return np.asarray(stats.trim_mean(pooled, 0.25, axis=-1, nan_policy="omit"))

    return _bootstrap(statistic, [_as_matrix(scores)], tasks, seed)


def probability_of_improvement(
    scores: ArrayLike, others: ArrayLike, *, tasks: Tasks = "sampled", seed: int = 0
) -> Estimate:
    """The chance that a run of `scores` is above a run of `others` on the same task.

    Ties count half. Row i of both matrices is the same task, and they are resampled together.
    """
    first, second = _as_matrix(scores), _as_matrix(others)
    if len(first) != len(second):
        raise InputError(f"both need the same tasks, not {len(first)} and {len(second)} rows")

    def statistic(ours: Floats, theirs: Floats) -> Floats:
        # Mann and Whitney's U from ranks, which needs no table of all pairs. Missing runs go last.
        both = np.concatenate([ours, theirs], axis=-1)
        ranks = stats.rankdata(np.nan_to_num(both, nan=np.inf), axis=-1)[..., : ours.shape[-1]]
        n, m = (~np.isnan(ours)).sum(axis=-1), (~np.isnan(theirs)).sum(axis=-1)
        wins = np.where(np.isnan(ours), 0, ranks).sum(axis=-1) - n * (n + 1) / 2
        return np.asarray((wins / (n * m)).mean(axis=-1))

    return _bootstrap(statistic, [first, second], tasks, seed)


def performance_profile(scores: ArrayLike, thresholds: ArrayLike) -> Floats:
    """For each threshold, the share of runs that score at least that, with tasks weighted alike."""
    matrix = _as_matrix(scores)
    runs = (~np.isnan(matrix)).sum(axis=1)
    levels = np.asarray(thresholds, dtype=float).ravel()
    return np.array([((matrix >= level).sum(axis=1) / runs).mean() for level in levels])


def steps_to_reach(steps: ArrayLike, losses: ArrayLike, target: float) -> Floats:
    """Each run's first checkpoint with a loss of at most `target`; infinity if there is none.

    Parameters
    ----------
    steps : (checkpoints,)
    losses : (..., checkpoints)
    """
    reached = np.asarray(losses, dtype=float) <= target
    if reached.shape[-1:] != np.shape(steps):
        raise InputError(f"losses of shape {reached.shape} do not fit {np.size(steps)} checkpoints")
    return np.asarray(np.where(reached, np.asarray(steps, dtype=float), np.inf).min(axis=-1))


def _as_matrix(scores: ArrayLike) -> Floats:
    """Checked scores, with each row's missing runs at its end."""
    try:
        matrix = np.array(scores, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        raise InputError("scores must be rows of equal length: pad short ones with NaN") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"scores must have shape (tasks, runs), not {matrix.shape}")
    if np.isinf(matrix).any():
        raise InputError(f"task {np.isinf(matrix).any(axis=1).argmax()} has an infinite score")
    if np.isnan(matrix).all(axis=1).any():
        raise InputError(f"task {np.isnan(matrix).all(axis=1).argmax()} has no run")
    return np.sort(matrix, axis=1)


def _bootstrap(
    statistic: Callable[..., Floats], matrices: list[Floats], tasks: Tasks, seed: int
) -> Estimate:
    if tasks not in ("sampled", "fixed"):
        raise InputError(f"tasks must be 'sampled' or 'fixed', not {tasks!r}")
    value, count = float(statistic(*matrices)), len(matrices[0])
    resample_tasks = tasks == "sampled" and count > 1
    if not resample_tasks and any(np.isnan(each[:, 1:]).all() for each in matrices):
        return Estimate(value, np.nan, np.nan)
    rng = np.random.default_rng(seed)
    batch = max(1, _NUMBERS_AT_ONCE // sum(each.size for each in matrices))
    values = []
    # SciPy's bootstrap has one level, and we need two: tasks, then runs within them.
    for done in range(0, _RESAMPLES, batch):
        shape = min(batch, _RESAMPLES - done), count
        rows = rng.integers(count, size=shape) if resample_tasks else np.indices(shape)[1]
        values.append(statistic(*(_resample_runs(each, rows, rng) for each in matrices)))
    low, high = np.quantile(np.concatenate(values), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(value, float(low), float(high))


def _resample_runs(matrix: Floats, rows: Ints, rng: np.random.Generator) -> Floats:
    present = ~np.isnan(matrix)
    counts = present.sum(axis=1)[rows, None]
    columns = (rng.random((*rows.shape, matrix.shape[1])) * counts).astype(int)
    return np.where(present[rows], matrix[rows[..., None], columns], np.nan)


__all__ = [
    "Estimate",
    "interquartile_mean",
    "mean",
    "performance_profile",
    "probability_of_improvement",
    "steps_to_reach",
]
