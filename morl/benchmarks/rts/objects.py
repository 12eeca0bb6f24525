"""The objects in a state, and what each player sees of them."""

from morl.benchmarks.rts.layout import (
    ARMOUR,
    BASE,
    HIT_POINTS,
    ID,
    MARINE,
    MINERALS,
    MOVING,
    NONE,
    OWNER,
    PATCH,
    PATCH_RADIUS,
    RADIUS,
    SHOWN,
    SIGHT,
    SPEED,
    TYPE,
    WORKER,
    X,
    Y,
)
from morl.core.arrays import Array, Ints
from morl.core.compile.kernel import kernel

CLOCK, STOCK, DESTROYED, LOST_BASE, OBJECTS = 0, 1, 3, 5, 7
"""The state begins with the clock and three counts for each player; then come the objects."""

TASK, TIMER, TARGET, FROM_X, FROM_Y, TO_X, TO_Y, PACE, MINED, DAMAGE, OBJECT_SIZE = range(SHOWN, 23)
"""An object's entries after those that it shows. TASK is the verb that it is carrying out."""

HIDDEN_BUILDER = -2
"""The TYPE of a worker that is off the map while it builds. A free id has the TYPE NONE."""


@kernel(inline=True)
def at(number: int) -> int:
    """Where an object begins in the state."""
    return OBJECTS + number * OBJECT_SIZE


@kernel(inline=True)
def square_gap(state: Array, one: int, other: int) -> int:
    """Between the objects that begin at these entries."""
    dx, dy = state[one + X] - state[other + X], state[one + Y] - state[other + Y]
    return dx * dx + dy * dy  # type: ignore[no-any-return]


@kernel
def remove(state: Array, number: int) -> None:
    for entry in range(OBJECT_SIZE):
        state[at(number) + entry] = NONE if entry <= TASK else 0


@kernel
def create(values: Ints, state: Array, number: int, kind: int, owner: int, x: int, y: int) -> None:
    remove(state, number)
    new = at(number)
    state[new + TYPE], state[new + ID], state[new + OWNER] = kind, number, owner
    state[new + X], state[new + Y], state[new + RADIUS] = x, y, PATCH_RADIUS
    if kind != PATCH:
        for column, entry in enumerate((RADIUS, SIGHT, HIT_POINTS, ARMOUR, SPEED)):
            state[new + entry] = values[kind, column]
    if kind == BASE:
        state[new + SPEED] = NONE
    if kind in (WORKER, MARINE):
        state[new + MOVING] = 0
    if kind == WORKER:
        state[new + MINERALS] = 0


@kernel
def sees(state: Array, units: int, player: int, number: int) -> bool:
    thing = at(number)
    if state[thing + TYPE] < 0 or state[thing + OWNER] == player:
        return bool(state[thing + TYPE] >= 0)
    for unit in range(player * units, (player + 1) * units):
        if state[at(unit) + TYPE] >= 0:
            reach = state[at(unit) + SIGHT] + state[thing + RADIUS]
            if square_gap(state, at(unit), thing) <= reach * reach:
                return True
    return False


@kernel
def write_view(state: Array, units: int, player: int, view: Array) -> None:
    count = (len(view) - 1) // (SHOWN + 1)
    for entry in range(len(view)):
        view[entry] = NONE
    view[0] = state[STOCK + player]
    for number in range(count):
        shown = sees(state, units, player, number)
        view[1 + count * SHOWN + number] = shown
        if shown:
            for entry in range(SHOWN):
                view[1 + number * SHOWN + entry] = state[at(number) + entry]
