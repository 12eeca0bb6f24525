"""The corridor, with the bottles carried, dropped and delivered."""

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import (
    BLUE,
    GOLD,
    GREEN,
    INK,
    PALE,
    RED,
    block,
    disc,
    label,
    rod,
    stage,
)
from morl.core.arrays import Array


def draw_corridor(ax: Axes, state: Array) -> None:
    carried, delivered, *dropped, location = state.tolist()
    last = len(dropped) + 1
    stage(ax, (-0.6, last + 0.6), (-1.3, 1.5))
    for place, color in enumerate([GOLD, *[PALE] * len(dropped), GREEN]):
        block(ax, (place - 0.48, -0.5, 0.96, 1), color)
    label(ax, 0, -0.75, "supply", size=60 / (last + 1))
    label(ax, last, -0.75, f"{delivered} of 2", size=60 / (last + 1))
    for place, count in enumerate(dropped, 1):
        if count:
            rod(ax, (place - 0.25, place + 0.05), (-0.38, -0.38), RED, 30 / (last + 1))
            label(ax, place + 0.28, -0.38, count, size=50 / (last + 1))
    disc(ax, location, 0.05, 0.28, BLUE)
    for x in (location - 0.15, location + 0.15)[:carried]:
        block(ax, (x - 0.09, 0.58, 0.18, 0.32), INK)
        block(ax, (x - 0.035, 0.9, 0.07, 0.16), INK)
