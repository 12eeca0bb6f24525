"""Shortest ways between the free cells of a level, for the sprites that find paths."""

import numpy as np

from morl.benchmarks.vgdl.layout import DOWN, LEFT, MOVE_X, MOVE_Y, RIGHT, UP
from morl.core.arrays import Flags, Ints
from morl.core.compile.kernel import kernel
from morl.errors import TooLargeError

_MOST_NODES = 4096
_MOVES = UP, DOWN, LEFT, RIGHT


def route_tables(free: Flags) -> tuple[Ints, Ints]:
    """Each cell's node or -1, and the first move from each node to each other, or none."""
    count = int(free.sum())
    if count > _MOST_NODES:
        raise TooLargeError(f"path-finding sprites allow {_MOST_NODES} free cells, not {count}")
    nodes = np.full(free.shape, -1, dtype=np.int32)
    nodes[free] = np.arange(count)
    framed, (rows, columns) = np.pad(nodes, 1, constant_values=-1), np.nonzero(free)
    beside = [framed[rows + 1 + MOVE_Y[move], columns + 1 + MOVE_X[move]] for move in _MOVES]
    neighbours, routes = np.stack(beside, axis=1), np.zeros((count, count), dtype=np.int32)
    heap = np.zeros(count, dtype=np.int32)
    for start in range(count):
        _search(neighbours, start, routes[start], heap, np.full(count, -1, dtype=np.int32))
    return nodes, routes


@kernel
def _search(neighbours: Ints, start: int, moves: Ints, heap: Ints, distance: Ints) -> None:
    # A queue would do, but GVGAI's choice among equally short ways is that of a binary heap.
    heap[0], distance[start], size = start, 0, 1
    while size:
        node, last = heap[0], heap[size - 1]
        size -= 1
        place = 0
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size and distance[heap[child + 1]] < distance[heap[child]]:
                child += 1
            if distance[last] <= distance[heap[child]]:
                break
            heap[place], place = heap[child], child
        heap[place] = last
        for side in range(4):
            other = neighbours[node, side]
            if other >= 0 and distance[other] < 0:
                distance[other] = distance[node] + 1
                moves[other] = _MOVES[side] if node == start else moves[node]
                heap[size] = other
                size += 1
