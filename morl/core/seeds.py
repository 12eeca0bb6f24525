"""Seeds and the random draws that define instances: the same on every platform and NumPy version.

The generator is SplitMix64 (Steele, Lea and Flood, 2014). `morl.core.random` is its compiled form.
"""

import hashlib
import json
import math
import numbers
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from morl.core.arrays import Stream
from morl.errors import InputError

T = TypeVar("T")

INCREMENT = 0x9E3779B97F4A7C15
FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9
SECOND_MULTIPLIER = 0x94D049BB133111EB
_MASK = 2**64 - 1

SCRIPTED = 2
"""A stream `[script, SCRIPTED]` is quiet, but its sensors fail by the bits of the script. Each
that is read adds 1 to the flag."""


def whole_number(name: str, value: object, minimum: int = 0) -> int:
    """Check an argument such as a seed or a count."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def derive_seed(*parts: str | int) -> int:
    """A 63-bit seed that depends on every part, for streams that must not overlap."""
    text = json.dumps([part if isinstance(part, str) else int(part) for part in parts])
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big") >> 1


def new_stream(seed: int) -> Stream:
    """A random stream for kernels: the generator's counter, then a flag that silences noise."""
    return np.array([derive_seed(whole_number("seed", seed)), 0], dtype=np.uint64)


def quiet_stream() -> Stream:
    """A stream whose noise is always zero, so that rules yield mean rewards and clean views."""
    return np.array([0, 1], dtype=np.uint64)


class Draws:
    """The draws from which a family makes one instance."""

    def __init__(self, *key: str | int) -> None:
        self._counter = derive_seed(*key)

    def bits(self) -> int:
        """64 random bits."""
        z = self._counter = (self._counter + INCREMENT) & _MASK
        z = ((z ^ (z >> 30)) * FIRST_MULTIPLIER) & _MASK
        z = ((z ^ (z >> 27)) * SECOND_MULTIPLIER) & _MASK
        return z ^ (z >> 31)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * ((self.bits() >> 11) / 2**53)

    def below(self, count: int) -> int:
        """A whole number from 0 to `count - 1`."""
        return (self.bits() * count) >> 64

    def normal(self, mean: float = 0.0, deviation: float = 1.0) -> float:
        # Rounded, because `log` and `cos` differ between platforms in the last digit.
        radius = math.sqrt(-2 * math.log(1 - self.uniform()))
        return mean + deviation * round(radius * math.cos(math.tau * self.uniform()), 6)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        result = list(items)
        for last in range(len(result) - 1, 0, -1):
            other = self.below(last + 1)
            result[last], result[other] = result[other], result[last]
        return result
