"""Makes a level, as text, from a seed, a type and a difficulty."""

from morl.benchmarks.mario.symbols import HEIGHT
from morl.core.seeds import Draws

OVERGROUND, UNDERGROUND, CASTLE = range(3)


def generate(seed: int, level_type: int, difficulty: int, width: int) -> list[str]:
    builder = _Builder(Draws("mario level", seed, level_type, difficulty), difficulty, width + 50)
    sections = {
        builder.flat: 20,
        builder.hills: 10 * (level_type == OVERGROUND),
        builder.pipes: 2 + difficulty,
        builder.gap: 2 * difficulty,
        builder.cannons: max(0, 5 * difficulty - 10),
    }
    urn = [section for section, weight in sections.items() for _ in range(weight)]
    builder.ground(10 + builder.draws.below(5))
    while builder.x < builder.length - 64:
        builder.draws.choice(urn)()
    exit_column = builder.x + 8
    builder.ground(builder.length - builder.x)
    builder.rows[builder.floor - 1][exit_column] = "!"
    if level_type != OVERGROUND:
        builder.ceiling(level_type)
    return ["".join(row) for row in builder.rows]


class _Builder:
    """Sections are added from left to right. No step up is higher than a jump."""

    def __init__(self, draws: Draws, difficulty: int, length: int) -> None:
        self.draws, self.difficulty, self.length = draws, difficulty, length
        self.rows = [[" "] * length for _ in range(HEIGHT)]
        self.x, self.floor = 0, HEIGHT - 2

    def ground(self, length: int, level: bool = False) -> range:
        if not level:
            self.floor = max(HEIGHT - 1 - self.draws.below(4), self.floor - 2)
        columns = range(self.x, self.x + length)
        for x in columns:
            self._column(x, self.floor, HEIGHT, "7")
        self.x += length
        return columns

    def flat(self) -> None:
        columns = self.ground(2 + self.draws.below(10))
        if len(columns) > 5:
            self._decorate(columns[1:-1], self.floor)

    def hills(self) -> None:
        columns, top = self.ground(10 + self.draws.below(10)), self.floor
        self._enemies(columns[1:-1], top)
        while (top := top - 2 - self.draws.below(2)) > 3 and len(columns) > 4:
            length = 3 + self.draws.below(min(5, len(columns) - 4))
            first = 1 + self.draws.below(len(columns) - length - 1)
            columns = columns[first : first + length]
            for x in columns:
                self.rows[top][x] = "1"
            self._enemies(columns, top)
        for x in columns:
            self.rows[max(top, 1)][x] = "$"

    def pipes(self) -> None:
        columns = self.ground(6 + self.draws.below(10))
        x = columns[0] + 2 + self.draws.below(2)
        while x + 2 < columns[-1]:
            top = self.floor - 2 - self.draws.below(2)
            for each in (x, x + 1):
                self._column(each, top, self.floor, "|")
            if self.draws.below(11) <= self.difficulty:
                self.rows[top - 1][x] = "f"
            x += 4 + self.draws.below(3)

    def gap(self) -> None:
        run_up = 2 + self.draws.below(4)
        self.ground(run_up)
        self.x += 2 + self.draws.below(2)
        self.ground(run_up, level=True)

    def cannons(self) -> None:
        columns = self.ground(4 + self.draws.below(8))
        for x in columns[2 : -1 : 3 + self.draws.below(3)]:
            top = self.floor - 1 - self.draws.below(3)
            self._column(x, top, self.floor, "7")
            self.rows[top][x] = "C"

    def ceiling(self, level_type: int) -> None:
        """Uneven underground, and low and level in a castle."""
        depth = 0
        for x in range(self.length):
            if x % 6 == 0:
                depth = 3 if level_type == CASTLE else 1 + self.draws.below(3)
            self._column(x, 0, depth, "7")

    def _decorate(self, columns: range, floor: int) -> None:
        self._enemies(columns, floor)
        for x in columns[self.draws.below(3) : len(columns) - self.draws.below(3)]:
            self.rows[floor - 2][x] = "$"
        for x in columns[self.draws.below(3) : len(columns) - self.draws.below(3)]:
            self.rows[floor - 4][x] = self.draws.choice("bbbbbbbc???Pp")

    def _enemies(self, columns: range, floor: int) -> None:
        kinds = "g" if self.difficulty < 1 else "gkr" if self.difficulty < 3 else "gkrs"
        for x in columns:
            if self.draws.below(35) <= self.difficulty:
                kind, winged = self.draws.choice(kinds), self.draws.below(35) < self.difficulty
                self.rows[floor - 1][x] = kind.upper() if winged else kind

    def _column(self, x: int, top: int, end: int, symbol: str) -> None:
        for y in range(top, end):
            self.rows[y][x] = symbol
