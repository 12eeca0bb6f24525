"""The Pareto backup (White, 1982), with sums and unions thinned to a resolution.

Each thinning notes the most that a dropped vector exceeds the one that stands for it. Those losses,
taken as rewards, bound how far the true front can lie beyond the result.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from morl.core.arrays import Flags, Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.tabular import END, Moves, TabularModel
from morl.reference.induction import optimise
from morl.reference.sets.iteration import Precision, ValueSets, precision_for
from morl.reference.sets.nodes import (
    MAX_SET,
    Nodes,
    available,
    close_set,
    copy_settled,
    fill_node,
)


class _Scratch(NamedTuple):
    sums: Floats  # (2, MAX_SET + 1, d): partial sums before and after an outcome
    choices: Ints  # (2, MAX_SET + 1, most outcomes): the nodes that were summed
    scores: Floats
    order: Ints
    kept: Flags
    losses: Floats  # per state: the most that one of its backups has lost
    loss: Floats  # one entry: of the present thinning
    counters: Ints  # the comparisons left, and the vector that last stood for another


def pareto_sets(model: TabularModel, resolution: float, max_work: int) -> tuple[ValueSets, float]:
    """Every state's set, and how far the true front may lie beyond `ValueSets.values`."""
    precision, size = precision_for(model, resolution), MAX_SET + 1
    scratch = _Scratch(
        sums=np.zeros((2, size, model.n_objectives)),
        choices=np.zeros((2, size, np.diff(model.moves.offsets).max()), dtype=np.int32),
        scores=np.zeros(size),
        order=np.zeros(size, dtype=np.int64),
        kept=np.zeros(size, dtype=np.bool_),
        losses=np.zeros(model.n_states + 1),
        loss=np.zeros(1),
        counters=np.array([max_work, 0]),
    )
    sets = ValueSets(model, partial(_sweep, scratch, precision))
    if not resolution or not scratch.losses.any():
        return sets, 0.0
    losses = np.repeat(scratch.losses[:-1, None], model.n_actions, axis=1)
    return sets, optimise(model, losses, resolution / 100).bound + scratch.losses[-1] / model.gamma


@kernel
def _sweep(
    scratch: _Scratch,
    precision: Precision,
    moves: Moves,
    nodes: Nodes,
    spans: Ints,
    new_spans: Ints,
    states: Ints,
) -> int:
    n_actions = moves.legal.shape[1]
    for done, state in enumerate(states):
        first = nodes.size[0]
        if len(nodes.pairs) - first <= MAX_SET:
            return done
        end = copy_settled(nodes, spans[state], precision.settled)
        n_copied, loss = end - first, 0.0
        for action in range(n_actions):
            if not available(moves, spans, state, action):
                continue
            pair = state * n_actions + action
            side, count, lost = _add_outcomes(
                scratch, precision.tolerance, moves, nodes, spans, pair
            )
            scratch.loss[0] = 0.0
            for member in range(count):
                for outcome in range(moves.offsets[pair + 1] - moves.offsets[pair]):
                    nodes.children[end, outcome] = scratch.choices[side, member, outcome]
                fill_node(moves, nodes, end, pair)
                end += _is_new(scratch, nodes.values[first : end + 1], precision.tolerance)
                if end - first == MAX_SET:
                    return -1
            if count < 0 or scratch.counters[0] < 0:
                return -1
            loss = max(loss, lost + scratch.loss[0])
        scratch.losses[state] = max(scratch.losses[state], loss)
        _mark_undominated(scratch, nodes.values[first:end], precision.rounding)
        close_set(nodes, scratch.kept[: end - first], n_copied, new_spans[state])
    return len(states)


@kernel
def _add_outcomes(
    scratch: _Scratch, slack: float, moves: Moves, nodes: Nodes, spans: Ints, pair: int
) -> tuple[int, int, float]:
    """The thinned Minkowski sum over a pair's outcomes: its side, its size or -1, and its loss."""
    sums, choices, d = scratch.sums, scratch.choices, nodes.values.shape[1]
    side, count, lost, low = 0, 1, 0.0, moves.offsets[pair]
    sums[0, 0, :] = 0.0
    for link in range(low, moves.offsets[pair + 1]):
        after, weight = moves.successors[link], moves.gamma * moves.probabilities[link]
        if after == END:
            continue
        alone = moves.offsets[pair + 1] == low + 1  # then the union's thinning is enough
        size, scratch.loss[0] = 0, 0.0
        _order_by_sum(scratch, nodes, spans[after, 0], spans[after, 1])
        for child in scratch.order[: spans[after, 1] - spans[after, 0]]:
            for member in range(count):
                for j in range(d):
                    sums[1 - side, size, j] = (
                        sums[side, member, j] + weight * nodes.values[child, j]
                    )
                if alone or _is_new(scratch, sums[1 - side, : size + 1], slack):
                    for outcome in range(link - low):
                        choices[1 - side, size, outcome] = choices[side, member, outcome]
                    choices[1 - side, size, link - low] = child
                    size += 1
                    if size == MAX_SET:
                        return side, -1, lost
            if scratch.counters[0] < 0:
                return side, -1, lost
        side, count, lost = 1 - side, size, lost + scratch.loss[0]
        if not alone:
            count = _drop_dominated(scratch, sums[side, :size], choices[side])
    return side, count, lost


@kernel
def _order_by_sum(scratch: _Scratch, nodes: Nodes, first: int, end: int) -> None:
    """Put high sums first, because a vector that comes early stands for those near it."""
    for placed in range(end - first):
        score, place = nodes.values[first + placed].sum(), placed
        while place and scratch.scores[place - 1] < score:
            scratch.scores[place] = scratch.scores[place - 1]
            scratch.order[place] = scratch.order[place - 1]
            place -= 1
        scratch.scores[place], scratch.order[place] = score, first + placed


@kernel(inline=True)
def _excess(vectors: Floats, row: int, rival: int) -> float:
    excess = -np.inf
    for j in range(vectors.shape[1]):
        excess = max(excess, vectors[row, j] - vectors[rival, j])
    return excess


@kernel
def _is_new(scratch: _Scratch, vectors: Floats, slack: float) -> bool:
    """Whether no other vector stands for the last. The search starts where the last one ended."""
    last = len(vectors) - 1
    rival = scratch.counters[1] if scratch.counters[1] < last else 0
    for tried in range(last):
        excess = _excess(vectors, last, rival)
        if excess <= slack:
            scratch.loss[0] = max(scratch.loss[0], excess)
            scratch.counters[0] -= tried + 4
            scratch.counters[1] = rival
            return False
        rival = rival + 1 if rival + 1 < last else 0
    scratch.counters[0] -= last + 4
    return True


@kernel
def _mark_undominated(scratch: _Scratch, vectors: Floats, rounding: float) -> None:
    """Only a later vector can dominate, since each was new when it came."""
    for row in range(len(vectors)):
        rival = row + 1
        while rival < len(vectors) and _excess(vectors, row, rival) > rounding:
            rival += 1
        scratch.kept[row] = rival == len(vectors)
        scratch.counters[0] -= rival - row


@kernel
def _drop_dominated(scratch: _Scratch, vectors: Floats, choices: Ints) -> int:
    _mark_undominated(scratch, vectors, 0.0)
    count = 0
    for row in range(len(vectors)):
        if scratch.kept[row]:
            for j in range(vectors.shape[1]):
                vectors[count, j] = vectors[row, j]
            for outcome in range(choices.shape[1]):
                choices[count, outcome] = choices[row, outcome]
            count += 1
    return count
