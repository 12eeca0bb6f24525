"""Scripted players. They see only their own observation, fog included, and keep a small memory."""

from typing import TypeAlias

from morl.benchmarks.rts.layout import (
    ATTACK,
    BASE,
    BUILD,
    LOAD,
    MAP_SIZE,
    MARINE,
    MINERALS,
    MOVE,
    NONE,
    ORDER_SIZE,
    OWNER,
    PATCHES,
    SHOWN,
    SIGHT,
    TRAIN_MARINE,
    TRAIN_WORKER,
    TYPE,
    WORKER,
    X,
    Y,
)
from morl.core.arrays import Array
from morl.core.compile.kernel import kernel

Script: TypeAlias = tuple[int, int, int]
"""The workers and the marines to keep, and the number of marines that sets off an attack."""
Point: TypeAlias = tuple[int, int]

_GRID = 5  # a unit that visits the middle of each of 5 × 5 squares has seen every base and patch
_AGE, _ATTACKING, _ENEMY_BASE, _PATCHES, _VISITED = 0, 1, 2, 4, 4 + 2 * PATCHES
MEMORY_SIZE = _VISITED + _GRID**2
"""A memory starts as zeros. Places in it are stored plus 1, so that 0 is unknown."""

_PATIENCE, _GUARD_RADIUS, _FAR = 120, 128, 10**9


@kernel
def give_orders(script: Script, player: int, view: Array, memory: Array, orders: Array) -> None:
    """Write an order, or none, for each of the player's ids."""
    units = len(orders) // ORDER_SIZE
    for entry in range(len(orders)):
        orders[entry] = NONE
    _remember(player, view, memory, units)
    base, leader, workers, marines = NONE, NONE, 0, 0
    for unit in range(player * units, (player + 1) * units):
        kind = _read(view, unit, TYPE)
        base = unit if kind == BASE else base
        leader = unit if kind == MARINE and leader == NONE else leader
        workers, marines = workers + (kind == WORKER), marines + (kind == MARINE)
    if marines >= script[2] or 3 * marines < script[2]:
        memory[_ATTACKING] = marines >= script[2]
    for unit in range(player * units, (player + 1) * units):
        kind, order = _read(view, unit, TYPE), orders[unit % units * ORDER_SIZE :]
        if kind == WORKER:
            _order_worker(view, memory, unit, base, order)
        elif kind == MARINE:
            _order_marine(view, memory, unit, base, leader, units, order)
        elif kind == BASE and (workers < script[0] or marines < script[1]):
            order[0], order[1] = unit, TRAIN_WORKER if workers < script[0] else TRAIN_MARINE


@kernel
def _remember(player: int, view: Array, memory: Array, units: int) -> None:
    memory[_AGE] += 1
    for number in range(PATCHES):
        if _read(view, 2 * units + number, TYPE) != NONE:
            _store(memory, _PATCHES + 2 * number, _place(view, 2 * units + number))
    for unit in range(2 * units):
        if _read(view, unit, OWNER) == player:
            here = _place(view, unit)
            square = here[0] * _GRID // MAP_SIZE + _GRID * (here[1] * _GRID // MAP_SIZE)
            if _square_gap(here, _middle(square)) < 64:
                memory[_VISITED + square] = 1
            for number in range(PATCHES):
                spot = _recall(memory, _PATCHES + 2 * number)
                gone = _read(view, 2 * units + number, TYPE) == NONE
                if gone and _square_gap(here, spot) <= _read(view, unit, SIGHT) ** 2:
                    _store(memory, _PATCHES + 2 * number, (NONE, NONE))
        elif _read(view, unit, TYPE) == BASE:
            _store(memory, _ENEMY_BASE, _place(view, unit))


@kernel
def _order_worker(view: Array, memory: Array, unit: int, base: int, order: Array) -> None:
    here, patch, least = _place(view, unit), (NONE, NONE), _FAR
    home = here if base == NONE else _place(view, base)
    for number in range(PATCHES):
        spot = _recall(memory, _PATCHES + 2 * number)
        if spot[0] != NONE and _square_gap(home, spot) < least:
            patch, least = spot, _square_gap(home, spot)
    if base == NONE and (least < 40**2 or memory[_AGE] > _PATIENCE):
        order[0], order[1] = unit, BUILD
    elif base != NONE and _read(view, unit, MINERALS) >= LOAD:
        _go(order, unit, home)
    else:
        _go(order, unit, patch if patch[0] != NONE else _unvisited(memory, here))


@kernel
def _order_marine(
    view: Array, memory: Array, unit: int, base: int, leader: int, units: int, order: Array
) -> None:
    here, attacking = _place(view, unit), memory[_ATTACKING] or base == NONE
    home, enemies = here if base == NONE else _place(view, base), (1 - unit // units) * units
    target, least = NONE, _FAR
    for enemy in range(enemies, enemies + units):
        kind, spot = _read(view, enemy, TYPE), _place(view, enemy)
        if kind != NONE and (attacking or _square_gap(home, spot) < _GUARD_RADIUS**2):
            # Marines shoot back, so those nearby come first.
            cost = _square_gap(here, spot) + (0 if kind == MARINE else 80**2)
            if cost < least:
                target, least = enemy, cost
    if target != NONE:
        order[0], order[1], order[5] = unit, ATTACK, target
    elif not attacking:
        _go(order, unit, home)
    elif memory[_ENEMY_BASE]:
        _go(order, unit, _recall(memory, _ENEMY_BASE))
    else:
        _go(order, unit, _unvisited(memory, _place(view, leader)))


@kernel
def _unvisited(memory: Array, here: Point) -> Point:
    """The nearest square that is still to be seen. After the last, the search begins again."""
    best, least = here, _FAR
    for square in range(_GRID**2):
        if not memory[_VISITED + square] and _square_gap(here, _middle(square)) < least:
            best, least = _middle(square), _square_gap(here, _middle(square))
    if least == _FAR:
        for square in range(_GRID**2):
            memory[_VISITED + square] = 0
    return best


@kernel(inline=True)
def _go(order: Array, unit: int, goal: Point) -> None:
    order[0], order[1], order[2], order[3], order[4] = unit, MOVE, goal[0], goal[1], MAP_SIZE


@kernel(inline=True)
def _middle(square: int) -> Point:
    side = MAP_SIZE // _GRID
    return square % _GRID * side + side // 2, square // _GRID * side + side // 2


@kernel(inline=True)
def _read(view: Array, unit: int, entry: int) -> int:
    return view[1 + unit * SHOWN + entry] + 0  # type: ignore[no-any-return]


@kernel(inline=True)
def _place(view: Array, unit: int) -> Point:
    return _read(view, unit, X), _read(view, unit, Y)


@kernel(inline=True)
def _recall(memory: Array, entry: int) -> Point:
    return memory[entry] - 1, memory[entry + 1] - 1


@kernel(inline=True)
def _store(memory: Array, entry: int, spot: Point) -> None:
    memory[entry], memory[entry + 1] = spot[0] + 1, spot[1] + 1


@kernel(inline=True)
def _square_gap(one: Point, other: Point) -> int:
    return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2
