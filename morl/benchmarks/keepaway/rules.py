"""Three keepers against two takers. A step lasts from one decision of a learner to the next."""

from typing import NamedTuple

from morl.benchmarks.common.plane import norm, resized
from morl.benchmarks.keepaway import server, skills
from morl.benchmarks.keepaway.features import HOLD, PASS_NEAR, hand_coded, write_features
from morl.benchmarks.keepaway.server import BALL, KEEPERS, PLAYERS, can_kick, place, put
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import below, between

HOLDER = (BALL + 1) * server.BODY_SIZE
TAKEN, CYCLES, FEATURES, STATE_SIZE = HOLDER + 1, HOLDER + 2, HOLDER + 3, HOLDER + 16
"""After the bodies: the keeper to decide, the takers' cycles at the ball, the clock, work space."""

LONGEST_STEP = 10_000
_CYCLES_TO_TAKE, _NOBODY = 4, -1
_CORNERS = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)


@rules_parameters
class Params(NamedTuple):
    field_size: float
    speed: float
    noise: float
    vision_step: float
    learners: int
    bounds: Floats


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    # Kick-offs that are lost before a learner gets the ball are not its episodes.
    for _ in range(1000):
        _kick_off(params, state, rng)
        if not _play_on(params, state, rng)[0]:
            return


@kernel
def observe(params: Params, state: Floats, rng: Stream, observation: Floats) -> None:
    write_features(state, int(state[HOLDER]), params.vision_step, observation)
    for entry in range(len(observation)):
        observation[entry] = min(observation[entry], params.bounds[entry])


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    reward[0] = 1.0
    if _cycle(params, state, int(state[HOLDER]), action, rng):
        return True
    over, held, loose = _play_on(params, state, rng)
    reward[0], reward[1] = 1.0 + held, loose
    return over


@kernel
def _kick_off(params: Params, state: Floats, rng: Stream) -> None:
    for entry in range(len(state)):
        state[entry] = 0.0
    half, rotation = params.field_size / 2, below(rng, KEEPERS)
    put(state, BALL, server.POSITION, _CORNERS[0] * (half - 4))
    for player in range(PLAYERS):
        corner = _CORNERS[(player + rotation) % KEEPERS if player < KEEPERS else KEEPERS]
        x, y = half - between(rng, 0.0, 3.0), half - between(rng, 0.0, 3.0)
        put(state, player, server.POSITION, complex(corner.real * x, corner.imag * y))
        put(state, player, server.HEADING, resized(place(state, BALL) - place(state, player), 1.0))


@kernel
def _play_on(params: Params, state: Floats, rng: Stream) -> tuple[bool, int, int]:
    """Run until a learner has the ball. Gives whether play ended first, and the cycles in which a
    keeper had the ball and in which none did.
    """
    held = 0
    for cycle in range(LONGEST_STEP):
        holder, action = _holder(state), HOLD
        if 0 <= holder < params.learners:
            state[HOLDER] = holder
            return False, held, cycle - held
        if holder != _NOBODY:
            write_features(state, holder, params.vision_step, state[FEATURES:])
            action, held = hand_coded(state[FEATURES:]), held + 1
        if _cycle(params, state, holder, action, rng):
            return True, held, cycle + 1 - held
    return True, held, LONGEST_STEP - held


@kernel
def _holder(state: Floats) -> int:
    holder, least = _NOBODY, server.KICKABLE
    for keeper in range(KEEPERS):
        distance = norm(place(state, BALL) - place(state, keeper))
        if distance <= least:
            holder, least = keeper, distance
    return holder


@kernel
def _cycle(params: Params, state: Floats, holder: int, action: int, rng: Stream) -> bool:
    """100 ms of play; true if the keepers have lost the ball."""
    _command_keepers(params, state, holder, action, rng)
    for taker in range(KEEPERS, PLAYERS):
        if can_kick(state, taker):
            skills.hold(state, taker)
        else:
            goal = skills.meeting(state, taker, params.speed)[1]
            skills.go_to(state, taker, goal, params.speed, params.noise, rng)
    server.run_cycle(state, params.speed, params.noise, rng)
    state[CYCLES] += 1
    if can_kick(state, KEEPERS) or can_kick(state, KEEPERS + 1):
        state[TAKEN] += 1
    elif _holder(state) != _NOBODY:
        state[TAKEN] = 0
    ball = place(state, BALL)
    out = max(abs(ball.real), abs(ball.imag)) > params.field_size / 2
    return bool(out or state[TAKEN] >= _CYCLES_TO_TAKE)


@kernel
def _command_keepers(params: Params, state: Floats, holder: int, action: int, rng: Stream) -> None:
    """The holder acts, or else the fastest keeper fetches the ball. The others get open."""
    busy, source = holder, place(state, BALL)
    if holder == _NOBODY:
        soonest = 10**9
        for keeper in range(KEEPERS):
            cycles, point = skills.meeting(state, keeper, params.speed)
            if cycles < soonest:
                busy, soonest, source = keeper, cycles, point
        skills.go_to(state, busy, source, params.speed, params.noise, rng)
    elif action == HOLD:
        skills.hold(state, holder)
    else:
        near, far = write_features(state, holder, params.vision_step, state[FEATURES:])
        skills.pass_to(state, holder, near if action == PASS_NEAR else far)
    for keeper in range(KEEPERS):
        if keeper != busy:
            spot = skills.open_place(state, keeper, source, params.field_size)
            # A keeper that is nearly there stands still, and is ready for a pass.
            if norm(spot - place(state, keeper)) > 1.5:
                skills.go_to(state, keeper, spot, params.speed, params.noise, rng)
