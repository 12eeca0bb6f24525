"""Level generators for the bundled games. A game's levels all have one size."""

from collections.abc import Callable, Iterable

import numpy as np

from morl.core.seeds import Draws


class _Sketch:
    def __init__(self, draws: Draws, columns: int, rows: int, walls: bool = False) -> None:
        self.draws, self.cells = draws, np.full((rows, columns), "w" if walls else " ")
        self.cells[1:-1, 1:-1] = " "

    def scatter(self, symbols: Iterable[str], *area: slice | int) -> None:
        """Put each symbol on an empty cell of some rows and columns, while there are any."""
        allowed = np.zeros(self.cells.shape, bool)
        allowed[area] = True
        empty = self.draws.shuffled(np.argwhere(allowed & (self.cells == " ")).tolist())
        for symbol, (row, column) in zip(symbols, empty, strict=False):
            self.cells[row, column] = symbol

    def runs(self, row: int, symbol: str, lengths: range, gaps: range) -> None:
        column = self.draws.below(gaps[-1])
        while column < self.cells.shape[1]:
            length = self.draws.choice(lengths)
            self.cells[row, column : column + length] = symbol
            column += length + self.draws.choice(gaps)

    def reaches_all(self, blocking: str) -> bool:
        """Whether the avatar can walk to every cell that does not block."""
        from scipy.ndimage import label

        return bool(label(~np.isin(self.cells, list(blocking)))[1] == 1)

    def __str__(self) -> str:
        return "\n".join("".join(row) for row in self.cells)


def _aliens(draws: Draws) -> str:
    level = _Sketch(draws, 24, 11)
    level.cells[0, draws.below(4)] = draws.choice("12")
    for row in (7, 8):
        level.runs(row, "=", range(2, 5), range(3, 6))
    level.scatter("A", 10)
    return str(level)


def _seaquest(draws: Draws) -> str:
    level = _Sketch(draws, 20, 9)
    level.cells[0] = "~"
    level.scatter("S" * (2 + draws.below(3)), slice(2, 8), 19)
    level.scatter("W" * (2 + draws.below(2)), slice(2, 8), 0)
    level.scatter("DD", 8, slice(2, 18))
    level.scatter("A", slice(1, 5), slice(6, 14))
    return str(level)


def _missilecommand(draws: Draws) -> str:
    level = _Sketch(draws, 22, 12, walls=True)
    level.cells[0, 1:-1] = " "
    level.scatter([draws.choice("vvvV") for _ in range(4 + draws.below(3))], 0)
    level.scatter("C" * (2 + draws.below(3)), 10)
    level.scatter("A", slice(5, 8), slice(6, 16))
    return str(level)


def _boulderdash(draws: Draws) -> str:
    while True:
        level = _Sketch(draws, 24, 13, walls=True)
        for symbol in "cb":
            row, column = 7 + draws.below(4), 1 + draws.below(19)
            level.cells[row : row + 2, column : column + 3] = "_"
            level.cells[row, column] = symbol
        level.runs(4 + draws.below(3), "w", range(3, 6), range(5, 9))
        level.cells[:, [0, -1]] = "w"
        level.scatter("A", slice(1, 3))
        level.scatter("E" + "*" * 16 + "O" * 22)
        level.cells[level.cells == " "] = ":"
        if level.reaches_all("wO"):
            return str(level)


def _frogs(draws: Draws) -> str:
    level = _Sketch(draws, 22, 11)
    level.cells[[0, 10]], level.cells[2:5], level.cells[6:9] = "w", "~", "."
    for row in range(2, 5):
        level.runs(row, "=", range(3, 6), range(3, 6))
        level.cells[row, -1] = "s"
    for row in range(6, 9):
        level.runs(row, draws.choice("rRlL"), range(1, 4), range(4, 7))
    level.scatter("G", 1, slice(4, 16))
    level.scatter("wwwww", 5)
    level.scatter("A", 9, slice(4, 18))
    return str(level)


def _zelda(draws: Draws) -> str:
    while True:
        level = _Sketch(draws, 13, 9, walls=True)
        level.scatter("A", slice(1, 8), slice(1, 3))
        level.scatter([draws.choice("123") for _ in range(3)], slice(1, 8), slice(5, 12))
        level.scatter("KD" + "w" * (8 + draws.below(7)))
        if level.reaches_all("wD") and level.reaches_all("w"):
            return str(level)


def _waitforbreakfast(draws: Draws) -> str:
    while True:
        level = _Sketch(draws, 11, 8, walls=True)
        row, column = 2 + draws.below(3), 2 + draws.below(7)
        level.cells[0, column], level.cells[7, 1 + draws.below(9)] = "K", "X"
        level.cells[1:row, column] = "_"  # the waiter cannot find a way round anything
        level.cells[row, column], level.cells[row, column + draws.choice((-1, 1))] = "T", "h"
        level.scatter("A", 6)
        level.scatter("ooo")
        if level.reaches_all("woTKX"):
            return str(level).replace("_", ".").replace(" ", ".")


def _superman(draws: Draws) -> str:
    level = _Sketch(draws, 20, 13)
    level.cells[[0, 12]] = "w"
    level.cells[11, [0, 19]] = "1", "2"
    level.scatter("AJ", 11, slice(3, 17))
    for column in range(2, 16, 5):
        top = 3 + draws.below(3)
        level.cells[top:9, column : column + 2 + draws.below(2)] = "B"
        level.scatter("p" * (1 + draws.below(2)), top - 1, slice(column, column + 2))
    return str(level)


GENERATORS: dict[str, Callable[[Draws], str]] = {
    "aliens": _aliens,
    "boulderdash": _boulderdash,
    "frogs": _frogs,
    "missilecommand": _missilecommand,
    "seaquest": _seaquest,
    "superman": _superman,
    "waitforbreakfast": _waitforbreakfast,
    "zelda": _zelda,
}
