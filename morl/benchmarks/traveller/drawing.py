"""Pictures of a Traveller's field and of routes across it."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon, Rectangle

from morl.benchmarks.traveller.instance import Resource, TravellerInstance
from morl.core.arrays import Array

_TYPE_COLORS = ("#f2c14e", "#b8a1e3", "#8fd3c7", "#f4a3a8", "#a9c7ef", "#c5d86d")
_TYPE_MARKERS = "^sDpvh"
_INK = "#30343b"
_MOST_LINES = 60


def draw_field(ax: Axes, instance: TravellerInstance, state: Array) -> None:
    """The field with the traveller on it; resources that are picked up are pale."""
    width, height = instance.width, instance.height
    ax.set(xlim=(-0.5, width - 0.5), ylim=(-0.5, height - 0.5), aspect="equal")
    ax.set(xticks=[], yticks=[], facecolor="#fbfbf9")
    box = np.array(ax.get_position(original=True).size) * ax.figure.bbox.size * 72 / ax.figure.dpi
    cell = min(box[0] / width, box[1] / height)  # in points
    if not instance.continuous and max(width, height) <= _MOST_LINES:
        ax.vlines(np.arange(1, width) - 0.5, -0.5, height - 0.5, "#e0e0dc", lw=0.6, zorder=1)
        ax.hlines(np.arange(1, height) - 0.5, -0.5, width - 0.5, "#e0e0dc", lw=0.6, zorder=1)
    for label, (x, y) in (("S", (0, 0)), ("G", (width - 1, height - 1))):
        ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, color="#e4e8ee", zorder=0))
        ax.text(x - 0.44, y + 0.44, label, va="top", size=min(12, max(5, cell / 3.5)), color=_INK)

    sharing = Counter((each.x, each.y) for each in instance.resources)
    drawn: Counter[tuple[float, float]] = Counter()
    flags = state[len(state) - len(instance.resources) :]
    for resource, taken in zip(instance.resources, flags, strict=True):
        place = resource.x, resource.y
        shift = (drawn[place] + 0.5) / sharing[place] - 0.5
        drawn[place] += 1
        size = min(cell, 70) / sharing[place] ** 0.6
        _draw_resource(ax, resource, shift, size, 0.25 if taken else 1.0, instance.continuous)
    ax.plot(state[0], state[1], "o", color=_INK, ms=min(14, max(4, cell / 4)), zorder=6)


def _draw_resource(
    ax: Axes, resource: Resource, shift: float, size: float, alpha: float, with_reach: bool
) -> None:
    x, y = resource.x + shift, resource.y + shift * 0.6
    color = _TYPE_COLORS[resource.type % len(_TYPE_COLORS)]
    marker = _TYPE_MARKERS[resource.type % len(_TYPE_MARKERS)]
    if with_reach:
        reach = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) + np.array([resource.x, resource.y])
        ax.add_patch(Polygon(reach, color=color, alpha=0.25 * alpha, lw=0, zorder=1))
    ax.plot(
        x, y, marker, ms=max(4, size * 0.6), mfc=color, mec=_INK, mew=0.5, alpha=alpha, zorder=4
    )
    if size >= 18:
        drop = -size * 0.12 if marker == "^" else 0
        style = {"ha": "center", "va": "center", "size": size * 0.22, "alpha": alpha, "zorder": 5}
        amount = f"{resource.mean_reward:.2g}"
        ax.annotate(amount, (x, y), (0, drop), textcoords="offset points", **style)  # type: ignore[arg-type]


def draw_route(ax: Axes, states: Array, color: str, lane: float) -> None:
    path = states[:, :2] + 0.3 * lane * np.array([1, -1])
    ax.plot(*path.T, color=color, lw=1.6, alpha=0.9, solid_joinstyle="round", zorder=3)
    ax.plot(*path[-1], "o", color=color, ms=3, zorder=3)
