"""The dam, the water behind it and the flood level."""

import numpy as np
from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, INK, RED, block, label, rod, stage


def draw_dam(ax: Axes, level: float, flood_level: float) -> None:
    top = 1.15 * max(150, level, flood_level)
    stage(ax, (0, top), (0, top))
    block(ax, (0, 0, 0.7 * top, level), BLUE, alpha=0.6)
    ax.fill(np.array([0.7, 0.7, 0.76, 0.92]) * top, np.array([0, 0.9, 0.9, 0]) * top, color=INK)
    rod(ax, (0, 0.7 * top), (flood_level, flood_level), RED, 2)
    label(ax, 0.2 * top, flood_level + 0.035 * top, "flood level", size=13)
    label(ax, 0.35 * top, 0.95 * top, f"level {level:.0f}", size=14)
