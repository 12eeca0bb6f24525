"""Mario's own tick: running, jumping, firing, and what he does to tiles."""

from typing import Any

from morl.benchmarks.mario import sprites
from morl.benchmarks.mario import symbols as s
from morl.benchmarks.mario import terrain as t
from morl.benchmarks.mario.terrain import FACING, GROUNDED, JUMP, KIND, SLIDING, VX, VY, X, Y
from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel

_WALL_JUMP_TICKS, _WALL_JUMP_SPEED = 6, 6.0


@kernel
def tick(params: Any, state: Floats, direction: int, jump: bool, run: bool) -> None:
    state[t.TIMER] = max(state[t.TIMER] - 1, 0)
    _jump(params, state, jump)
    if direction != state[FACING] or state[VY] < 0 or state[GROUNDED]:
        state[SLIDING] = 0.0
    state[VX] += direction * (params.run_speed if run else params.walk_speed)
    if direction and not state[t.WALL_JUMP]:
        state[FACING] = direction
    if run and state[t.MAY_FIRE] and state[KIND] == s.FIERY:
        _fire(state)
    state[t.MAY_FIRE] = not run
    state[t.MAY_JUMP] = (state[GROUNDED] + state[SLIDING] > 0) and not jump
    if abs(state[VX]) < 0.5:
        state[VX] = 0.0
    if state[SLIDING]:
        state[VY] *= 0.5
    _move(params, state)
    state[VX] *= 0.89
    state[VY] = state[VY] * params.damping + (0.0 if state[GROUNDED] else 3.0)


@kernel
def _jump(params: Any, state: Floats, held: bool) -> None:
    """A wall jump runs its course. An ordinary one lasts only while the button is held."""
    if state[GROUNDED] or state[SLIDING]:
        state[t.WALL_JUMP] = 0.0
    if held and state[t.MAY_JUMP] and state[GROUNDED]:
        state[JUMP], state[VY] = params.jump_ticks, params.jump_ticks * params.jump_speed
        return
    if held and state[t.MAY_JUMP] and state[SLIDING]:
        state[t.WALL_JUMP], state[FACING] = _WALL_JUMP_TICKS, -state[FACING]
    if state[t.WALL_JUMP]:
        state[VX] = state[FACING] * _WALL_JUMP_SPEED
        state[VY] = state[t.WALL_JUMP] * params.wall_jump_speed
        state[t.WALL_JUMP] -= 1
    elif held and state[JUMP]:
        state[VY] = state[JUMP] * params.jump_speed
        state[JUMP] -= 1
    else:
        state[JUMP] = 0.0


@kernel
def _fire(state: Floats) -> None:
    count = 0
    for sprite in range(0, t.SPRITES_END, t.SPRITE_SIZE):
        count += state[sprite + KIND] == s.FIREBALL
    if count < 2:
        t.spawn(state, s.FIREBALL, state[X], state[Y] - 12, state[FACING])


@kernel
def _move(params: Any, state: Floats) -> None:
    if state[VX]:
        state[SLIDING] = not t.slide(params, state, 0, state[VX])
    if state[SLIDING] or state[X] < 0:
        state[X], state[VX] = max(state[X], 0.0), 0.0
    rising = state[VY] < 0
    stopped = not t.fall(params, state, 0, state[VY])
    head = t.cell(state[Y] - t.height(state, 0))
    for column in range(t.cell(state[X] - t.HALF_WIDTH), t.cell(state[X] + t.HALF_WIDTH) + 1):
        for row in range(head, t.cell(state[Y]) + 1):
            _take_coin(params, state, column, row)
        if rising and stopped:
            state[JUMP], state[t.WALL_JUMP] = 0.0, 0.0
            _bump(params, state, column, head - 1)


@kernel
def _take_coin(params: Any, state: Floats, column: int, row: int) -> None:
    if t.tile_at(params, state, column, row) == s.COIN and _use_up(params, state, column, row):
        state[t.COINS] += 1


@kernel
def _use_up(params: Any, state: Floats, column: int, row: int) -> bool:
    inside = 0 <= column < len(params.tiles) and row < s.HEIGHT
    if inside:
        state[params.tile_flags[column, row]] = 1.0
    return inside


@kernel
def _bump(params: Any, state: Floats, column: int, row: int) -> None:
    """A block gives what it holds, or breaks if Mario is large. What stands on it is hit too."""
    tile = t.tile_at(params, state, column, row)
    if s.LOOKS[tile] not in (s.BRICK, s.QUESTION):
        return
    x, top = (column + 0.5) * s.TILE, row * s.TILE - 1.0
    _take_coin(params, state, column, row - 1)
    for sprite in range(t.SPRITE_SIZE, t.SPRITES_END, t.SPRITE_SIZE):
        on_top = abs(state[sprite + X] - x) < 12 and state[sprite + Y] == top
        if on_top and sprites.is_enemy(state[sprite + KIND]):
            sprites.kill(params, state, sprite)
    if (tile != s.BRICK or state[KIND] != s.SMALL) and _use_up(params, state, column, row):
        if tile in (s.PRIZE_BRICK, s.PRIZE_QUESTION):
            t.spawn(state, s.MUSHROOM if state[KIND] == s.SMALL else s.FLOWER, x, top, 1.0)
        elif tile != s.BRICK:
            state[t.COINS] += 1
