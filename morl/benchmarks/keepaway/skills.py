"""What players do between decisions, after Stone, Sutton and Kuhlmann (2005).

Each skill gives the server one command.
"""

import math

from morl.benchmarks.common.plane import capped, cross, dot, norm, resized, turn_between
from morl.benchmarks.keepaway import server
from morl.benchmarks.keepaway.server import (
    BALL,
    HEADING,
    KEEPERS,
    PLAYERS,
    VELOCITY,
    get,
    place,
)
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel

SAFE_DISTANCE = 5.0

_LOOK_AHEAD = 40  # cycles
_HOLD_DISTANCE, _ARRIVAL_SPEED = 0.7, 1.0
_OPEN_LANE = math.tan(math.radians(18))


@kernel
def meeting(state: Floats, player: int, speed: float) -> tuple[int, complex]:
    """The first cycle in which a player could reach the rolling ball, and where."""
    ball, roll = place(state, BALL), get(state, BALL, VELOCITY)
    here = place(state, player) + get(state, player, VELOCITY)
    pace = speed * server.FULL_DASH / (1 - server.PLAYER_DECAY)
    for cycle in range(1, _LOOK_AHEAD):
        ball, roll = ball + roll, roll * server.BALL_DECAY
        # Turning and gathering speed cost about a cycle and a half.
        reach = 0.8 * server.KICKABLE + pace * max(cycle - 1.5, 0.0)
        if dot(ball - here, ball - here) <= reach * reach:
            return cycle, ball
    return _LOOK_AHEAD, ball


@kernel
def go_to(
    state: Floats, player: int, goal: complex, speed: float, noise: float, rng: Stream
) -> None:
    """Dash if the heading passes close by the goal, and else turn to it."""
    way = goal - place(state, player) - get(state, player, VELOCITY)
    heading = get(state, player, HEADING)
    ahead = dot(heading, way)
    if ahead > 0.0 and abs(cross(heading, way)) < max(0.4, 0.25 * ahead):
        server.dash(state, player, ahead, speed)
    else:
        server.turn(state, player, turn_between(heading, way), noise, rng)


@kernel
def nearest_opponent(state: Floats, player: int) -> complex:
    here = place(state, player)
    first, end = (KEEPERS, PLAYERS) if player < KEEPERS else (0, KEEPERS)
    nearest = place(state, first)
    for other in range(first + 1, end):
        if norm(place(state, other) - here) < norm(nearest - here):
            nearest = place(state, other)
    return nearest


@kernel
def hold(state: Floats, player: int) -> None:
    """Keep the ball close: on the side away from the nearest opponent, or in front if none is."""
    next_place = place(state, player) + get(state, player, VELOCITY)
    side = next_place - nearest_opponent(state, player)
    if norm(side) > SAFE_DISTANCE:
        side = get(state, player, HEADING)
    wanted = next_place + resized(side, _HOLD_DISTANCE) - place(state, BALL)
    server.kick(state, player, wanted - get(state, BALL, VELOCITY))


@kernel
def pass_to(state: Floats, player: int, receiver: int) -> None:
    """Kick straight at a team-mate, as near to a speed that it can stop as one kick allows."""
    way = place(state, receiver) - place(state, BALL)
    aim, roll = resized(way, 1.0), get(state, BALL, VELOCITY)
    strength = server.kick_strength(state, player)
    fastest = dot(aim, roll) + math.sqrt(max(strength**2 - cross(aim, roll) ** 2, 0.0))
    wanted = aim * min(_ARRIVAL_SPEED + norm(way) * (1 - server.BALL_DECAY), fastest)
    server.kick(state, player, capped(wanted, server.BALL_TOP_SPEED) - roll)


@kernel
def open_place(state: Floats, player: int, source: complex, field_size: float) -> complex:
    """The least crowded of 25 places to which a pass from `source` has a free lane."""
    best, least = place(state, player), math.inf
    for number in range(25):
        spot = complex(number % 5 - 2, number // 5 - 2) * (0.175 * field_size)
        lane = spot - source
        crowd = 1 / (norm(lane) + 1e-9)
        for other in range(PLAYERS):
            if other != player:
                crowd += 1 / (norm(place(state, other) - spot) + 1e-9)
        for taker in range(KEEPERS, PLAYERS):
            offset = place(state, taker) - source
            along = dot(lane, offset)
            if 0.0 < along < dot(lane, lane) and abs(cross(lane, offset)) < _OPEN_LANE * along:
                crowd += 1e3
        if crowd < least:
            best, least = spot, crowd
    return best
