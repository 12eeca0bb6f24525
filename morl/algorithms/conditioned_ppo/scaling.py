"""Between a problem's own units and the network's, for observations and for actions."""

from typing import Any

import numpy as np
from gymnasium import spaces

from morl.algorithms.conditioned.inputs import InputFinder, Inputs
from morl.core.arrays import Array, Floats

LINEAR_RANGE = 3.0
OUTLIER = 10.0
LARGEST_GAIN = 1e12  # over the scale of the whole range, for an input that has stopped varying
LARGEST_BOUND = 1e30  # some environments write the largest float for no bound


def features(
    inputs: Inputs, frequencies: Floats, observations: Array, weights: Floats, dtype: Any
) -> Array:
    """The weights, then each input with its sine and cosine at each frequency.

    Beyond a few standard deviations an input grows only as a logarithm. The waves are Fourier
    features: without them a network is slow to learn what changes quickly with one input.
    """
    x = LINEAR_RANGE * np.arcsinh(inputs.of(observations, weights, dtype) / LINEAR_RANGE)
    asked, seen = x[:, : weights.shape[1]], x[:, weights.shape[1] :]
    waves = [wave(k * seen) / 2 for k in frequencies.tolist() for wave in (np.sin, np.cos)]
    return np.hstack([asked, np.stack([seen, *waves], axis=2).reshape(len(x), -1)])


def in_box(outputs: Array, low: Floats, high: Floats) -> Floats:
    """Map [-1, 1] onto each side of the box, and clip. A side without two bounds is not scaled."""
    bounded = np.maximum(-low, high) < LARGEST_BOUND
    middle = np.clip(0, low + 1, np.maximum(high - 1, low + 1))
    start, end = np.where(bounded, low, middle - 1), np.where(bounded, high, middle + 1)
    return np.asarray(np.clip((start + end) / 2 + outputs * (end - start) / 2, low, high))


class Standardiser:
    """Finds inputs as `InputFinder` does, but scales them by a moving mean and deviation.

    The range of all observations would not do: the first episodes can go many times as far as a
    good policy ever does.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._finder = InputFinder(space)
        self.inputs = self._finder.inputs

    def learn(self, observations: Array, rate: float) -> None:
        """Give these observations the weight `rate`, or all of it for an input that is new."""
        self._finder.learn(observations)
        found, known = self._finder.inputs, len(self.inputs.entries)
        if found.indicators:
            self.inputs = found
            return
        offsets = np.r_[self.inputs.offsets, found.offsets[known:]]
        scales = np.r_[self.inputs.scales, found.scales[known:]]
        rates = np.r_[np.full(known, rate), np.ones(len(offsets) - known)]
        seen = ((observations[:, found.entries] - offsets) * scales).clip(-OUTLIER, OUTLIER)
        shifts = rates * seen.mean(axis=0)
        variances = 1 - rates + rates * np.mean(seen**2, axis=0) - shifts**2
        deviations = np.sqrt(np.where(variances > 0, variances, 1))
        new_scales = np.minimum(scales / deviations, LARGEST_GAIN * found.scales)
        self.inputs = Inputs(False, found.entries, offsets + shifts / scales, new_scales)
