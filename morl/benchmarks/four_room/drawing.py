"""The maze, the items that are left, and the walker."""

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GOLD, GREEN, INK, RED, cell, disc, label, page
from morl.benchmarks.four_room.instance import FourRoomInstance
from morl.core.arrays import Array

_COLORS = {"#": INK, "G": GREEN, "1": GOLD, "2": RED, "3": "#b79ad6"}


def draw_maze(ax: Axes, instance: FourRoomInstance, state: Array) -> None:
    maze = instance.maze
    page(ax, len(maze), len(maze[0]))
    left = [place for number, place in enumerate(instance.items) if not state[2] >> number & 1]
    for row, column in instance.cells("#G") + left:
        cell(ax, column, row, _COLORS[symbol := maze[row][column]])
        if symbol != "#":
            label(ax, column, row, symbol, size=min(14, 140 / max(len(maze), len(maze[0]))))
    disc(ax, state[1], state[0], 0.35, BLUE)
