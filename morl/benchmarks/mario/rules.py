"""A step of five ticks, and the view around Mario."""

import math
from typing import NamedTuple

from morl.benchmarks.mario import hero, sprites
from morl.benchmarks.mario import symbols as s
from morl.benchmarks.mario import terrain as t
from morl.benchmarks.mario.terrain import FREE, KIND, SPRITE_SIZE, SPRITES_END, X, Y
from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters

TIME, COINS, KILLS, GOAL, DEATH = range(5)
"""The parts of the reward."""

TICKS_PER_STEP, _CANNON_PERIOD = 5, 100
_FAR = (s.VIEW_COLUMNS // 2 + 4) * s.TILE


@rules_parameters
class Params(NamedTuple):
    tiles: Array  # by column and row
    tile_flags: Array  # likewise: the entry of the state that says it is used up, or 0
    enemies: Floats  # a row for each: the first four entries of its sprite
    cannons: Floats  # x and y
    start_y: float
    exit_column: int
    limit: int
    walk_speed: float
    run_speed: float
    jump_speed: float
    wall_jump_speed: float
    damping: float
    jump_ticks: int


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    for entry in range(len(state)):
        state[entry] = 0.0
    for sprite in range(SPRITE_SIZE, SPRITES_END, SPRITE_SIZE):
        state[sprite + KIND] = FREE
    state[X], state[Y], state[t.FACING], state[t.GROUNDED] = 2.5 * s.TILE, params.start_y, 1.0, 1.0
    state[t.SEEN_FROM] = -s.VIEW_COLUMNS
    _wake(params, state)


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    coins, kills = state[t.COINS], state[t.KILLS]
    state[t.STEPS] += 1
    for tick in range(TICKS_PER_STEP):
        # The buttons are released for the first tick of each step, as in the competition.
        _tick(params, state, action % 3 - 1, tick > 0 and action % 6 >= 3, tick > 0 and action >= 6)
        if state[t.FATE] != t.PLAYING:
            break
    if state[t.FATE] == t.PLAYING and state[t.STEPS] >= params.limit:
        state[t.FATE] = t.DEAD
    if state[t.FATE] == t.WON:
        reward[GOAL] = 1.0
    elif state[t.FATE] == t.DEAD:
        reward[DEATH] = -1.0
    else:
        reward[TIME], reward[COINS], reward[KILLS] = (
            -1.0,
            state[t.COINS] - coins,
            state[t.KILLS] - kills,
        )
    return bool(state[t.FATE] != t.PLAYING)


@kernel
def _tick(params: Params, state: Floats, direction: int, jump: bool, run: bool) -> None:
    state[t.TICKS] += 1
    feet = state[Y]
    hero.tick(params, state, direction, jump, run)
    _wake(params, state)
    for sprite in range(SPRITE_SIZE, SPRITES_END, SPRITE_SIZE):
        if state[sprite + KIND] != FREE:
            sprites.move(params, state, sprite)
            if _fallen(state, sprite) or abs(state[sprite + X] - _camera(state)) > _FAR:
                sprites.remove(params, state, sprite, sprites.WAITING)
    for sprite in range(SPRITE_SIZE, SPRITES_END, SPRITE_SIZE):
        kind = state[sprite + KIND]
        if kind == s.FIREBALL or (kind == s.SHELL and state[sprite + t.FACING]):
            sprites.strike(params, state, sprite)
        if state[sprite + KIND] != FREE and t.touching(state, 0, sprite):
            sprites.meet_mario(params, state, sprite, state[Y] > feet)
    if state[X] > params.exit_column * s.TILE:
        state[t.FATE] = t.WON
    elif _fallen(state, 0):
        state[t.FATE] = t.DEAD


@kernel
def _wake(params: Params, state: Floats) -> None:
    """Enemies appear as their columns come into view, and cannons in view fire in turn."""
    left, before = first_column(state), state[t.SEEN_FROM]
    if left != before:
        for number in range(len(params.enemies)):
            kind, x, y = (
                params.enemies[number, KIND],
                params.enemies[number, X],
                params.enemies[number, Y],
            )
            new = _in_view(left, x) and not _in_view(before, x)
            if new and state[t.FLAGS + number] == sprites.WAITING:
                sprite = t.spawn(state, int(kind), x, y, math.copysign(1.0, state[X] - x))
                if sprite:
                    state[sprite + t.WINGED] = params.enemies[number, t.WINGED]
                    state[sprite + t.ORIGIN], state[t.FLAGS + number] = number + 1, sprites.ABOUT
    state[t.SEEN_FROM] = left
    for number in range(len(params.cannons)):
        x, y = params.cannons[number, 0], params.cannons[number, 1]
        if _in_view(left, x) and (int(state[t.TICKS]) - 2 * t.cell(x)) % _CANNON_PERIOD == 0:
            facing = math.copysign(1.0, state[X] - x)
            t.spawn(state, s.BULLET, x + 8 * facing, y, facing)


@kernel
def observe(params: Params, state: Floats, rng: Stream, observation: Array) -> None:
    for entry in range(len(observation)):
        observation[entry] = 0.0
    left, n_tiles = first_column(state), s.VIEW_ROWS * s.VIEW_COLUMNS
    for column in range(s.VIEW_COLUMNS):
        for row in range(s.VIEW_ROWS):
            tile = s.LOOKS[t.tile_at(params, state, left + column, row)]
            if tile == s.EMPTY and left + column == params.exit_column:
                tile = s.EXIT
            observation[row * s.VIEW_COLUMNS + column] = tile
    if 0 <= t.cell(state[Y]) < s.VIEW_ROWS:
        observation[t.cell(state[Y]) * s.VIEW_COLUMNS + t.cell(state[X]) - left] = s.MARIO
    observation[n_tiles], count, pace = left, 0, TICKS_PER_STEP / s.TILE
    for sprite in range(0, SPRITES_END, SPRITE_SIZE):
        if state[sprite + KIND] != FREE:
            out = observation[n_tiles + 1 + 6 * count :]
            out[0], out[1] = state[sprite + KIND], state[sprite + t.WINGED]
            out[2], out[3] = state[sprite + X] / s.TILE, 16 - state[sprite + Y] / s.TILE
            out[4], out[5] = pace * state[sprite + t.VX], -pace * state[sprite + t.VY]
            observation[len(observation) - s.MOST_SPRITES + count] = 1.0
            count += 1


@kernel(inline=True)
def first_column(state: Floats) -> int:
    return t.cell(_camera(state)) - s.VIEW_COLUMNS // 2


@kernel(inline=True)
def _camera(state: Floats) -> float:
    return max(float(state[X]), s.VIEW_COLUMNS // 2 * s.TILE)


@kernel(inline=True)
def _in_view(left: float, x: float) -> bool:
    return left <= t.cell(x) < left + s.VIEW_COLUMNS


@kernel(inline=True)
def _fallen(state: Floats, sprite: int) -> bool:
    return bool(state[sprite + Y] > (s.HEIGHT + 1) * s.TILE)
