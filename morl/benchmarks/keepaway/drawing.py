"""The pitch, the players with their headings, and the ball."""

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GOLD, INK, RED, block, disc, label, rod, stage
from morl.benchmarks.keepaway import rules, server
from morl.benchmarks.keepaway.instance import KeepawayInstance
from morl.core.arrays import Array


def draw_pitch(ax: Axes, instance: KeepawayInstance, state: Array) -> None:
    half = instance.field_size / 2
    stage(ax, (-half - 2, half + 2), (-half - 2, half + 2))
    block(ax, (-half, -half, 2 * half, 2 * half), "#d6ecd9", edgecolor=INK)
    ax.set_title(f"{state[rules.CYCLES] / 10:.1f} s; keepers are blue, and L learns", size=10)
    for player in range(server.PLAYERS):
        here = server.place(state, player)
        nose = here + 1.3 * server.get(state, player, server.HEADING)
        color = BLUE if player < server.KEEPERS else RED
        rod(ax, (here.real, nose.real), (here.imag, nose.imag), color, 1.5)
        disc(ax, here.real, here.imag, 0.6, color)
        label(ax, here.real, here.imag, "L" if player < instance.learners else "", "white", 8)
    ball = server.place(state, server.BALL)
    ax.plot(ball.real, ball.imag, "o", ms=6, mfc=GOLD, mec=INK, zorder=6)
