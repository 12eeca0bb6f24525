"""The numbered sensors, and the targets with their energy."""

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, INK, PALE, PAPER, RED, block, disc, label, stage
from morl.benchmarks.sensor_network.instance import CELLS, SENSORS
from morl.core.arrays import Array


def draw_network(ax: Axes, state: Array) -> None:
    stage(ax, (-0.4, CELLS + 0.4), (-0.5, 1.5))
    for cell, energy in enumerate(state):
        block(ax, (cell, 0, 1, 1), PALE, edgecolor=INK)
        if energy:
            disc(ax, cell + 0.5, 0.5, 0.25, RED)
            label(ax, cell + 0.5, 0.5, energy, PAPER, 18)
    for sensor in range(SENSORS):
        row, column = divmod(sensor, CELLS + 1)
        disc(ax, column, 1 - row, 0.13, BLUE)
        label(ax, column, 1 - row, sensor, PAPER)
