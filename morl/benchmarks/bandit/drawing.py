"""The arms' mean rewards, or the context on show."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from morl.benchmarks.bandit.instance import BanditInstance
from morl.benchmarks.common.drawing import BLUE, GREEN, PAPER
from morl.core.arrays import Array


def draw_bandit(ax: Axes, instance: BanditInstance, state: Array) -> None:
    if instance.variant == "simple":
        values = instance.arm_values
        colors = [GREEN if best else BLUE for best in values == values.max()]
        ax.bar(range(len(values)), values, color=colors)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set_title("Mean reward of each arm")
    else:
        ax.bar([f"c{entry}" for entry in range(len(state))], state, color=BLUE)
        ax.set_title("Context")
    ax.set(ylim=(0, 1), facecolor=PAPER)
