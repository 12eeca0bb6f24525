"""Small kernels that several classic domains use."""

import math
from typing import Any

from morl.benchmarks.common.keys import NOISE_LIMIT
from morl.core.arrays import Array, Stream
from morl.core.compile.kernel import kernel
from morl.core.random import normal_noise


@kernel(inline=True)
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel(inline=True)
def wrapped(angle: float) -> float:
    """The same direction in [-π, π]."""
    if abs(angle) <= math.pi:
        return angle
    return clip(angle - math.tau * math.floor(angle / math.tau + 0.5), -math.pi, math.pi)


@kernel(inline=True)
def heading(move: int) -> tuple[int, int]:
    """Moves 0 to 3 go along +x, -x, +y and -y."""
    sign = 1 - 2 * (move & 1)
    return (sign, 0) if move < 2 else (0, sign)


@kernel(inline=True)
def bounded_noise(rng: Stream) -> float:
    return clip(normal_noise(rng), -NOISE_LIMIT, NOISE_LIMIT)


@kernel(inline=True)
def observe_state(params: Any, state: Array, rng: Stream, observation: Array) -> None:
    """The `observe` of a domain whose observation is the first entries of its state."""
    for entry in range(len(observation)):
        observation[entry] = state[entry]
