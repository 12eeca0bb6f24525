import itertools

from morl.benchmarks.tetris.pieces import CELLS

SHAPES = CELLS.tolist()


class PlainTetris:
    def __init__(self, width, height, pieces):
        self.width, self.height, self.pieces = width, height, itertools.cycle(pieces)
        self.board = [[0] * width for _ in range(height)]
        self.spawn()

    def cells(self, rotation, x, y):
        return [(x + dx, y + dy) for dx, dy in SHAPES[self.piece][rotation % 4]]

    def fits(self, *place):
        return all(
            0 <= x < self.width and 0 <= y < self.height and not self.board[y][x]
            for x, y in self.cells(*place)
        )

    def spawn(self):
        self.piece, self.landed = next(self.pieces), False
        self.place = 0, self.width // 2 - 2, -min(dy for _, dy in SHAPES[self.piece][0])
        return any(
            self.board[y][x] or self.board[max(y - 1, 0)][x] for x, y in self.cells(*self.place)
        )

    def step(self, action):
        if self.landed:
            ended = self.spawn()
            return self.observe(), 0, ended
        rotation, x, y = self.place
        moved = rotation + (action == 2) - (action == 3), x + (action == 1) - (action == 0)
        if self.fits(*moved, y):
            rotation, x = moved
        while action == 5 and self.fits(rotation, x, y + 1):
            y += 1
        self.landed, cleared = not self.fits(rotation, x, y + 1), 0
        self.place = rotation, x, y + (not self.landed)
        if self.landed:
            for x, y in self.cells(*self.place):
                self.board[y][x] = 1
            kept = [row for row in self.board if not all(row)]
            cleared = self.height - len(kept)
            self.board = [[0] * self.width for _ in range(cleared)] + kept
        return self.observe(), cleared, False

    def observe(self):
        cells = [cell for row in self.board for cell in row]
        for x, y in self.cells(*self.place):
            cells[y * self.width + x] = 1
        return [*cells, *(int(piece == self.piece) for piece in range(7)), self.height, self.width]
