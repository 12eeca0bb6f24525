"""The plane of the first two entries of the state, with each objective's goal and cost."""

import numpy as np
from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import INK, PALE, disc, label, route, stage
from morl.benchmarks.regulator.system import System
from morl.core.arrays import Array, Floats


def draw_plane(ax: Axes, system: System, state: Array) -> None:
    """The rings around a goal are lines of equal cost, where the other entries are at the goal."""
    goals, start, here = (_in_plane(system, each) for each in (system.goals, system.start, state))
    places = np.vstack([goals, start, here])
    centre = (places.min(axis=0) + places.max(axis=0)) / 2
    half = 0.75 * np.ptp(places, axis=0).max() + 2 * system.noise or 1.0
    stage(ax, *((middle - half, middle + half) for middle in centre))
    grid = np.stack(np.meshgrid(*np.linspace(centre - half, centre + half, 120).T), axis=-1)
    shown = min(2, len(system.start))
    for number, (goal, cost) in enumerate(zip(goals, system.state_costs, strict=True)):
        offsets, part, color = (grid - goal)[..., :shown], cost[:shown, :shown], f"C{number}"
        if part.any():
            heights = np.einsum("xyi,ij,xyj->xy", offsets, part / np.trace(part), offsets)
            levels = (half * np.array([0.1, 0.2, 0.3])) ** 2
            ax.contour(*grid.transpose(2, 0, 1), heights, levels, colors=color, alpha=0.5)
        ax.plot(*goal, marker="*", ms=15, color=color, zorder=4)
    disc(ax, start[0], start[1], 0.05 * half, PALE)
    label(ax, start[0], start[1] + 0.11 * half, "start")
    disc(ax, here[0], here[1], 0.035 * half, INK)


def draw_path(ax: Axes, system: System, states: Array, color: str, lane: float) -> None:
    """On a line all paths would overlap, so there each keeps to its lane."""
    points = _in_plane(system, states)
    if len(system.start) == 1:
        points[1:, 1] = 0.3 * lane * np.ptp(ax.get_ylim())
    route(ax, points, color)


def _in_plane(system: System, states: Array) -> Floats:
    points, shown = np.zeros((*states.shape[:-1], 2)), min(2, len(system.start))
    points[..., :shown] = states[..., :shown]
    return points
