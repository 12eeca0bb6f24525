"""Pareto value iteration for two objectives, in which a set can hold very many vectors.

A set is a staircase: its first objective descends and its second ascends. Each state is backed up
once for each number of steps left that makes a difference to it, so just once where no state can
recur. A thinned set carries a bound on how far the true one lies beyond it.
"""

from typing import Any, NamedTuple

import numpy as np

from morl.core.arrays import Floats, Ints, record
from morl.core.compile.kernel import kernel
from morl.core.solutions import SolutionSet
from morl.core.tabular import Moves, TabularModel
from morl.core.world import NO_HORIZON
from morl.errors import TooLargeError
from morl.reference.induction import state_tracker
from morl.reference.selection import ROUNDING
from morl.reference.sets.nodes import reachable
from morl.reference.sets.policies import shared_controllers

MAX_SET = 300_000
MAX_BYTES = 2**28

_WORK_PER_LINK = 20_000  # Python's share
_WORK_PER_CALL = 10**8
_WORK_PER_SORTED = 20
_BUCKETS_PER_VECTOR = 8


class _Set(NamedTuple):
    values: Floats
    first: int  # the node of its first vector; the others follow
    loss: float


def two_objective_front(model: TabularModel, width: int | None, max_work: int) -> SolutionSet:
    """The Pareto front, exact or with sets that are thinned to about `width` vectors."""
    state_tracker(model)  # refuses a model whose states no policy could tell apart
    search = _Search(model, width, max_work)
    for left, state in search.plan():
        search.back_up(state, left)
    return search.front(search.back_up(model.n_states, (model.horizon or NO_HORIZON) + 1))


def is_acyclic(model: TabularModel) -> bool:
    return bool(_heights(model).max() < NO_HORIZON)


def _heights(model: TabularModel) -> Ints:
    heights = np.append(np.full(model.n_states, NO_HORIZON), 0)
    _measure_heights(model.moves, heights)
    return heights


class _Search:
    def __init__(self, model: TabularModel, width: int | None, max_work: int) -> None:
        self._model, self._moves, self._width = model, model.moves, width
        self._max_work, self._tally = max_work, record(work=max_work, row=0, filled=0)
        self._heights = _heights(model)
        self._ended = _Set(np.zeros((1, 2)), 0, 0.0)
        self._sets: dict[tuple[int, int], _Set] = {}
        self._outcomes = int(np.diff(self._moves.offsets).max())
        self._pairs, self._size = [np.array([-1])], 1
        self._children = [np.zeros((1, self._outcomes), dtype=np.int32)]

    def _spend(self, work: int) -> None:
        self._tally.work -= work
        if self._tally.work < 0:
            raise TooLargeError("the sets of two objectives are too much work")

    def plan(self) -> list[tuple[int, int]]:
        """The steps left and the state of each set that is needed, those without children first."""
        model, n = self._model, self._model.n_states
        if model.horizon is None and self._heights.max() > n:
            raise TooLargeError("episodes can go on for ever")
        keys = [self._key(start, model.horizon or NO_HORIZON) for start in model.start_states]
        known, offsets = set(keys), model.offsets[:: model.n_actions]
        for left, state in keys:
            successors = model.successors[offsets[state] : offsets[state + 1]]
            self._spend(len(successors) * _WORK_PER_LINK)
            reached = {self._key(after, left - 1) for after in successors.tolist()} - known
            keys += [key for key in reached if key[0]]
            known |= reached
        return sorted(keys)

    def _key(self, state: int, left: int) -> tuple[int, int]:
        return min(left, int(self._heights[state])), int(state)

    def back_up(self, state: int, left: int) -> _Set:
        moves, n_actions = self._moves, self._model.n_actions
        pairs = state * n_actions + np.flatnonzero(moves.legal[state])
        values, children, losses = zip(*(self._act(int(pair), left) for pair in pairs), strict=True)
        union = np.vstack(values)
        resolution = self._resolution(len(union), np.ptp(union, axis=0))
        rows = self._staircase(union, resolution)
        self._pairs.append(np.repeat(pairs, [len(each) for each in values])[rows])
        self._children.append(np.vstack(children)[rows])
        found = self._sets[left, state] = _Set(union[rows], self._size, max(losses) + resolution)
        self._size += len(rows)
        if self._size * (24 + 4 * self._outcomes) > MAX_BYTES:
            raise TooLargeError(f"the sets outgrew {MAX_BYTES >> 20} MiB")
        return found

    def _act(self, pair: int, left: int) -> tuple[Floats, Ints, float]:
        """The values of an action, the node for each of its outcomes, and the loss."""
        moves, (state, action) = self._moves, divmod(pair, self._model.n_actions)
        gamma = moves.gamma if state < self._model.n_states else 1.0  # the root's step is not real
        values, children, loss = moves.rewards[state, action][None], self._children[0], 0.0
        for outcome, link in enumerate(range(moves.offsets[pair], moves.offsets[pair + 1])):
            key = self._key(moves.successors[link], left - 1)
            after = self._sets[key] if key[0] else self._ended
            weight = gamma * moves.probabilities[link]
            added = weight * after.values
            ours, theirs, lost = self._sum(values, added)
            values, children = values[ours] + added[theirs], children[ours]
            children[:, outcome] = after.first + theirs
            loss += weight * after.loss + lost
        return values, children, loss

    def _resolution(self, count: int, ranges: Floats) -> float:
        return ranges.min() / self._width if self._width and count > self._width else 0.0

    def _sum(self, a: Floats, b: Floats) -> tuple[Ints, Ints, float]:
        """The rows of `a` and of `b` whose sums cover all sums, and to within how much."""
        if len(a) > len(b):
            theirs, ours, loss = self._sum(b, a)
            return ours, theirs, loss
        if len(a) == 1:
            return np.zeros(len(b), dtype=np.int64), np.arange(len(b)), 0.0
        if 4 * len(a) * len(b) > self._max_work:
            raise TooLargeError(f"a sum of {len(a):,} by {len(b):,} vectors is too much work")
        ranges, tally = abs(a[0] - a[-1]) + abs(b[0] - b[-1]), self._tally
        resolution = self._resolution(len(a) * len(b), ranges)
        levels = np.full(_BUCKETS_PER_VECTOR * len(b) + 1, -np.inf)
        # In a shuffled order, few sums are kept only to be dominated later.
        order = np.random.default_rng(0).permutation(len(a))
        kept, tally.row = np.zeros((0, 2), dtype=np.int32), 0
        while tally.row < len(a):
            found = np.empty((2 * len(kept) + 8 * len(b), 2), dtype=np.int32)
            found[: len(kept)], tally.filled = kept, len(kept)
            _add_sums(a, b, order, resolution, levels, found, tally)
            found = found[: tally.filled]
            kept = found[self._staircase(a[found[:, 0]] + b[found[:, 1]], 0.0)]
        return kept[:, 0], kept[:, 1], resolution

    def _staircase(self, values: Floats, resolution: float) -> Ints:
        """The fewest rows that cover all to within the resolution, or to within rounding."""
        self._spend(_WORK_PER_SORTED * len(values))
        rows = np.argsort(-values[:, 0], kind="stable")
        rows = rows[: _thin(values, rows, resolution)]
        if len(rows) > MAX_SET:
            raise TooLargeError(f"a set outgrew {MAX_SET:,} vectors")
        return rows

    def front(self, root: _Set) -> SolutionSet:
        pairs, children = np.concatenate(self._pairs), np.vstack(self._children)
        roots = root.first + np.arange(len(root.values))
        used = reachable(children, np.array([[root.first, self._size]]))[1:]
        policies = shared_controllers(self._model, pairs, children, used, roots)
        method = "Pareto value iteration" + (", thinned" if root.loss else "")
        return SolutionSet(root.values, tuple(policies), error=float(root.loss), method=method)


