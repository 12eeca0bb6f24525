"""How orders change what units are doing. An order that cannot be carried out is ignored."""

from morl.benchmarks.rts.layout import (
    ATTACK,
    BASE,
    BUILD,
    COST,
    MAP_SIZE,
    MARINE,
    MOVE,
    MOVING,
    NONE,
    ORDER_SIZE,
    SPEED,
    STEPS,
    STOP,
    TRAIN_MARINE,
    TRAIN_WORKER,
    TYPE,
    WORKER,
    X,
    Y,
)
from morl.benchmarks.rts.objects import (
    FROM_X,
    FROM_Y,
    HIDDEN_BUILDER,
    PACE,
    STOCK,
    TARGET,
    TASK,
    TIMER,
    TO_X,
    TO_Y,
    at,
    sees,
)
from morl.core.arrays import Array, Ints
from morl.core.compile.kernel import kernel


@kernel
def obey(values: Ints, state: Array, player: int, orders: Array) -> None:
    units = len(orders) // ORDER_SIZE
    for first in range(0, len(orders), ORDER_SIZE):
        number, verb = _whole(orders[first]), _whole(orders[first + 1])
        if number < 0 or number // units != player or state[at(number) + TYPE] == NONE:
            continue
        unit, kind = at(number), state[at(number) + TYPE]
        mobile = kind in (WORKER, MARINE)
        if verb == STOP:
            _stop(values, state, player, unit)
        elif verb == MOVE and mobile:
            x, y = _on_map(orders[first + 2]), _on_map(orders[first + 3])
            head_for(state, unit, x, y, min(_whole(orders[first + 4]), state[unit + SPEED]))
            state[unit + TASK] = MOVE if state[unit + MOVING] else NONE
        elif verb == ATTACK and mobile:
            target = _whole(orders[first + 5])
            if target >= 0 and target // units == 1 - player and sees(state, units, player, target):
                state[unit + TASK], state[unit + TARGET] = ATTACK, target
        elif (verb == BUILD and kind == WORKER and not _has_base(state, player, units)) or (
            verb in (TRAIN_WORKER, TRAIN_MARINE) and kind == BASE and state[unit + TASK] == NONE
        ):
            _produce(values, state, player, units, unit, verb)


@kernel
def head_for(state: Array, unit: int, x: int, y: int, pace: int) -> None:
    """The same goal again keeps the line, so that rounding does not bend it."""
    same = state[unit + TO_X] == x and state[unit + TO_Y] == y and state[unit + PACE] == pace
    if not (same and state[unit + MOVING]):
        state[unit + FROM_X], state[unit + FROM_Y] = state[unit + X], state[unit + Y]
        state[unit + TO_X], state[unit + TO_Y], state[unit + PACE] = x, y, pace
        state[unit + TIMER] = 0
    state[unit + MOVING] = pace > 0 and (state[unit + X] != x or state[unit + Y] != y)


@kernel(inline=True)
def product(task: int) -> int:
    """The type that a task makes."""
    if task == BUILD:
        return BASE
    return WORKER if task == TRAIN_WORKER else MARINE if task == TRAIN_MARINE else NONE


@kernel
def free_id(state: Array, player: int, units: int) -> int:
    for number in range(player * units, (player + 1) * units):
        if state[at(number) + TYPE] == NONE:
            return number
    return NONE


@kernel
def _produce(values: Ints, state: Array, player: int, units: int, unit: int, verb: int) -> None:
    made = product(verb)
    if state[STOCK + player] >= values[made, COST] and free_id(state, player, units) != NONE:
        state[STOCK + player] -= values[made, COST]
        state[unit + TASK], state[unit + TIMER] = verb, values[made, STEPS]
        if verb == BUILD:
            state[unit + TYPE], state[unit + MOVING] = HIDDEN_BUILDER, 0


@kernel
def _stop(values: Ints, state: Array, player: int, unit: int) -> None:
    made = product(state[unit + TASK])
    if made != NONE:
        state[STOCK + player] += values[made, COST]
    if made == BASE:
        state[unit + TYPE] = WORKER
    state[unit + TASK], state[unit + MOVING] = NONE, min(state[unit + MOVING], 0)


@kernel
def _has_base(state: Array, player: int, units: int) -> bool:
    for number in range(player * units, (player + 1) * units):
        if state[at(number) + TYPE] == BASE or state[at(number) + TYPE] == HIDDEN_BUILDER:
            return True
    return False


@kernel(inline=True)
def _whole(value: float) -> int:
    return round(min(max(value * 1.0, -1.0), 1e6))


@kernel(inline=True)
def _on_map(value: float) -> int:
    return min(max(_whole(value), 0), MAP_SIZE - 1)
