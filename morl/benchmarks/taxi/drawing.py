"""The town, with the destination in green and the passenger in red."""

from matplotlib.axes import Axes

from morl.benchmarks.common import drawing as pen
from morl.benchmarks.taxi.instance import TaxiInstance
from morl.core.arrays import Array


def draw_town(ax: Axes, instance: TaxiInstance, state: Array) -> None:
    pen.board(ax, instance.size, instance.size)
    taxi_row, taxi_column, passenger, destination = state[:4]
    for number, (row, column) in enumerate(instance.landmarks):
        pen.cell(ax, column, row, pen.GREEN if number == destination else pen.PALE)
        pen.label(ax, column - 0.36, row + 0.34, number, size=55 / max(instance.size, 5))
    for row, column in instance.walls:
        pen.rod(ax, [column + 0.5] * 2, (row - 0.5, row + 0.5), pen.INK, 3)
    body = taxi_column - 0.3, taxi_row - 0.2, 0.6, 0.4
    pen.block(ax, body, pen.GOLD, edgecolor=pen.INK, zorder=3)
    row, column = [*instance.landmarks, (taxi_row, taxi_column)][passenger]
    aside = 0.0 if passenger == len(instance.landmarks) else 0.34
    pen.disc(ax, column + aside, row + aside, 0.12, pen.RED)
