"""Turns a domain's drawing into pixels, without touching pyplot's global state."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from morl.core.arrays import Array


def rasterise(*layers: Callable[[Axes], None]) -> Array:
    figure = Figure(figsize=(4.8, 4.8), dpi=100)
    canvas = FigureCanvasAgg(figure)
    ax = figure.add_axes((0.08, 0.08, 0.86, 0.84))
    for draw in layers:
        draw(ax)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[:, :, :3].copy()
