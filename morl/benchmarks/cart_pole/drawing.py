"""The track, the cart and its pole."""

import math

from matplotlib.axes import Axes

from morl.benchmarks.cart_pole.instance import TRACK_END
from morl.benchmarks.common.drawing import BLUE, GOLD, INK, RED, block, disc, rod, stage
from morl.core.arrays import Array


def draw_cart(ax: Axes, state: Array, length: float) -> None:
    reach = max(1.5, 1.1 * length)
    stage(ax, (-1.5 - reach, 1.5 + reach), (-reach, reach))
    ax.hlines(0, -TRACK_END, TRACK_END, INK, lw=1, zorder=0)
    ax.vlines([-TRACK_END, TRACK_END], -0.2, 0.2, RED)
    x, angle = state[0], state[2]
    block(ax, (x - 0.3, -0.15, 0.6, 0.3), BLUE)
    rod(ax, (x, x + length * math.sin(angle)), (0, length * math.cos(angle)), GOLD)
    disc(ax, x, 0, 0.05, INK)
