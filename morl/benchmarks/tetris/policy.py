"""A policy that puts each piece where a linear function of the board's features is largest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from morl.benchmarks.tetris import pieces
from morl.benchmarks.tetris.features import FEATURES
from morl.benchmarks.tetris.planning import Planner, new_planner, next_action
from morl.core.arrays import Array, Floats
from morl.core.compile.kernel import rules_kernel
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, World, act, counting
from morl.errors import InputError


def is_board(observation: Array) -> bool:
    """Whether this has the form of a Tetris observation, plain or padded."""
    if observation.ndim != 1 or len(observation) < pieces.TAIL:
        return False
    height, width = observation[-2:].tolist()
    cells = len(observation) - pieces.TAIL
    if min(width, height) < pieces.LEAST_SIDE:
        return False
    if cells == width * height:
        return bool(width <= pieces.MOST_WIDTH and height <= pieces.MOST_HEIGHT)
    in_frame = width <= pieces.PADDED_WIDTH and height <= pieces.PADDED_HEIGHT
    return bool(in_frame and cells == 2 * pieces.PADDED_WIDTH * pieces.PADDED_HEIGHT)


@dataclass(frozen=True, eq=False)
class LinearPolicy(Policy):
    """`weights` has an entry for each of `FEATURES`."""

    kind: ClassVar[str] = "tetris-linear"
    deterministic: ClassVar[bool] = True

    weights: Floats

    def __post_init__(self) -> None:
        weights = np.array(self.weights, dtype=float)
        if weights.shape != (len(FEATURES),) or not (abs(weights) < 1e100).all():
            raise InputError(
                f"give a finite weight for each of {', '.join(FEATURES)}, not {weights.tolist()}"
            )
        object.__setattr__(self, "weights", weights)

    def start(self, seed: int | None = None) -> Act:
        planner = new_planner(self.weights)
        return lambda seen: int(next_action(planner, _checked(np.array(seen, dtype=np.int32))))

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool]:
        _checked(world.observation)
        return partial(_play, world, new_planner(self.weights))


def _checked(observation: Array) -> Array:
    if not is_board(observation):
        raise InputError(
            f"an observation of shape {observation.shape} is not a Tetris board: it needs the "
            "cells, the piece, the height and the width"
        )
    return observation


@rules_kernel
def _play(world: World, planner: Planner) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        act(world, next_action(planner, world.observation))
    return True
