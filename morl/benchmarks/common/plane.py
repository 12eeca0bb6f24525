"""Kernels on points and vectors of the plane, held as complex numbers."""

import math

from morl.core.compile.kernel import kernel


@kernel(inline=True)
def scaled(vector: complex, factor: float) -> complex:
    return complex(vector.real * factor, vector.imag * factor)


@kernel(inline=True)
def dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


@kernel(inline=True)
def cross(one: complex, other: complex) -> float:
    return one.real * other.imag - one.imag * other.real


@kernel(inline=True)
def norm(vector: complex) -> float:
    """Several times faster than `abs`, which guards against overflow."""
    return math.sqrt(dot(vector, vector))


@kernel(inline=True)
def resized(vector: complex, size: float) -> complex:
    """The same direction at another length; east where the vector is zero."""
    now = norm(vector)
    return scaled(vector, size / now) if now > 0.0 else complex(size, 0.0)


@kernel(inline=True)
def capped(vector: complex, most: float) -> complex:
    return resized(vector, most) if dot(vector, vector) > most * most else vector


@kernel(inline=True)
def turn_between(start: complex, end: complex) -> float:
    """The signed angle from one direction to another, in radians."""
    return math.atan2(cross(start, end), dot(start, end))


@kernel(inline=True)
def direction(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))
