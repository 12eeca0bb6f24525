"""A planar arm of point masses, muscles and water-filled compartments (Yekutieli et al., 2005).

The state is the observation: the base's angle and its rate, then x, y, vx and vy of each free
node of the upper side, then of the lower. Three more vectors of that length are the integrator's.
Points, velocities and forces in the plane are complex numbers.
"""

import math
from typing import NamedTuple, TypeAlias

from morl.benchmarks.common.plane import cross, dot, norm, scaled
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters

Node: TypeAlias = tuple[complex, complex]  # position and velocity

UPPER, TRANSVERSE, LOWER = range(3)
"""A compartment's muscles, in the order of the actions."""

_SUBSTEPS, _DT = 25, 0.2
_GRAVITY, _TORQUE, _PRESSURE = 0.01, 0.025, 10.0
_PASSIVE, _SLACK = 0.04, 0.1
_DRAG_ALONG, _DRAG_ACROSS = 0.4, 1.0


@rules_parameters
class Params(NamedTuple):
    start: Floats
    pivot: complex
    radius: float
    masses: Floats  # by pair of nodes, then upper and lower
    lengths: Floats  # at the start, by compartment and muscle
    stiffness: Floats  # likewise
    areas: Floats
    muscle_active: float
    surface_level: float
    target: complex
    clip_actions: bool


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    for entry in range(len(state)):
        state[entry] = params.start[entry] if entry < len(params.start) else 0.0


@kernel
def observe(params: Params, state: Floats, rng: Stream, observation: Floats) -> None:
    for entry in range(len(observation)):
        observation[entry] = state[entry]


@kernel
def step(params: Params, state: Floats, action: Floats, rng: Stream, reward: Floats) -> bool:
    if abs(state[0]) > math.pi:
        state[0] = (state[0] + math.pi) % math.tau - math.pi
    for _ in range(_SUBSTEPS):
        _runge_kutta(params, state, action)
    for entry in range(len(action)):
        reward[2] -= _given(params, action[entry])
    reward[2] /= len(action)
    hit = holds(params, state, params.target)
    reward[0], reward[1] = (0.0, 1.0) if hit else (-1.0, 0.0)
    return hit


@kernel
def holds(params: Params, state: Floats, point: complex) -> bool:
    """Whether a point lies inside any compartment."""
    c1, c4 = _base(params, state)[0][0], _base(params, state)[1][0]
    for compartment in range(len(params.areas)):
        upper, lower = _entries(params, compartment)
        c2, c3 = _node(state, upper)[0], _node(state, lower)[0]
        inside = _crosses(point, c1, c2) != _crosses(point, c2, c3)
        if inside != (_crosses(point, c3, c4) != _crosses(point, c4, c1)):
            return True
        c1, c4 = c2, c3
    return False


@kernel
def _crosses(point: complex, start: complex, end: complex) -> bool:
    """Whether an edge meets the ray that runs to the right from a point."""
    if (start.imag > point.imag) == (end.imag > point.imag):
        return False
    return (cross(end - start, point - start) > 0) == (end.imag > start.imag)


@kernel
def _runge_kutta(params: Params, state: Floats, action: Floats) -> None:
    size = len(params.start)
    probe, slope, total = state[size : 2 * size], state[2 * size : 3 * size], state[3 * size :]
    for entry in range(size):
        probe[entry], total[entry] = state[entry], 0.0
    for weight, ahead in ((1.0, _DT / 2), (2.0, _DT / 2), (2.0, _DT), (1.0, 0.0)):
        _slope(params, probe, action, slope)
        for entry in range(size):
            total[entry] += weight * slope[entry]
            probe[entry] = state[entry] + ahead * slope[entry]
    for entry in range(size):
        state[entry] += _DT / 6 * total[entry]


