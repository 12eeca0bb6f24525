"""Everything that moves but Mario: how it moves, and what happens when it meets another."""

import math
from typing import Any

from morl.benchmarks.mario import symbols as s
from morl.benchmarks.mario import terrain as t
from morl.benchmarks.mario.terrain import FACING, FREE, GROUNDED, KIND, TIMER, VX, VY, WINGED, X, Y
from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel

WAITING, ABOUT, KILLED = range(3)
"""An enemy's flag. One that is left far behind waits at its starting place again."""

_WALK, _SHELL_SPEED, _FIREBALL_SPEED, _BULLET_SPEED = 1.75, 11.0, 8.0, 4.0
_IMMUNE_TICKS, _PLANT_REST, _PLANT_SHYNESS = 32, 40, 24


@kernel
def move(params: Any, state: Floats, sprite: int) -> None:
    kind = state[sprite + KIND]
    if kind == s.PLANT:
        _leap(params, state, sprite)
    elif kind == s.BULLET:
        state[sprite + VX] = _BULLET_SPEED * state[sprite + FACING]
        state[sprite + X] += state[sprite + VX]
    elif kind != s.FLOWER:
        _walk(params, state, sprite)


@kernel
def _walk(params: Any, state: Floats, sprite: int) -> None:
    kind, facing, winged = state[sprite + KIND], state[sprite + FACING], state[sprite + WINGED]
    speed = _SHELL_SPEED if kind == s.SHELL else _FIREBALL_SPEED if kind == s.FIREBALL else _WALK
    state[sprite + VX], state[sprite + TIMER] = facing * speed, max(state[sprite + TIMER] - 1, 0)
    ahead = t.cell(state[sprite + X] + facing * (speed + t.HALF_WIDTH))
    at_a_cliff = not t.blocks(params, state, ahead, t.cell(state[sprite + Y]) + 1, True)
    if kind == s.RED_KOOPA and state[sprite + GROUNDED] and at_a_cliff:
        state[sprite + FACING] = -facing
    elif not t.slide(params, state, sprite, state[sprite + VX]):
        state[sprite + FACING] = -facing
        if kind == s.FIREBALL:
            state[sprite + KIND] = FREE
    t.fall(params, state, sprite, state[sprite + VY])
    floats = winged or kind == s.FIREBALL
    if state[sprite + GROUNDED]:
        state[sprite + VY] = -10.0 if floats else 0.0
    elif floats:
        state[sprite + VY] = 0.95 * state[sprite + VY] + (0.6 if winged else 1.5)
    else:
        state[sprite + VY] = 0.85 * state[sprite + VY] + 2


@kernel
def _leap(params: Any, state: Floats, sprite: int) -> None:
    """A plant rests in its pipe, and leaps out unless Mario is close."""
    rest = params.enemies[int(state[sprite + t.ORIGIN]) - 1, Y]
    if state[sprite + Y] >= rest:
        state[sprite + Y], state[sprite + VY] = rest, 0.0
        state[sprite + TIMER] += 1
        if (
            state[sprite + TIMER] > _PLANT_REST
            and abs(state[X] - state[sprite + X]) > _PLANT_SHYNESS
        ):
            state[sprite + VY], state[sprite + TIMER] = -8.0, 0.0
    state[sprite + Y] += state[sprite + VY]
    if state[sprite + Y] < rest:
        state[sprite + VY] = 0.9 * state[sprite + VY] + 0.1


@kernel
def meet_mario(params: Any, state: Floats, sprite: int, falling: bool) -> None:
    kind = state[sprite + KIND]
    stomped = falling and state[Y] <= state[sprite + Y] and kind not in (s.SPIKY, s.PLANT)
    if kind in (s.MUSHROOM, s.FLOWER):
        if state[KIND] == s.FIERY or (state[KIND] == s.LARGE and kind == s.MUSHROOM):
            state[t.COINS] += 1
        else:
            state[KIND] = s.LARGE if state[KIND] == s.SMALL else s.FIERY
        state[sprite + KIND] = FREE
    elif kind == s.FIREBALL or (kind == s.SHELL and state[sprite + TIMER]):
        return
    elif kind == s.SHELL and not state[sprite + FACING]:
        state[sprite + FACING] = math.copysign(1.0, state[sprite + X] - state[X])
        state[sprite + TIMER] = 3  # time to get clear of Mario
    elif stomped:
        _stomp(params, state, sprite)
    elif not state[TIMER]:
        if state[KIND] == s.SMALL:
            state[t.FATE] = t.DEAD
        state[KIND], state[TIMER] = s.LARGE if state[KIND] == s.FIERY else s.SMALL, _IMMUNE_TICKS


@kernel
def _stomp(params: Any, state: Floats, sprite: int) -> None:
    kind = state[sprite + KIND]
    state[t.JUMP], state[t.SLIDING] = params.jump_ticks + 1, 0.0
    state[VY] = state[t.JUMP] * params.jump_speed
    if state[sprite + WINGED]:
        state[sprite + WINGED], state[sprite + VY], state[TIMER] = 0.0, 0.0, max(state[TIMER], 2)
        return
    if kind != s.SHELL:
        kill(params, state, sprite)
    if kind in (s.RED_KOOPA, s.GREEN_KOOPA, s.SHELL):
        state[sprite + KIND], state[sprite + FACING], state[sprite + TIMER] = s.SHELL, 0.0, 3


@kernel
def strike(params: Any, state: Floats, weapon: int) -> None:
    """A sliding shell kills all that it meets. A fireball is spent on the first, and fails against
    spikies and bullets.
    """
    for sprite in range(t.SPRITE_SIZE, t.SPRITES_END, t.SPRITE_SIZE):
        kind = state[sprite + KIND]
        if is_enemy(kind) and t.touching(state, weapon, sprite):
            if state[weapon + KIND] == s.SHELL or kind not in (s.SPIKY, s.BULLET):
                kill(params, state, sprite)
            if state[weapon + KIND] == s.FIREBALL:
                state[weapon + KIND] = FREE
                return


@kernel(inline=True)
def is_enemy(kind: float) -> bool:
    return s.RED_KOOPA <= kind <= s.PLANT or kind == s.BULLET


@kernel
def kill(params: Any, state: Floats, sprite: int) -> None:
    state[t.KILLS] += 1
    remove(params, state, sprite, KILLED)


@kernel
def remove(params: Any, state: Floats, sprite: int, flag: int) -> None:
    if state[sprite + t.ORIGIN]:
        state[t.FLAGS + int(state[sprite + t.ORIGIN]) - 1] = flag
    state[sprite + KIND], state[sprite + t.ORIGIN] = FREE, 0.0
