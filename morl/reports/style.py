"""The look that all figures share. Nothing here changes Matplotlib's global settings."""

import textwrap
from collections.abc import Iterable
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, GRID = "#22262c", "#6b7280", "#e5e7eb"

# Okabe and Ito's colours come first: they stay apart for colour-blind readers.
_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6a3d9a", "#8c564b", "#7f7f7f", "#a6a61c", "#e31a1c"),
)
_MARKERS = "os^DvPX<>"

COLUMN_WIDTHS = {1: 3.25, 2: 6.75}
"""In inches. Those of ICML, which are the narrowest of the usual two-column styles."""


def color(number: int) -> str:
    return _COLORS[number % len(_COLORS)]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each distinct name, as keywords for `plot`."""
    return {
        name: {"color": color(number), "marker": marker(number)}
        for number, name in enumerate(dict.fromkeys(names))
    }


def new_figure(width: float = 3.6, height: float = 3.0) -> Figure:
    """An empty figure, by default one column of a paper wide."""
    return Figure(figsize=(width, height), layout="constrained")


def new_axes(width: float = 3.6, height: float = 3.0) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    return figure, tidy(figure.add_subplot())


def tidy(ax: Axes) -> Axes:
    """Light grid lines, small type and no box."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", labelsize=8, color=MUTED, labelcolor=INK)
    ax.grid(color=GRID, linewidth=0.6)
    ax.set_axisbelow(True)
    ax.xaxis.label.set_fontsize(9)
    ax.yaxis.label.set_fontsize(9)
    return ax


def make_logarithmic(ax: Axes, axis: Literal["x", "y"]) -> None:
    """Call it after drawing. Matplotlib gives no room to data that differ only by rounding."""
    low, high = getattr(ax.dataLim, f"interval{axis}")
    if 0 < low <= high < low * (1 + 1e-9):
        ax.set(**{f"{axis}lim": (low / 2, high * 2)})
    ax.set(**{f"{axis}scale": "log"})


def add_legend(figure: Figure, title: str = "") -> None:
    """Put the axes' legend under the figure, and make room for it."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        entries |= dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    handles, labels = list(entries.values()), list(entries)
    if not labels:
        return
    width, height = figure.get_size_inches()
    columns = max(1, int(width / (0.45 + 0.055 * max(map(len, labels)))))
    figure.set_size_inches(width, height + 0.17 * -(-len(labels) // columns))
    spacing: dict[str, Any] = {"columnspacing": 1.0, "handlelength": 1.4, "handletextpad": 0.4}
    figure.legend(
        handles,
        labels,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=8,
        title=title or None,
        title_fontsize=7,
        **spacing,
    )


def name_reference(ax: Axes, label: str) -> None:
    """A figure travels without its page, so it says what it was measured against."""
    add_note(ax, f"Reference: {label}")


def add_note(ax: Axes, text: str, width: int = 60) -> None:
    ax.set_title(textwrap.fill(text, width), loc="left", fontsize=7, color=MUTED, pad=2)
