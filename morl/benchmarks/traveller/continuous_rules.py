"""The Traveller on a continuous field."""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.traveller.rules import X, Y, arrive
from morl.benchmarks.traveller.rules import observe as observe
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import between, uniform


@rules_parameters
class Params(NamedTuple):
    width: int
    height: int
    resources: Floats
    pick_up: bool
    max_pickups: int
    failure: float
    partial: bool
    miss_probability: float


FINEST_LATTICE = 8
"""The most points per unit on the lattice of a reference; see `lattice.py`."""


@kernel
def _moved(place: float, by: float) -> float:
    """A sum that is rounded up onto a line of the lattice would make a step longer than 1."""
    to = place + by
    return float(np.nextafter(to, 0.0)) if to - 1.0 > place and to * FINEST_LATTICE % 1 == 0 else to


@kernel
def step(params: Params, state: Floats, action: Floats, rng: Stream, reward: Floats) -> bool:
    x = _moved(state[X], min(max(action[0], -1.0), 1.0))
    y = _moved(state[Y], min(max(action[1], -1.0), 1.0))
    if params.failure > 0.0 and uniform(rng) < params.failure:
        x = _moved(x, between(rng, -1.0, 1.0))
        y = _moved(y, between(rng, -1.0, 1.0))
    return arrive(params, state, x, y, rng, reward)
