"""The two links, and the height that the goal measures."""

import numpy as np
from matplotlib.axes import Axes

from morl.benchmarks.acrobot.instance import AcrobotInstance
from morl.benchmarks.common.drawing import BLUE, GREEN, INK, RED, disc, rod, stage
from morl.core.arrays import Array


def draw_links(ax: Axes, instance: AcrobotInstance, state: Array) -> None:
    stage(ax, (-2.3, 2.3), (-2.3, 2.3))
    ax.axhline(instance.goal_height, color=GREEN, ls="--")
    angles = np.cumsum(state[:2])
    xs, ys = [0, *np.cumsum(np.sin(angles))], [0, *np.cumsum(-np.cos(angles))]
    rod(ax, xs, ys, BLUE, 9)
    for joint in range(2):
        disc(ax, xs[joint], ys[joint], 0.08, INK)
    # The competition's goal does not measure the tip, so a marker shows what it does measure.
    height = ys[2] if instance.dynamics == "textbook" else -np.cos(state[:2]).sum()
    ax.plot(2.2, height, "<", color=RED, ms=9)
