"""The colours and shapes that the classic domains' pictures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from morl.core.arrays import Array

INK, PALE, PAPER = "#30343b", "#d9dce1", "#fbfbf9"
BLUE, GREEN, RED, GOLD = "#3b78b8", "#6dbb8a", "#d1604d", "#f2c14e"

Interval = tuple[float, float]
Numbers = Sequence[float] | Array


def stage(ax: Axes, x: Interval, y: Interval) -> None:
    """An empty scene with equal scales and no ticks."""
    ax.set(xlim=x, ylim=y, aspect="equal", xticks=[], yticks=[], facecolor=PAPER)


def board(ax: Axes, width: int, height: int) -> None:
    """A scene of cells, each centred on its whole coordinates."""
    stage(ax, (-0.5, width - 0.5), (-0.5, height - 0.5))
    ax.vlines(np.arange(1, width) - 0.5, -0.5, height - 0.5, PALE, lw=0.6, zorder=1)
    ax.hlines(np.arange(1, height) - 0.5, -0.5, width - 0.5, PALE, lw=0.6, zorder=1)


def block(ax: Axes, rectangle: Numbers, color: str, **style: Any) -> None:
    """A rectangle given as x, y, width and height."""
    x, y, width, height = rectangle[:4]
    ax.add_patch(Rectangle((x, y), width, height, facecolor=color, **style))


def cell(ax: Axes, x: float, y: float, color: str) -> None:
    block(ax, (x - 0.5, y - 0.5, 1, 1), color)


def disc(ax: Axes, x: float, y: float, radius: float, color: str) -> None:
    ax.add_patch(Circle((x, y), radius, facecolor=color, zorder=4))


def label(ax: Axes, x: float, y: float, text: object, color: str = INK, size: float = 11) -> None:
    ax.text(x, y, str(text), ha="center", va="center", color=color, size=size, zorder=5)


def rod(ax: Axes, xs: Numbers, ys: Numbers, color: str, width: float = 6) -> None:
    ax.plot(xs, ys, color=color, lw=width, solid_capstyle="round", zorder=3)


def route(ax: Axes, points: Array, color: str, shift: float = 0.0) -> None:
    """A path through `(n, 2)` points, moved aside by `shift`."""
    ax.plot(*(points + np.array([shift, -shift])).T, color=color, lw=1.6, alpha=0.9, zorder=3)


def page(ax: Axes, rows: int, columns: int) -> None:
    """A board whose rows count from the top."""
    board(ax, columns, rows)
    ax.invert_yaxis()


def page_route(ax: Axes, states: Array, color: str, lane: float) -> None:
    """The path of states that begin with a row and a column."""
    route(ax, states[:, 1::-1], color, 0.3 * lane)
