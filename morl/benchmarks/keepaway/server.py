"""The soccer server's model of dashing, turning, kicking and moving, with version 11's constants.

Each body has `BODY_SIZE` entries of the state: position, velocity, heading, and the acceleration
that this cycle's commands have given it. The keepers come first, then the takers, then the ball.
"""

import math

from morl.benchmarks.common.plane import capped, direction, dot, norm, resized, turn_between
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel
from morl.core.random import between

KEEPERS, PLAYERS, BALL = 3, 5, 5
POSITION, VELOCITY, HEADING, PUSH, BODY_SIZE = 0, 2, 4, 6, 8

PLAYER_RADIUS, BALL_RADIUS, KICKABLE_MARGIN = 0.3, 0.085, 0.7
KICKABLE = PLAYER_RADIUS + BALL_RADIUS + KICKABLE_MARGIN
PLAYER_DECAY, BALL_DECAY = 0.4, 0.94
PLAYER_NOISE, BALL_NOISE = 0.1, 0.05
PLAYER_TOP_SPEED, BALL_TOP_SPEED = 1.2, 2.7
FULL_DASH, FULL_KICK = 100 * 0.006, 100 * 0.027
INERTIA = 5.0


@kernel(inline=True)
def get(state: Floats, body: int, part: int) -> complex:
    return complex(state[body * BODY_SIZE + part], state[body * BODY_SIZE + part + 1])


@kernel(inline=True)
def put(state: Floats, body: int, part: int, value: complex) -> None:
    state[body * BODY_SIZE + part], state[body * BODY_SIZE + part + 1] = value.real, value.imag


@kernel(inline=True)
def place(state: Floats, body: int) -> complex:
    return get(state, body, POSITION)


@kernel(inline=True)
def can_kick(state: Floats, player: int) -> bool:
    gap = place(state, BALL) - place(state, player)
    return dot(gap, gap) <= KICKABLE**2


@kernel
def dash(state: Floats, player: int, wanted: float, speed: float) -> None:
    """Accelerate along the heading, as far as full power allows."""
    push = min(max(wanted, -FULL_DASH * speed), FULL_DASH * speed)
    put(state, player, PUSH, get(state, player, HEADING) * push)


@kernel
def turn(state: Floats, player: int, angle: float, noise: float, rng: Stream) -> None:
    """Turn by an angle, as far as the largest moment allows at the player's speed."""
    most = math.pi / (1 + INERTIA * norm(get(state, player, VELOCITY)))
    error = 1 + noise * between(rng, -PLAYER_NOISE, PLAYER_NOISE)
    turned = get(state, player, HEADING) * direction(error * min(max(angle, -most), most))
    put(state, player, HEADING, turned)


@kernel
def kick_strength(state: Floats, player: int) -> float:
    """The acceleration of a full kick: less for a ball that lies far off, aside or behind."""
    offset = place(state, BALL) - place(state, player)
    aside = abs(turn_between(get(state, player, HEADING), offset)) / math.pi
    away = max(norm(offset) - PLAYER_RADIUS - BALL_RADIUS, 0.0) / KICKABLE_MARGIN
    return FULL_KICK * (1 - 0.25 * aside - 0.25 * away)


@kernel
def kick(state: Floats, player: int, wanted: complex) -> None:
    """Kicks of one cycle add up."""
    put(state, BALL, PUSH, get(state, BALL, PUSH) + capped(wanted, kick_strength(state, player)))


@kernel
def run_cycle(state: Floats, speed: float, noise: float, rng: Stream) -> None:
    for player in range(PLAYERS):
        _move(state, player, PLAYER_TOP_SPEED * speed, PLAYER_NOISE * noise, PLAYER_DECAY, rng)
    put(state, BALL, PUSH, capped(get(state, BALL, PUSH), FULL_KICK))
    _move(state, BALL, BALL_TOP_SPEED, BALL_NOISE * noise, BALL_DECAY, rng)
    for player in range(PLAYERS):
        for other in range(player + 1, BALL + 1):
            _collide(state, player, other)


@kernel(inline=True)
def _move(state: Floats, body: int, top: float, noise: float, decay: float, rng: Stream) -> None:
    velocity = capped(get(state, body, VELOCITY) + get(state, body, PUSH), top)
    most = noise * norm(velocity)
    velocity += complex(between(rng, -most, most), between(rng, -most, most))
    put(state, body, POSITION, place(state, body) + velocity)
    put(state, body, VELOCITY, velocity * decay)
    put(state, body, PUSH, 0j)


@kernel(inline=True)
def _collide(state: Floats, player: int, other: int) -> None:
    """Bodies that overlap are parted, and bounce back at a tenth of their speed."""
    gap = place(state, other) - place(state, player)
    least = PLAYER_RADIUS + (BALL_RADIUS if other == BALL else PLAYER_RADIUS)
    if dot(gap, gap) < least * least:
        overlap, share = resized(gap, least) - gap, 0.0 if other == BALL else 0.5
        put(state, player, POSITION, place(state, player) - overlap * share)
        put(state, other, POSITION, place(state, other) + overlap * (1 - share))
        for body in (player, other):
            put(state, body, VELOCITY, get(state, body, VELOCITY) * -0.1)
