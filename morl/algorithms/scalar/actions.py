"""Discrete and continuous actions, as kernels and as environments have them."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from morl.core.arrays import Floats


def action_layout(space: Any) -> tuple[int, Floats]:
    """The number of discrete actions, and the `(2, entries)` bounds of continuous ones.

    A space is one or the other, so the count is 0 or the bounds are empty.
    """
    if isinstance(space, Discrete):
        return int(space.n), np.zeros((2, 0))
    return 0, np.array([space.low.ravel(), space.high.ravel()], dtype=float)


def public_action(space: Any, chosen: Any) -> Any:
    """A kernel's action as a member of the space."""
    if isinstance(space, Discrete):
        return int(space.start + chosen)
    return chosen.reshape(space.shape).copy()
