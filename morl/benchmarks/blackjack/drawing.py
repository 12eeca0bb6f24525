"""The dealer's card and the player's total."""

from matplotlib.axes import Axes

from morl.benchmarks.blackjack.instance import BUST, NATURAL
from morl.benchmarks.common.drawing import BLUE, GREEN, INK, PAPER, block, label, stage
from morl.core.arrays import Array


def draw_table(ax: Axes, state: Array) -> None:
    total, shown, usable_ace, natural, end = state.tolist()
    stage(ax, (0, 10), (0, 10))
    ax.set_facecolor(GREEN)
    ending = {0: "", BUST: ": bust", NATURAL: ": 21"}.get(end, f": {end}")
    label(ax, 5, 9.2, f"Dealer{ending}", size=14)
    block(ax, (2.9, 5.7, 2, 2.8), PAPER, edgecolor=INK)
    block(ax, (5.1, 5.7, 2, 2.8), BLUE, edgecolor=INK)
    label(ax, 3.9, 7.1, "A" if shown == 1 else shown, size=28)
    label(ax, 5, 4.2, "Player", size=14)
    label(ax, 5, 2.8, total, size=40)
    note = "bust" if total > 21 else "natural" if natural else "usable ace" if usable_ace else ""
    label(ax, 5, 1.5, note, size=14)