@kernel
def _measure_heights(moves: Moves, heights: Ints) -> None:
    """Fill in the most steps that an episode can last from each state, where there is a most.

    END indexes the last entry, which is 0.
    """
    n_actions, changed = moves.legal.shape[1], True
    while changed:
        changed = False
        for state in range(len(heights) - 2, -1, -1):
            low, high = moves.offsets[state * n_actions], moves.offsets[(state + 1) * n_actions]
            height = 0
            for after in moves.successors[low:high]:
                height = max(height, heights[after] + 1)
            if height < heights[state]:
                heights[state], changed = height, True


@kernel
def _thin(values: Floats, rows: Ints, resolution: float) -> int:
    """Move a cover to the front of `rows`, which descend in the first objective; gives its size."""
    count, place, level = 0, 0, -np.inf
    while place < len(rows):
        best, x = rows[place], values[rows[place], 0]
        place += 1
        if values[best, 1] > level:
            least = x - resolution - 0.1 * ROUNDING * abs(x)
            while place < len(rows) and values[rows[place], 0] >= least:
                if values[rows[place], 1] > values[best, 1]:
                    best = rows[place]
                place += 1
            level = values[best, 1] + resolution + 0.1 * ROUNDING * abs(values[best, 1])
            rows[count] = best
            count += 1
    return count


@kernel
def _add_sums(
    a: Floats, b: Floats, order: Ints, resolution: float, levels: Floats, found: Ints, tally: Any
) -> None:
    """Append pairs of rows whose sums are not known to be covered, while there is room.

    The first objective is cut into buckets, counted down from the top. A sum is covered if its
    second objective is at most its bucket's level.
    """
    top, last = a[0, 0] + b[0, 0], len(levels) - 1
    scale = last / max(top - (a[-1, 0] + b[-1, 0]), 1e-300)
    size, work = tally.filled, 0
    while tally.row < len(order) and size + len(b) <= len(found) and work < _WORK_PER_CALL:
        i, j = order[tally.row], 0
        while j < len(b):
            x, y = a[i, 0] + b[j, 0], a[i, 1] + b[j, 1]
            level = levels[int(min(max((top - x) * scale, 0.0), last))]
            if y <= level:  # and so are all later sums up to that level
                stride = 1
                while j + stride < len(b) and a[i, 1] + b[j + stride, 1] <= level:
                    j += stride
                    stride *= 2
            else:
                found[size, 0], found[size, 1] = i, j
                size += 1
                reach = (top - x - resolution) * scale
                bucket = 0 if reach < 0 else int(min(reach, last)) + 1
                while bucket <= last and levels[bucket] < y + resolution:
                    levels[bucket] = y + resolution
                    bucket += 1
                    work += 1
            j += 1
            work += 4
        tally.row += 1
    tally.filled = size
    tally.work -= work
