"""The state's layout, the tiles, and how a body moves among them. Units are pixels, y down."""

import math
from typing import Any

from morl.benchmarks.mario import symbols as s
from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel

KIND, WINGED, X, Y, VX, VY, FACING, GROUNDED, TIMER, ORIGIN, SPRITE_SIZE = range(11)
"""A sprite's entries. X is its middle and Y its feet. Mario is the first sprite."""

FREE = -1.0
SPRITES_END = s.MOST_SPRITES * SPRITE_SIZE
JUMP, WALL_JUMP, MAY_JUMP, SLIDING, MAY_FIRE, FATE, TICKS, STEPS, SEEN_FROM, COINS, KILLS, FLAGS = (
    range(SPRITES_END, SPRITES_END + 12)
)
"""After the sprites. From FLAGS on there is an entry for each changing tile and each enemy."""

PLAYING, WON, DEAD = range(3)
HALF_WIDTH = 4.0


@kernel(inline=True)
def cell(pixels: float) -> int:
    return math.floor(pixels / s.TILE)


@kernel(inline=True)
def height(state: Floats, sprite: int) -> float:
    kind = state[sprite + KIND]
    if kind in (s.LARGE, s.FIERY, s.RED_KOOPA, s.GREEN_KOOPA):
        return 24.0
    return 8.0 if kind == s.FIREBALL else 12.0


@kernel
def tile_at(params: Any, state: Floats, column: int, row: int) -> int:
    """Beyond the level's edges, the outermost tiles go on; above it there is sky."""
    if row < 0:
        return s.EMPTY
    column, row = min(max(column, 0), len(params.tiles) - 1), min(row, s.HEIGHT - 1)
    tile, flag = int(params.tiles[column, row]), params.tile_flags[column, row]
    if flag and state[flag]:
        return s.EMPTY if tile in (s.COIN, s.BRICK) else s.SOLID
    return tile


@kernel
def blocks(params: Any, state: Floats, column: int, row: int, landing: bool) -> bool:
    tile = tile_at(params, state, column, row)
    return tile > s.COIN and (landing or tile != s.LEDGE)


@kernel
def slide(params: Any, state: Floats, sprite: int, distance: float) -> bool:
    """Move sideways in pieces of at most 8 pixels; false if a wall stops the sprite."""
    side, feet, tall = math.copysign(1.0, distance), state[sprite + Y], height(state, sprite)
    for piece in range(math.ceil(abs(distance) / 8)):
        x = state[sprite + X] + side * min(8.0, abs(distance) - 8 * piece)
        column = cell(x + side * HALF_WIDTH)
        for row in range(cell(feet - tall), cell(feet) + 1):
            if blocks(params, state, column, row, False):
                # Close enough that walking on touches the wall again, as a wall jump needs.
                edge = column * s.TILE - 0.5 if side > 0 else (column + 1) * s.TILE
                state[sprite + X] = edge - side * HALF_WIDTH
                return False
        state[sprite + X] = x
    return True


@kernel
def fall(params: Any, state: Floats, sprite: int, distance: float) -> bool:
    """Move down or up likewise, and note whether the sprite stands on something."""
    x, tall = state[sprite + X], height(state, sprite)
    left, right = cell(x - HALF_WIDTH), cell(x + HALF_WIDTH)
    state[sprite + GROUNDED] = 0.0
    for piece in range(max(math.ceil(abs(distance) / 8), 1)):
        before = state[sprite + Y]
        y = before + math.copysign(min(8.0, abs(distance) - 8 * piece), distance)
        row = cell(y + 1) if distance >= 0 else cell(y - tall)
        landing = distance >= 0 and row > cell(before)
        if (landing or distance < 0) and (
            blocks(params, state, left, row, landing) or blocks(params, state, right, row, landing)
        ):
            # A sprite that has grown under a ceiling is not pushed into the floor.
            stop = row * s.TILE - 1.0 if landing else min((row + 1) * s.TILE + tall, before)
            state[sprite + Y], state[sprite + VY], state[sprite + GROUNDED] = stop, 0.0, landing
            return False
        state[sprite + Y] = y
    return True


@kernel
def spawn(state: Floats, kind: int, x: float, y: float, facing: float) -> int:
    """Where the new sprite begins in the state, or 0 if there is no room for it."""
    for sprite in range(SPRITE_SIZE, SPRITES_END, SPRITE_SIZE):
        if state[sprite + KIND] == FREE:
            for entry in range(SPRITE_SIZE):
                state[sprite + entry] = 0.0
            state[sprite + KIND], state[sprite + FACING] = kind, facing
            state[sprite + X], state[sprite + Y] = x, y
            return sprite
    return 0


@kernel(inline=True)
def touching(state: Floats, one: int, other: int) -> bool:
    below = state[one + Y] - state[other + Y]
    beside = abs(state[one + X] - state[other + X]) < 3 * HALF_WIDTH
    return bool(beside and -height(state, other) < below < height(state, one))
