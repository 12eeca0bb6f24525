"""The tree, with each leaf's nutrients in a column under it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from morl.benchmarks.common.drawing import BLUE, INK, disc, stage
from morl.core.arrays import Array, Floats


def places(depth: int, nodes: Array) -> Floats:
    """Where `(n, 2)` levels and indices are drawn."""
    level, index = nodes.T
    return np.column_stack([(index + 0.5) / 2.0**level, 0.95 - 0.65 * level / depth])


def draw_tree(ax: Axes, depth: int, leaves: Floats, state: Array) -> None:
    ax.imshow(leaves.T, cmap="YlGn", extent=(0, 1, 0.02, 0.29), vmin=0, interpolation="nearest")
    stage(ax, (-0.02, 1.02), (0, 1))
    nodes = np.array([(level, index) for level in range(1, depth + 1) for index in range(2**level)])
    parents = np.column_stack([nodes[:, 0] - 1, nodes[:, 1] // 2])
    branches = np.stack([places(depth, parents), places(depth, nodes)], axis=1)
    ax.add_collection(LineCollection(list(branches), colors=INK, linewidths=0.8))
    x, y = places(depth, state[None])[0]
    disc(ax, x, y, 0.025, BLUE)
