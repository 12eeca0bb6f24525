"""The sea bed, its treasures and the submarine."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GOLD, INK, block, cell, disc, label, page
from morl.core.arrays import Array

_WATER = "#e3eef8"


def draw_sea(ax: Axes, depths: Sequence[int], treasures: Sequence[float], state: Array) -> None:
    rows = max(depths) + 1
    page(ax, rows, len(depths))
    ax.set_facecolor(_WATER)
    for column, (depth, treasure) in enumerate(zip(depths, treasures, strict=True)):
        block(ax, (column - 0.5, depth + 0.5, 1, rows), INK, zorder=2)
        if treasure:
            cell(ax, column, depth, GOLD)
            label(ax, column, depth, f"{treasure:g}", size=min(11, 105 / max(rows, len(depths))))
    disc(ax, state[1], state[0], 0.33, BLUE)
