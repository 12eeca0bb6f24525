"""The helicopter from above, with its attitude and altitude beside it."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

from morl.benchmarks.helicopter import limits, rules
from morl.core.arrays import Array, Floats

_INK, _BODY, _AIR = "#30343b", "#d9622b", "#3f7fbf"
_NEAR = 4.0  # metres shown around the origin, while the helicopter is within them
_TURN = np.linspace(0, math.tau, 40)
# Outlines in metres forward and to the right of, or above, the centre.
_ROTOR = 0.8 * np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_HULL = np.array(
    [(0.5, 0), (0.3, 0.16), (-0.2, 0.16), (-0.35, 0.04), (-1.1, 0.03), (-1.2, 0.18), (-1.2, 0)]
)
_HULL = np.vstack([_HULL, _HULL[::-1] * (1, -1)])
_CABIN = _ROTOR / 4


def draw_flight(ax: Axes, params: rules.Params, state: Array) -> None:
    north, east, down = state[rules.POSITION : rules.POSITION + 3]
    reach = _NEAR if max(abs(north), abs(east)) < _NEAR - 1 else limits.DISTANCE + 2
    size, clock = reach / _NEAR, state[rules.CLOCK]
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", facecolor="#f4f8fc")
    ax.tick_params(labelsize=8)
    ax.set_title(f"{clock / 10:.1f} s, {-down:+z.2f} m up; north is at the top", size=10)
    for radius in (1, 2, 3):
        ax.add_patch(Circle((0, 0), radius * size, fill=False, color="#d5dee8", zorder=0))
    edge = limits.DISTANCE * np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
    ax.add_patch(Polygon(edge, fill=False, color="#c0392b", ls="--"))
    ax.plot(0, 0, "+", color=_INK, ms=12)

    x, y, z, w = state[rules.ATTITUDE : rules.ATTITUDE + 4]
    forward, right, _ = np.array(rules.body_axes((x, y, z, w)))
    to_page = size * np.array([forward, right])[:, [1, 0]]
    centre = np.array([east, north])
    ax.add_patch(Polygon(centre + _ROTOR @ to_page, color=_INK, alpha=0.15, lw=0, zorder=4))
    ax.add_patch(Polygon(centre + _HULL @ to_page, fc=_BODY, ec=_INK, lw=0.6, zorder=5))
    _draw_arrow(ax, centre, size * state[[rules.VELOCITY + 1, rules.VELOCITY]], _INK)

    # A positive wind comes from the north or the east.
    wind = -np.array([rules.wind_speed(each, clock, 0) for each in (params.east, params.north)])
    corner = size * np.array([-2.9, 2.7])
    _draw_arrow(ax, corner - size * wind / 8, size * wind / 4, _AIR)
    label = f"wind {math.hypot(*wind):.1f} m/s"
    ax.text(corner[0], 3.6 * size, label, color=_AIR, size=9, ha="center")
    _draw_tilt(ax, size * np.array([-2.6, -3]), size, "roll", -math.asin(right[2]), _CABIN)
    _draw_tilt(ax, size * np.array([2.8, -3]), size, "pitch", -math.asin(forward[2]), _HULL)


def _draw_arrow(ax: Axes, start: Floats, change: Floats, color: str) -> None:
    style = {"arrowstyle": "->", "color": color, "shrinkA": 0, "shrinkB": 0}
    if change.any():
        ax.annotate("", tuple(start + change), tuple(start), arrowprops=style, zorder=6)


def _draw_tilt(
    ax: Axes, centre: Floats, size: float, name: str, angle: float, hull: Floats
) -> None:
    """The view from behind or from the right."""
    cos, sin = math.cos(angle), math.sin(angle)
    to_page = 0.8 * size * np.array([(cos, sin), (-sin, cos)])
    mast = np.array([(-0.8, 0.35), (0.8, 0.35), (0, 0.35), (0, 0)])
    ax.plot(*(centre + mast @ to_page).T, color=_INK, lw=1.2)
    ax.add_patch(Polygon(centre + hull @ to_page, fc=_BODY, ec=_INK, lw=0.6, zorder=3))
    label = f"{name} {abs(math.degrees(angle)):.0f}°"
    ax.text(centre[0], centre[1] - 0.75 * size, label, size=9, ha="center", color=_INK)


def draw_track(ax: Axes, states: Array, color: str) -> None:
    ax.plot(states[:, rules.POSITION + 1], states[:, rules.POSITION], color=color, lw=0.8, zorder=3)
