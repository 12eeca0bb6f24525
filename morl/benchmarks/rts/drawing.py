"""The whole map, lit where the learner can see."""

from matplotlib.axes import Axes
from matplotlib.patches import Circle

from morl.benchmarks.common.drawing import BLUE, GOLD, INK, PALE, PAPER, RED, block, disc, stage
from morl.benchmarks.rts import layout, objects
from morl.core.arrays import Array


def draw_map(ax: Axes, units: int, state: Array) -> None:
    stage(ax, (0, layout.MAP_SIZE), (0, layout.MAP_SIZE))
    ax.set_facecolor(PALE)
    clock, stock = state[objects.CLOCK], state[objects.STOCK + layout.LEARNER]
    ax.set_title(f"step {clock}; blue has {stock} minerals; ● worker ▲ marine ■ base", size=9)
    rows = state[objects.OBJECTS : objects.at(2 * units + layout.PATCHES)]
    for kind, _, owner, x, y, radius, sight, *_ in rows.reshape(-1, objects.OBJECT_SIZE).tolist():
        color = BLUE if owner == layout.LEARNER else RED
        if kind >= 0 and owner == layout.LEARNER:
            ax.add_patch(Circle((x, y), sight, color=PAPER, zorder=1))
        if kind == layout.PATCH:
            disc(ax, x, y, radius, GOLD)
        elif kind == layout.BASE:
            block(ax, (x - radius, y - radius, 2 * radius, 2 * radius), color, zorder=4, alpha=0.7)
        elif kind >= 0:
            ax.plot(x, y, "o^"[kind], ms=5 + 2 * kind, mfc=color, mec=INK, mew=0.5, zorder=5)
