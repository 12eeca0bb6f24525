"""The map, the resources that are left, and the gatherer."""

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GOLD, GREEN, RED, cell, disc, label, page
from morl.benchmarks.resource_gathering.instance import ResourceGatheringInstance
from morl.core.arrays import Array


def draw_map(ax: Axes, instance: ResourceGatheringInstance, state: Array) -> None:
    page(ax, instance.size, instance.size)
    shown = [(instance.home, "home", GREEN), *((at, "enemy", RED) for at in instance.enemies)]
    resources = (instance.gold, "gold", GOLD), (instance.gem, "gem", "#b79ad6")
    shown += [each for each, held in zip(resources, state[2:], strict=True) if not held]
    for (row, column), name, color in shown:
        cell(ax, column, row, color)
        label(ax, column, row + 0.33, name, size=60 / instance.size)
    disc(ax, state[1], state[0], 0.22, BLUE)
