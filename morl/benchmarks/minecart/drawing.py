"""The base, the mines with their yields, and the cart with its load."""

from matplotlib.axes import Axes
from matplotlib.patches import Wedge

from morl.benchmarks.common.drawing import BLUE, GOLD, GREEN, INK, disc, label, rod, stage
from morl.benchmarks.minecart.instance import BASE_RADIUS, MINE_RADIUS, MinecartInstance
from morl.core.arrays import Array


def draw_mines(ax: Axes, instance: MinecartInstance, state: Array) -> None:
    stage(ax, (-0.03, 1.03), (1.03, -0.03))
    ax.add_patch(Wedge((0, 0), BASE_RADIUS, 0, 90, facecolor=GREEN))
    for x, y, first, second in instance.mines:
        angle = 360 * first / (first + second or 1)
        for ends, color in ((0, angle), GOLD), ((angle, 360), "#b79ad6"):
            ax.add_patch(Wedge((x, y), MINE_RADIUS, *ends, facecolor=color))
        label(ax, x, y, f"{first:.2f}, {second:.2f}")
    x, y, _, notch, first, second, _ = state
    dx, dy = 0.06 * instance.simulator.params.directions[int(notch)]
    rod(ax, (x, x + dx), (y, y + dy), INK, 2.5)
    disc(ax, x, y, 0.025, BLUE)
    ax.set_title(f"load: {first:.2f}, {second:.2f}", color=INK)
