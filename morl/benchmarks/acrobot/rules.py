"""The two links. The state is both angles, then both rates; all zero hangs at rest."""

import math
from typing import NamedTuple

from morl.benchmarks.acrobot.instance import TOP_RATES
from morl.benchmarks.common.kernels import clip, wrapped
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import between

TIME, EFFORT = range(2)
SCALE, OFFSET = range(2)


@rules_parameters
class Params(NamedTuple):
    textbook: bool
    goal_height: float
    dt: float
    eight_actions: bool
    random_starts: bool
    sensors: Floats  # rows SCALE and OFFSET; a column for each entry of the state


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    for entry in range(4):
        reach = math.pi / 4 if entry < 2 else TOP_RATES[entry - 2] / 10
        state[entry] = between(rng, -reach, reach) if params.random_starts else 0.0


@kernel(inline=True)
def _torque(params: Params, state: Floats, action: int) -> float:
    if not params.eight_actions:
        return action - 1.0
    sector = int(abs(math.pi * state[1])) % 4
    if sector and state[1] < 0.0:
        return 1.0 * (action == sector) - (action == 7 - sector)
    return 1.0 * (action == 7 - sector) - (action == sector)


@kernel(inline=True)
def _sines(θ1: float, θ2: float) -> tuple[float, float, float, float]:
    return math.sin(θ1), math.cos(θ1), math.sin(θ2), math.cos(θ2)


@kernel(inline=True)
def _accelerations(
    sines: tuple[float, float, float, float], ω1: float, ω2: float, torque: float, coriolis: float
) -> tuple[float, float]:
    """`coriolis` is the sign of the ω1 ω2 term: -1 in the textbook, +1 in the competition."""
    sin1, cos1, sin2, cos2 = sines
    d1, d2 = 3.5 + cos2, 1.25 + 0.5 * cos2
    φ2 = 4.9 * (sin1 * cos2 + cos1 * sin2)
    φ1 = (coriolis * ω1 - 0.5 * ω2) * ω2 * sin2 + 14.7 * sin1 + φ2
    elbow, scale = torque - 0.5 * ω1 * ω1 * sin2 - φ2, 1.0 / (1.25 * d1 - d2 * d2)
    return -(d2 * elbow + 1.25 * φ1) * scale, (d1 * elbow + d2 * φ1) * scale


@kernel(inline=True)
def _competition_step(params: Params, state: Floats, torque: float) -> bool:
    θ1, θ2, ω1, ω2, dt = state[0], state[1], state[2], state[3], params.dt
    sines = _sines(θ1, θ2)
    for _ in range(4):
        α1, α2 = _accelerations(sines, ω1, ω2, torque, 1.0)
        ω1, ω2 = ω1 + dt * α1, ω2 + dt * α2
        θ1, θ2 = θ1 + dt * ω1, θ2 + dt * ω2
        sines = _sines(θ1, θ2)
        if -sines[1] - sines[3] >= params.goal_height:
            break
    state[0], state[1], state[2], state[3] = θ1, θ2, ω1, ω2
    for link in range(2):
        if abs(state[link]) > math.pi:
            state[link], state[2 + link] = math.copysign(math.pi, state[link]), 0.0
    cos1 = sines[1] if state[0] == θ1 else -1.0
    cos2 = sines[3] if state[1] == θ2 else -1.0
    return -cos1 - cos2 >= params.goal_height


@kernel
def _textbook_step(params: Params, state: Floats, torque: float) -> bool:
    """One classical Runge-Kutta step, as long as the competition's four sub-steps."""
    θ1, θ2, ω1, ω2, span = state[0], state[1], state[2], state[3], 4 * params.dt
    rate1 = rate2 = α1 = α2 = 0.0
    for stage in range(4):
        ahead = span * (0.0, 0.5, 0.5, 1.0)[stage]
        sines = _sines(θ1 + ahead * rate1, θ2 + ahead * rate2)
        rate1, rate2 = ω1 + ahead * α1, ω2 + ahead * α2
        α1, α2 = _accelerations(sines, rate1, rate2, torque, -1.0)
        weight = span * (1.0, 2.0, 2.0, 1.0)[stage] / 6.0
        state[0] += weight * rate1
        state[1] += weight * rate2
        state[2] += weight * α1
        state[3] += weight * α2
    state[0], state[1] = wrapped(state[0]), wrapped(state[1])
    return -math.cos(state[0]) - math.cos(state[0] + state[1]) > params.goal_height


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    torque = _torque(params, state, action)
    if params.textbook:
        reached = _textbook_step(params, state, torque)
    else:
        reached = _competition_step(params, state, torque)
    for link in range(2):
        state[2 + link] = clip(state[2 + link], -TOP_RATES[link], TOP_RATES[link])
    reward[TIME] = 0.0 if reached else -1.0
    reward[EFFORT] -= abs(torque)
    return reached


@kernel(inline=True)
def observe(params: Params, state: Floats, rng: Stream, observation: Floats) -> None:
    for entry in range(4):
        seen = params.sensors[SCALE, entry] * state[entry] + params.sensors[OFFSET, entry]
        observation[entry] = wrapped(seen) if entry < 2 else seen
