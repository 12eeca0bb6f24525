"""Random draws, from our stream or from the generator that `java.util.Random` documents."""

import numpy as np

from morl.benchmarks.vgdl.machine import Game, inlined, plan_at, routine
from morl.core.random import bits

_MULTIPLIER, _INCREMENT, _MASK = np.uint64(0x5DEECE66D), np.uint64(11), np.uint64(2**48 - 1)


@routine
def _next(game: Game, count: int) -> int:
    """The next `count` bits."""
    if not plan_at(game.code, 0).java:
        return int(np.int64(bits(game.rng) >> np.uint64(64 - count)))
    game.rng[0] = (game.rng[0] * _MULTIPLIER + _INCREMENT) & _MASK
    return int(np.int64(game.rng[0] >> np.uint64(48 - count)))


@routine
def draw_below(game: Game, bound: int) -> int:
    drawn, bound = _next(game, 31), int(bound)
    if bound & (bound - 1) == 0:
        return (bound * drawn) >> 31
    while drawn - drawn % bound + bound > 2**31:
        drawn = _next(game, 31)
    return drawn % bound


@inlined
def draw_single(game: Game) -> float:
    return _next(game, 24) * 2.0**-24


@routine
def draw_double(game: Game) -> float:
    high = _next(game, 26)
    return ((high << 27) + _next(game, 27)) * 2.0**-53
