"""The map and the walker. The weaker a barrier, the paler it is."""

from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GREEN, INK, block, stage
from morl.benchmarks.common.maps import SIDE, Barrier


def draw_world(
    ax: Axes, goal: Sequence[float], barriers: Iterable[Barrier], walker: Sequence[float]
) -> None:
    stage(ax, (0, SIDE), (0, SIDE))
    block(ax, goal, GREEN)
    for barrier in barriers:
        block(ax, barrier, INK, alpha=0.1 + 0.9 * barrier[-1])
    block(ax, walker, BLUE, edgecolor=BLUE, lw=5, zorder=4, clip_on=False)
