"""The flight of an XCell Tempest near hover. The world's axes are north, east and down."""

import math
from typing import NamedTuple, TypeAlias

from morl.benchmarks.helicopter import limits
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import normal

Vector: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]  # x, y, z, w
Wind: TypeAlias = tuple[float, float, float, float]  # mean, amplitude, angular frequency, phase

VELOCITY, POSITION, RATES, ATTITUDE, DISTURBANCE, CLOCK, STATE_SIZE = 0, 3, 6, 9, 13, 19, 20
"""Where each part of the state begins."""

_DT = 0.01
_DEVIATIONS = (0.1941, 0.2975, 0.6058, 0.1508, 0.2492, 0.0734)
_LEAST_W = math.cos(limits.HALF_TURN)


@rules_parameters
class Params(NamedTuple):
    north: Wind
    east: Wind
    noise: float


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    # As in the original, the disturbance carries over from the last episode.
    for entry in range(DISTURBANCE):
        state[entry] = 0.0
    state[ATTITUDE + 3], state[CLOCK] = 1.0, 0.0


@kernel
def observe(params: Params, state: Floats, rng: Stream, observation: Floats) -> None:
    forward, right, down = body_axes(_attitude(state))
    for start in (VELOCITY, POSITION):
        vector = _load(state, start)
        _store(observation, start, (_dot(forward, vector), _dot(right, vector), _dot(down, vector)))
    for entry in range(RATES, len(observation)):
        observation[entry] = state[entry]
    for entry in range(len(observation)):
        observation[entry] = _clip(observation[entry], limits.OBSERVED[entry])


@kernel
def step(params: Params, state: Floats, action: Floats, rng: Stream, reward: Floats) -> bool:
    if params.noise > 0.0:
        for axis in range(6):
            disturb(state, axis, params.noise * normal(rng))
    crashed = _fly(params, state, action)
    state[CLOCK] += 1.0
    if crashed or state[CLOCK] >= limits.STEPS:
        for part in range(3):
            reward[part] -= limits.CRASH_COSTS[part] * (limits.STEPS - state[CLOCK])
        return True
    reward[0] -= _square(_load(state, POSITION))
    reward[1] -= _square(_load(state, VELOCITY))
    reward[2] -= _square(_load(state, RATES)) + _square(_load(state, ATTITUDE))
    return False


@kernel(inline=True)
def disturb(state: Floats, axis: int, shock: float) -> None:
    state[DISTURBANCE + axis] = 0.8 * state[DISTURBANCE + axis] + 0.4 * _DEVIATIONS[axis] * shock


@kernel(inline=True)
def wind_speed(wind: Wind, clock: float, tick: int) -> float:
    mean, amplitude, frequency, phase = wind
    if amplitude == 0.0:
        return mean
    # The original's expression: rounding makes it a tick slow now and then.
    time = int((clock * 0.1 + tick * _DT) * 100) / 100
    return mean + amplitude * math.sin(frequency * time + phase)


@kernel
def _fly(params: Params, state: Floats, action: Floats) -> bool:
    """Ten Euler steps; true if any of them leaves the hovering regime."""
    velocity, position = _load(state, VELOCITY), _load(state, POSITION)
    rates, attitude = _load(state, RATES), _attitude(state)
    push, twist = _load(state, DISTURBANCE), _load(state, DISTURBANCE + 3)
    thrust = push[0], push[1] - 0.54, push[2] - 42.15 * _clip(action[3], 1.0)
    torque = (
        twist[0] + 33.04 * _clip(action[0], 1.0),
        twist[1] - 33.32 * _clip(action[1], 1.0),
        twist[2] + 70.54 * _clip(action[2], 1.0),
    )
    crashed = False
    for tick in range(10):
        position = _advanced(position, velocity)
        north = wind_speed(params.north, state[CLOCK], tick)
        east = wind_speed(params.east, state[CLOCK], tick)
        velocity = _advanced(velocity, _acceleration(attitude, velocity, north, east, thrust))
        attitude = _turned(attitude, rates)
        damping = -12.78 * rates[0], -10.12 * rates[1], -8.16 * rates[2]
        rates = _advanced(_advanced(rates, damping), torque)
        # The original never tests the altitude.
        crashed |= (
            max(abs(position[0]), abs(position[1])) > limits.DISTANCE
            or _largest(velocity) > limits.SPEED
            or _largest(rates) > limits.RATE
            or abs(attitude[3]) < _LEAST_W
        )
    _store(state, VELOCITY, velocity)
    _store(state, POSITION, position)
    _store(state, RATES, rates)
    state[ATTITUDE], state[ATTITUDE + 1], state[ATTITUDE + 2], state[ATTITUDE + 3] = attitude
    return crashed


@kernel(inline=True)
def _acceleration(
    attitude: Quaternion, velocity: Vector, north: float, east: float, thrust: Vector
) -> Vector:
    forward, right, down = body_axes(attitude)
    air = velocity[0] + north, velocity[1] + east, velocity[2]
    x = thrust[0] - 0.18 * _dot(forward, air)
    y = thrust[1] - 0.43 * _dot(right, air)
    z = thrust[2] - 0.49 * _dot(down, velocity)
    return (
        x * forward[0] + y * right[0] + z * down[0],
        x * forward[1] + y * right[1] + z * down[1],
        x * forward[2] + y * right[2] + z * down[2] + 9.81,
    )


@kernel(inline=True)
def _turned(attitude: Quaternion, rates: Vector) -> Quaternion:
    square = _square(rates) * (_DT / 2) ** 2
    if square < 0.004:
        # Within the regime these series give sin(h) / h and cos(h) to the last digit, and faster.
        sinc = 1 + square * (-1 / 6 + square * (1 / 120 + square * (square / 362880 - 1 / 5040)))
        d = 1 + square * (-1 / 2 + square * (1 / 24 + square * (square / 40320 - 1 / 720)))
    else:
        half = math.sqrt(square)
        sinc, d = math.sin(half) / half, math.cos(half)
    factor = sinc * (_DT / 2)
    a, b, c = factor * rates[0], factor * rates[1], factor * rates[2]
    x, y, z, w = attitude
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


@kernel(inline=True)
def body_axes(attitude: Quaternion) -> tuple[Vector, Vector, Vector]:
    """Forward, right and down, in the world's axes. Like the original, it does not normalise."""
    x, y, z, w = attitude
    return (
        (w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)),
        (2 * (x * y - w * z), w * w - x * x + y * y - z * z, 2 * (y * z + w * x)),
        (2 * (x * z + w * y), 2 * (y * z - w * x), w * w - x * x - y * y + z * z),
    )


@kernel(inline=True)
def _advanced(vector: Vector, rate: Vector) -> Vector:
    return vector[0] + _DT * rate[0], vector[1] + _DT * rate[1], vector[2] + _DT * rate[2]


@kernel(inline=True)
def _dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@kernel(inline=True)
def _square(vector: Vector) -> float:
    return _dot(vector, vector)


@kernel(inline=True)
def _largest(vector: Vector) -> float:
    return max(abs(vector[0]), abs(vector[1]), abs(vector[2]))


@kernel(inline=True)
def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@kernel(inline=True)
def _attitude(state: Floats) -> Quaternion:
    return state[ATTITUDE], state[ATTITUDE + 1], state[ATTITUDE + 2], state[ATTITUDE + 3]


@kernel(inline=True)
def _load(array: Floats, start: int) -> Vector:
    return array[start], array[start + 1], array[start + 2]


@kernel(inline=True)
def _store(array: Floats, start: int, vector: Vector) -> None:
    array[start], array[start + 1], array[start + 2] = vector
