"""The map, with the mouse in blue, the cat in red and the goal in green."""

import numpy as np
from matplotlib.axes import Axes

from morl.benchmarks.cat_mouse.instance import CAT_START, MOUSE_START, CatMouseInstance
from morl.benchmarks.common.drawing import BLUE, GREEN, INK, RED, block, board, cell, disc
from morl.benchmarks.grid_world.drawing import draw_world
from morl.core.arrays import Array


def draw_chase(ax: Axes, instance: CatMouseInstance, state: Array) -> None:
    if instance.variant == "continuous":
        draw_world(ax, instance.goal, instance.barriers, (*state[:2], *MOUSE_START[2:]))
        block(ax, (*state[2:], *CAT_START[2:]), RED, zorder=3)
        return
    board(ax, *instance.cells.shape)
    for x, y in np.argwhere(instance.cells == "#"):
        cell(ax, x, y, INK)
    cell(ax, *instance.place_of("G"), GREEN)
    disc(ax, state[2], state[3], 0.36, RED)
    disc(ax, state[0], state[1], 0.2, BLUE)
