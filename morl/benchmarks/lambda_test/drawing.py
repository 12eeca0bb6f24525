"""A Λ environment as a ring of cells."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch

from morl.benchmarks.lambda_test.instance import LambdaInstance
from morl.benchmarks.lambda_test.rules import AGENT, BEAT, EVIL, GOOD, TRAIL
from morl.core.arrays import Array

_INK = "#30343b"
_OCCUPANTS = (
    (GOOD, "Good", "P", "#1a7f4b"),
    (EVIL, "Evil", "X", "#c0392b"),
    (AGENT, "agent", "o", _INK),
)


def draw_graph(ax: Axes, instance: LambdaInstance, state: Array) -> None:
    """Arrows are coloured by action, and cells by the reward that lies in them."""
    angles = np.pi / 2 - 2 * np.pi * np.arange(instance.n_cells) / instance.n_cells
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    radius = min(0.2, 1.9 / instance.n_cells)
    circles = []
    for cell, (x, y) in enumerate(places):
        shade = colormaps["RdYlGn"](0.5 + 0.3 * state[TRAIL + cell])
        circles.append(Circle((x, y), radius, fc=shade if state[TRAIL + cell] else "w", ec=_INK))
        ax.add_patch(circles[-1])
        ax.text(x * (1.1 + radius), y * (1.1 + radius), str(cell), ha="center", va="center")
    for action in range(1, instance.n_actions):
        color = f"C{action - 1}"
        ax.plot([], [], color=color, label=f"action {action}")
        for cell, targets in enumerate(instance.connections):
            if (target := targets[action - 1]) != cell:
                arrow = FancyArrowPatch(
                    places[cell],
                    places[target],
                    patchA=circles[cell],
                    patchB=circles[target],
                    arrowstyle="-|>",
                    connectionstyle=f"arc3,rad={0.08 * action}",
                    mutation_scale=12,
                    color=color,
                )
                ax.add_patch(arrow)
    for entry, label, marker, color in _OCCUPANTS:
        x, y = places[int(state[entry])] + radius * np.array([-0.42 if entry == AGENT else 0.42, 0])
        ax.plot(x, y, marker, color=color, ms=55 * radius, label=label)
    coming = np.take(instance.pattern, int(state[BEAT]) + np.arange(12), mode="wrap")
    ax.set_title(f"Good and Evil take next: {' '.join(map(str, coming))} …", size=10)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0.05),
        ncols=4,
        fontsize=8,
        frameon=False,
        markerscale=0.7,
    )
    ax.set(xlim=(-1.5, 1.5), ylim=(-1.55, 1.45), aspect="equal")
    ax.set_axis_off()
