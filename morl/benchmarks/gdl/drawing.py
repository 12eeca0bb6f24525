"""A state as a board, where its facts look like one, and as a list of the other facts."""

import textwrap
from collections import Counter
from typing import Any

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GOLD, GREEN, INK, RED, board


def draw_facts(ax: Axes, facts: list[str], holds: list[bool]) -> None:
    """The board is the commonest kind of fact that has three arguments: x, y and a piece."""
    words = [fact.strip("()").split() if fact.count("(") == 1 else [] for fact in facts]
    kinds = Counter(each[0] for each in words if len(each) == 4).most_common(1)
    on_board = [len(each) == 4 and each[0] == kinds[0][0] for each in words]
    cells = [each for each, cell in zip(words, on_board, strict=True) if cell]
    xs, ys, pieces = (
        sorted({each[n] for each in cells}, key=lambda word: (len(word), word)) for n in (1, 2, 3)
    )
    board(ax, max(len(xs), 1), max(len(ys), 1))
    style: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}
    listed = []
    for fact, each, cell, true in zip(facts, words, on_board, holds, strict=True):
        if true and cell:
            color = (BLUE, RED, GREEN, GOLD, INK)[pieces.index(each[3]) % 5]
            size = 150 / max(len(xs), len(ys)) / max(len(each[3][:6]), 2)
            ax.text(xs.index(each[1]), ys.index(each[2]), each[3][:6], c=color, size=size, **style)
        elif true:
            listed.append(fact)
    text = textwrap.fill(" ".join(listed), 60, max_lines=2 if cells else 25)
    if cells:
        ax.set_title(text, size=9, parse_math=False)
    else:
        ax.text(0, 0, text, size=9, **style)