@kernel
def _slope(params: Params, state: Floats, action: Floats, slope: Floats) -> None:
    """The state's rate of change. Forces are summed from the base outward, in one pass."""
    inner_upper, inner_lower = _base(params, state)
    on_upper = _weight(params, inner_upper, params.masses[0, 0])
    on_lower = _weight(params, inner_lower, params.masses[0, 1])
    for number in range(len(params.areas)):
        entry_upper, entry_lower = _entries(params, number)
        upper, lower = _node(state, entry_upper), _node(state, entry_lower)
        above, along_upper = _muscle(params, action, number, UPPER, inner_upper, upper)
        across, _ = _muscle(params, action, number, TRANSVERSE, upper, lower)
        below, along_lower = _muscle(params, action, number, LOWER, inner_lower, lower)
        on_c1, on_c2 = _pressure(
            lower[0] - inner_upper[0], upper[0] - inner_lower[0], params.areas[number]
        )

        on_upper += above + on_c1
        on_lower += below - on_c2
        if number == 0:
            moment = cross(inner_upper[0] - params.pivot, on_upper - on_lower)
            torque = _TORQUE * (_given(params, action[0]) - _given(params, action[1]))
            inertia = params.radius**2 * (params.masses[0, 0] + params.masses[0, 1])
            slope[0], slope[1] = state[1], (torque + moment) / inertia
        else:
            _accelerate(slope, entry_upper - 4, inner_upper, on_upper, params.masses[number, 0])
            _accelerate(slope, entry_lower - 4, inner_lower, on_lower, params.masses[number, 1])

        on_upper = across - above + on_c2 + _drag(upper[1], along_upper)
        on_lower = -across - below - on_c1 + _drag(lower[1], along_lower)
        on_upper += _weight(params, upper, params.masses[number + 1, 0])
        on_lower += _weight(params, lower, params.masses[number + 1, 1])
        inner_upper, inner_lower = upper, lower
    entry_upper, entry_lower = _entries(params, len(params.areas) - 1)
    _accelerate(slope, entry_upper, inner_upper, on_upper, params.masses[-1, 0])
    _accelerate(slope, entry_lower, inner_lower, on_lower, params.masses[-1, 1])


@kernel(inline=True)
def _muscle(
    params: Params, action: Floats, compartment: int, muscle: int, start: Node, end: Node
) -> tuple[complex, complex]:
    """The force on `start`, and the unit vector from there to `end`."""
    span = end[0] - start[0]
    length = norm(span)
    unit = scaled(span, 1 / length)
    activation = min(max(action[2 + 3 * compartment + muscle], 0.0), 1.0)
    stretch = max(0.0, length / params.lengths[compartment, muscle] - _SLACK)
    pull = (params.muscle_active * activation + _PASSIVE) * stretch + dot(end[1] - start[1], unit)
    return scaled(unit, params.stiffness[compartment, muscle] * pull), unit


@kernel(inline=True)
def _pressure(from_c1: complex, to_c2: complex, first_area: float) -> tuple[complex, complex]:
    """The forces on corners 1 and 2, from the diagonals. Corners 3 and 4 get their opposites."""
    area = cross(from_c1, to_c2) / 2
    excess = _PRESSURE * (abs(area) - first_area)
    pressure = math.copysign(math.sqrt(abs(excess)), excess * area)
    return (
        complex(pressure * to_c2.imag, -pressure * to_c2.real),
        complex(pressure * from_c1.imag, -pressure * from_c1.real),
    )


@kernel(inline=True)
def _drag(velocity: complex, unit: complex) -> complex:
    along, across = dot(unit, velocity), cross(unit, velocity)
    return unit * complex(-_DRAG_ALONG * abs(along) * along, -_DRAG_ACROSS * abs(across) * across)


@kernel(inline=True)
def _weight(params: Params, node: Node, mass: float) -> complex:
    """Under water, buoyancy cancels it."""
    return complex(0.0, -_GRAVITY * mass if node[0].imag >= params.surface_level else 0.0)


@kernel(inline=True)
def _accelerate(slope: Floats, entry: int, node: Node, force: complex, mass: float) -> None:
    acceleration = scaled(force, 1 / mass)
    slope[entry], slope[entry + 1] = node[1].real, node[1].imag
    slope[entry + 2], slope[entry + 3] = acceleration.real, acceleration.imag


@kernel(inline=True)
def _base(params: Params, state: Floats) -> tuple[Node, Node]:
    arm = complex(params.radius * math.cos(state[0]), params.radius * math.sin(state[0]))
    velocity = complex(-state[1] * arm.imag, state[1] * arm.real)
    return (params.pivot + arm, velocity), (params.pivot - arm, -velocity)


@kernel(inline=True)
def _entries(params: Params, compartment: int) -> tuple[int, int]:
    """Where the compartment's outer nodes begin in the state."""
    return 2 + 4 * compartment, 2 + 4 * (len(params.areas) + compartment)


@kernel(inline=True)
def _node(state: Floats, entry: int) -> Node:
    return complex(state[entry], state[entry + 1]), complex(state[entry + 2], state[entry + 3])


@kernel(inline=True)
def _given(params: Params, value: float) -> float:
    return min(max(value, 0.0), 1.0) if params.clip_actions else value
