"""The walker. The state is its row and column, and a bit for each item taken."""

from typing import NamedTuple

from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters

ROW, COLUMN, TAKEN = range(3)
LEFT, UP, RIGHT, DOWN = range(4)
FLOOR, WALL, GOAL = -1, -2, -3


@rules_parameters
class Params(NamedTuple):
    cells: Ints  # an item's number, or FLOOR, WALL or GOAL
    kinds: Ints  # each item's objective
    start_row: int
    start_column: int


@kernel
def start(params: Params, state: Ints, outcome: int) -> None:
    state[ROW], state[COLUMN], state[TAKEN] = params.start_row, params.start_column, 0


@kernel(inline=True)
def apply(
    params: Params, state: Ints, action: int, outcome: int, rng: Stream, reward: Floats
) -> bool:
    row = state[ROW] + int(action == DOWN) - int(action == UP)
    column = state[COLUMN] + int(action == RIGHT) - int(action == LEFT)
    rows, columns = params.cells.shape
    if not (0 <= row < rows and 0 <= column < columns) or params.cells[row, column] == WALL:
        return False
    state[ROW], state[COLUMN] = row, column
    found = params.cells[row, column]
    if found == GOAL:
        reward[0] = reward[1] = reward[2] = 1.0
    elif found >= 0 and not state[TAKEN] >> found & 1:
        state[TAKEN] |= 1 << found
        reward[params.kinds[found]] = 1.0
    return bool(found == GOAL)


@kernel(inline=True)
def observe(params: Params, state: Ints, rng: Stream, observation: Ints) -> None:
    observation[ROW], observation[COLUMN], taken = state[ROW], state[COLUMN], state[TAKEN]
    for item in range(len(params.kinds)):
        observation[2 + item] = taken >> item & 1
