"""The valley, the flag and the car."""

import numpy as np
from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GREEN, INK, PALE, block, disc, rod, stage
from morl.benchmarks.mountain_car.instance import GOAL, LEFT, RIGHT
from morl.core.arrays import Array

_HILL = 0.35


def draw_valley(ax: Axes, state: Array, goal: float = GOAL) -> None:
    stage(ax, (LEFT - 0.1, RIGHT + 0.1), (-0.6, 0.8))
    road = np.linspace(LEFT - 0.1, RIGHT + 0.1, 120)
    ax.fill_between(road, -1, _HILL * np.sin(3 * road), facecolor=PALE, edgecolor=INK)
    summit = _HILL * np.sin(3 * goal)
    rod(ax, (goal, goal), (summit, summit + 0.25), INK, 1.5)
    block(ax, (goal, summit + 0.16, 0.12, 0.09), GREEN)
    # As complex numbers, the car's parts turn with the road by one product.
    place = state[0] + 1j * _HILL * np.sin(3 * state[0])
    along = np.exp(1j * np.arctan(3 * _HILL * np.cos(3 * state[0])))
    body = place + along * np.array([-0.06 + 0.07j, 0.06 + 0.07j])
    rod(ax, body.real, body.imag, BLUE, 12)
    for wheel in place + along * np.array([-0.05 + 0.025j, 0.05 + 0.025j]):
        disc(ax, wheel.real, wheel.imag, 0.025, INK)
