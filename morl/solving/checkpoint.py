"""What is kept of a solver's answer at one count of steps."""

from dataclasses import dataclass

import numpy as np

from morl.core.arrays import Floats
from morl.errors import InputError

LARGEST_VALUE = 1e100
"""Beyond this, squares and volumes overflow, and one run would spoil the scores of all."""


@dataclass(frozen=True, eq=False, slots=True)
class Checkpoint:
    """A solver's answer after some steps.

    Attributes
    ----------
    steps
        The checkpoint's nominal count, so that runs line up. A solver that ends early, or takes no
        steps, has its final answer at all remaining checkpoints.
    seconds
        The solver's time so far, without the judge's.
    values : (n, d)
        As the judge measured them, unless `measured` is false. There may be none.
    standard_errors : (n, d) or None
        None if the values are exact, or only claimed.
    claimed : (n, d) or None
        What the solver believed, row for row.
    online_reward : (d,)
        The plain sum of all rewards in the `online_steps` real steps taken so far.
    episodes
        The number of real episodes finished so far.
    """

    steps: int
    seconds: float
    values: Floats
    standard_errors: Floats | None
    claimed: Floats | None
    measured: bool
    online_reward: Floats
    online_steps: int
    episodes: int


def checked_values(values: Floats, source: str) -> Floats:
    """`source` begins the complaint, as in "a policy earned"."""
    for row in values[~(np.abs(values) <= LARGEST_VALUE).all(axis=1)]:
        raise InputError(
            f"{source} {row.tolist()}: values must be finite, and within ±{LARGEST_VALUE}"
        )
    return values
