"""The pile, the falling piece, and where it would land."""

from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

from morl.benchmarks.tetris import board, rules
from morl.benchmarks.tetris.pieces import CELLS
from morl.core.arrays import Array

_COLORS = ("#3fb6c9", "#f2c14e", "#9b72cf", "#e2625a", "#66b861", "#4a7fd4", "#ee9144")
_PILE = "#6b7482"


def draw_board(ax: Axes, width: int, height: int, state: Array) -> None:
    ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xticks=[], yticks=[])
    ax.set_title(f"piece {state[rules.DEALT]:,}; rows cleared: {state[rules.CLEARED]:,}", size=10)
    ax.vlines(range(width), 0, height, "#ececec", lw=0.5, zorder=0)
    ax.hlines(range(height), 0, width, "#ececec", lw=0.5, zorder=0)

    def add(cells: list[tuple[int, int]], face: str, edge: str) -> None:
        squares = [Rectangle(cell, 1, 1) for cell in cells]
        ax.add_collection(PatchCollection(squares, facecolor=face, edgecolor=edge, linewidth=0.8))

    rows = state[rules.ROWS : rules.ROWS + height]
    add([(x, y) for y in range(height) for x in range(width) if rows[y] >> x & 1], _PILE, "white")
    if not state[rules.LANDED]:
        piece, rotation, x, y = state[[rules.PIECE, rules.ROTATION, rules.X, rules.Y]].tolist()
        landing = board.dropped(rows, width, (piece, rotation, x, y))[3]
        for row, face, edge in ((landing, "none", _COLORS[piece]), (y, _COLORS[piece], "white")):
            add([(x + dx, row + dy) for dx, dy in CELLS[piece, rotation]], face, edge)
