"""An instance from a user's own transition and reward arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morl.benchmarks.tabular.instance import TabularInstance
from morl.core.arrays import Floats
from morl.errors import InputError


def instance_from_arrays(
    transitions: ArrayLike,
    rewards: ArrayLike,
    *,
    start: int | ArrayLike = 0,
    terminal: Sequence[int] = (),
    gamma: float = 1.0,
    horizon: int | None = 1000,
    names: Sequence[str] | None = None,
) -> TabularInstance:
    """A finite problem that works wherever an instance does.

    Parameters
    ----------
    transitions : (S, A, S)
        The probability of each next state, given a state and an action.
    rewards : (S, A, d), (S, A, S, d) or (S, A)
        By state and action, or by next state too.
    start
        A state, or `(S,)` probabilities.
    terminal
        The states that end an episode when they are entered. Their own rows are not read.
    names
        Of the objectives.
    """
    chances, gains = _numbers(transitions, "transitions"), _numbers(rewards, "rewards")
    if chances.ndim != 3 or chances.shape[0] != chances.shape[2] or not chances.size:
        raise InputError(
            f"transitions need the shape (states, actions, states), not {chances.shape}"
        )
    n, n_actions, _ = chances.shape
    if gains.shape[:2] != (n, n_actions) or gains.shape[2:-1] not in ((), (n,)):
        raise InputError(
            f"rewards need the shape ({n}, {n_actions}, d) or ({n}, {n_actions}, {n}, d), "
            f"not {gains.shape}"
        )
    gains = gains if gains.ndim == 4 else gains.reshape(n, n_actions, 1, -1)
    gains = np.broadcast_to(gains, (*chances.shape, gains.shape[3]))
    ends = set(_states(terminal, n, "terminal"))
    outcomes: list[Any] = [
        (s, a, -1 if after in ends else after, chances[s, a, after], gains[s, a, after].tolist())
        for s, a, after in np.argwhere(chances).tolist()
        if s not in ends
    ]
    nothing = [0.0] * gains.shape[3]
    outcomes += [(s, a, -1, 1.0, nothing) for s in sorted(ends) for a in range(n_actions)]
    for s, a in np.argwhere(~chances.any(axis=2) | (chances < 0).any(axis=2)).tolist():
        if s not in ends:
            raise InputError(
                f"transitions[{s}, {a}] are not probabilities; if episodes end in state {s}, "
                "list it in terminal"
            )
    keys: dict[str, Any] = {"outcomes": outcomes, "start": _starts(start, n), "names": names}
    return TabularInstance(gamma=gamma, horizon=horizon, **keys)


def _numbers(given: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a regular array of numbers") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name}{np.argwhere(~np.isfinite(array))[0].tolist()} is not finite")
    return array


def _states(given: ArrayLike, n: int, name: str) -> list[int]:
    array = np.atleast_1d(given)
    if array.dtype == bool and array.shape == (n,):
        array = np.flatnonzero(array)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= n):
        raise InputError(f"{name}={given!r:.60} is not accepted: states run from 0 to {n - 1}")
    return list(array.ravel().tolist())


def _starts(start: int | ArrayLike, n: int) -> list[tuple[int, float]]:
    if not np.ndim(start):
        return [(_states(start, n, "start")[0], 1.0)]
    chances = _numbers(start, "start")
    if chances.shape != (n,):
        raise InputError(f"start must be one state or {n} probabilities, not shape {chances.shape}")
    return [(state, chance) for state, chance in enumerate(chances.tolist()) if chance]
