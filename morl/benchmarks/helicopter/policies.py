"""Policies for the helicopter, as networks that read its observation unscaled."""

import numpy as np
from numpy.typing import ArrayLike

from morl.benchmarks.helicopter.instance import HelicopterInstance
from morl.benchmarks.trained import read_trained
from morl.core.network_policy import NetworkPolicy

HIDDEN = 2


def network(weights: ArrayLike, hidden: int = HIDDEN) -> NetworkPolicy:
    blank = NetworkPolicy.blank(HelicopterInstance().simulator, hidden, normalise=False)
    return blank.with_weights(weights)


def baseline_policy() -> NetworkPolicy:
    """The linear policy that came with the competition's software."""
    bias, gains = np.array([0.02, 0, 0, 0.23]), np.zeros((4, 12))
    gains[0, [4, 1, 9]] = -0.0196, -0.0367, -0.7475
    gains[1, [3, 0, 10]] = -0.0185, -0.0322, 0.7904
    gains[2, 11] = -0.1969
    gains[3, [5, 2]] = 0.0513, 0.1348
    return network(np.column_stack([bias, gains]), hidden=0)


def evolved_policies() -> list[NetworkPolicy]:
    """The stored result of `morl train helicopter`: a generalist, then the specialists."""
    return [network(weights) for weights in read_trained("helicopter")["controllers"]]
