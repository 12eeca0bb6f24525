"""The puddles, the goal and the walker."""

import math

import numpy as np
from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GREEN, INK, block, disc, stage
from morl.benchmarks.puddle_world.instance import GOAL, PuddleWorldInstance
from morl.core.arrays import Array


def draw_puddles(ax: Axes, instance: PuddleWorldInstance, state: Array) -> None:
    stage(ax, (0, 1), (0, 1))
    for x1, y1, x2, y2 in instance.puddles:
        turns = math.atan2(y2 - y1, x2 - x1) + np.linspace(-math.pi / 2, math.pi / 2, 24)
        cap = instance.radius * np.exp(1j * turns)
        outline = np.concatenate([complex(x2, y2) + cap, complex(x1, y1) - cap])
        ax.fill(outline.real, outline.imag, facecolor=BLUE, alpha=0.45)
    block(ax, (GOAL, GOAL, 1 - GOAL, 1 - GOAL), GREEN)
    disc(ax, state[0], state[1], 0.015, INK)
