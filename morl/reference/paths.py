"""The Pareto front of a deterministic model, by a forward search over undominated labels.

A label is a path from the start with the discounted reward that it has gathered. Paths grow one
step per round. A label is dropped if another that reached the same state no later would still be
as good after waiting for it at the worst possible reward: whatever the later one does next, the
earlier one can do too, with more time left and less discount.

The thinned search also merges labels of one state and step that lie close together, as A*pex does
(Zhang et al., 2022). The survivor keeps the ceiling of all that it stands for, so the loss is
known.
"""

from typing import NamedTuple

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.finite_policies import Plan
from morl.core.policy import Policy
from morl.core.solutions import FrontKind, SolutionSet
from morl.core.tabular import END, Moves, TabularModel, padded
from morl.errors import TooLargeError
from morl.metrics import pareto_front
from morl.reference.selection import ROUNDING, front_rows, spread_rows

MAX_LABELS = 4_000_000
MAX_COMPARISONS = 2 * 10**8
MAX_PLANNED_STEPS = 10**7

STATE, PARENT, ACTION, NEXT = range(4)
"""The columns of `links`. NEXT chains the labels of one state that nothing has dominated."""
_NONE, _DROPPED = -1, -2
_OLD_RIVALS = 16


class Labels(NamedTuple):
    values: Floats
    ceilings: Floats
    elapsed: Floats  # the sum of the discounts of the steps taken
    links: Ints


def search_paths(model: TabularModel, kind: FrontKind) -> SolutionSet:
    """The exact front of a deterministic model, with a plan for each point."""
    labels, steps = _grow(model, 0, MAX_COMPARISONS)
    order = np.argsort(labels.links[:, STATE] != END, kind="stable")
    rows = order[front_rows(labels.values[order], kind)]
    if len(rows) * steps > MAX_PLANNED_STEPS:
        raise TooLargeError(f"the exact front has {len(rows):,} plans of up to {steps:,} steps")
    plans = tuple(_plan(labels.links, row, steps) for row in rows)
    return SolutionSet(labels.values[rows], plans, kind, error=0.0, method="search over paths")


def thinned_paths(
    model: TabularModel, width: int, max_comparisons: int, most: int
) -> tuple[list[Policy], Floats]:
    """Up to `most` plans, and vectors that together cover the true front.

    About `width` labels are kept for each state and step.
    """
    labels, steps = _grow(model, width, max_comparisons)
    rows = spread_rows(labels.values, min(most, MAX_PLANNED_STEPS // steps))
    return [_plan(labels.links, row, steps) for row in rows], pareto_front(labels.ceilings)


def _grow(model: TabularModel, width: int, max_comparisons: int) -> tuple[Labels, int]:
    """All labels, each counted to the horizon, and the length of the longest path."""
    worst = model.rewards.min(axis=(0, 1)).clip(max=0)
    spread, length = model.rewards.max(axis=(0, 1)).clip(min=0) - worst, model.discounted_length
    links = np.array([[model.start_states[0], _NONE, _NONE, _NONE]], dtype=np.int32)
    labels = Labels(np.zeros((1, len(worst))), np.zeros((1, len(worst))), np.zeros(1), links)
    heads = np.full(model.n_states, _NONE, dtype=np.int32)
    heads[model.start_states[0]] = 0
    first, size, steps, work = 0, 1, 0, np.array([max_comparisons])
    allowance = 1e-9 * spread.max() if width else 0.0
    while first < size and steps != model.horizon:
        elapsed, discount = labels.elapsed[first], model.gamma**steps
        if steps and (length - elapsed) * spread.max() < allowance / 20:
            labels.ceilings[first:size] += (length - elapsed) * spread
            break
        room = size + (size - first) * model.n_actions
        if room > len(labels.links):
            labels = Labels._make(padded(each, room + room // 2) for each in labels)
        states = labels.links[first:size, STATE]
        if width and (crowding := np.bincount(states[states >= 0], minlength=1).max() / width) > 1:
            allowance += discount * spread.max() * (crowding - 1) / width
        new_size = _extend(
            model.moves, worst, discount, allowance, labels, heads, first, size, work
        )
        first, size, steps = size, new_size, steps + 1
        if size > MAX_LABELS or work[0] < 0:
            raise TooLargeError(
                f"the front needs over {size:,} paths after {steps} steps: "
                "shorten the horizon or use a smaller instance"
            )
    # An unfinished path counts with the worst reward up to the horizon. If that is undominated,
    # no way of going on earns more, so any will do.
    labels = Labels._make(each[:size] for each in labels)
    rest = ((labels.links[:, STATE] != END) * (length - labels.elapsed))[:, None] * worst
    return labels._replace(values=labels.values + rest, ceilings=labels.ceilings + rest), steps


def _plan(links: Ints, label: int, steps: int) -> Plan:
    actions = np.zeros(steps, dtype=np.int64)
    return Plan(actions[min(_trace(links, label, actions), steps - 1) :])


@kernel
def _trace(links: Ints, label: int, actions: Ints) -> int:
    """Write a label's path at the end of `actions`; returns where it begins."""
    start = len(actions)
    while label > 0:
        start -= 1
        actions[start], label = links[label, ACTION], links[label, PARENT]
    return start


@kernel
def _extend(
    moves: Moves,
    worst: Floats,
    discount: float,
    allowance: float,
    labels: Labels,
    heads: Ints,
    first: int,
    last: int,
    work: Ints,
) -> int:
    """Extend the labels from `first` up to `last`, while `work` lasts; gives the new size."""
    values, ceilings, elapsed, links = labels
    size, n_actions = last, moves.legal.shape[1]
    for parent in range(first, last):
        state = links[parent, STATE]
        if state < 0 or work[0] < 0:
            continue
        for action in range(n_actions):
            if not moves.legal[state, action]:
                continue
            for objective in range(len(worst)):
                gain = discount * moves.rewards[state, action, objective]
                values[size, objective] = values[parent, objective] + gain
                ceilings[size, objective] = ceilings[parent, objective] + gain
            successor = moves.successors[state * n_actions + action]
            elapsed[size], links[size, STATE] = elapsed[parent] + discount, successor
            links[size, PARENT], links[size, ACTION] = parent, action
            if successor == END or _admit(labels, worst, allowance, heads, last, size, work):
                size += 1
    return size


@kernel(inline=True)
def _admit(
    labels: Labels, worst: Floats, allowance: float, heads: Ints, last: int, new: int, work: Ints
) -> bool:
    """Put the new label on its state's chain, unless another stands for it."""
    links, state = labels.links, labels.links[new, STATE]
    rival, previous, old = heads[state], _NONE, 0
    while rival != _NONE and (old < _OLD_RIVALS or not allowance):
        work[0] -= 1
        old += rival < last
        if allowance and rival >= last and _merge(labels, allowance, rival, new):
            return False
        covered, covers = _compare(labels, worst, rival, new)
        if covered:
            return False
        if not covers:
            previous = rival
        elif previous == _NONE:
            heads[state] = links[rival, NEXT]
        else:
            links[previous, NEXT] = links[rival, NEXT]
        if covers and rival >= last:  # an earlier one has a head start, and goes on
            links[rival, STATE] = _DROPPED
        rival = links[rival, NEXT]
    links[new, NEXT], heads[state] = heads[state], new
    return True


@kernel(inline=True)
def _merge(labels: Labels, allowance: float, rival: int, new: int) -> bool:
    """Join two labels in the rival's place, if the better stays near their joint ceiling."""
    values, ceilings, links = labels.values, labels.ceilings, labels.links
    theirs = ours = 0.0
    for objective in range(values.shape[1]):
        top = max(ceilings[rival, objective], ceilings[new, objective])
        theirs = max(theirs, top - values[rival, objective])
        ours = max(ours, top - values[new, objective])
    if min(ours, theirs) > allowance:
        return False
    kept = new if ours < theirs else rival
    links[rival, PARENT], links[rival, ACTION] = links[kept, PARENT], links[kept, ACTION]
    for objective in range(values.shape[1]):
        values[rival, objective] = values[kept, objective]
        ceilings[rival, objective] = max(ceilings[rival, objective], ceilings[new, objective])
    return True


@kernel(inline=True)
def _compare(labels: Labels, worst: Floats, earlier: int, later: int) -> tuple[bool, bool]:
    """Whether the earlier label's ceiling is as good as the later one's, and the reverse."""
    wait = labels.elapsed[later] - labels.elapsed[earlier]
    covered = covers = True
    for objective in range(len(worst)):
        own, penalty = labels.ceilings[later, objective], wait * worst[objective]
        lead = labels.ceilings[earlier, objective] + penalty - own
        slack = 0.1 * ROUNDING * (abs(own) - penalty)
        covered &= lead >= -slack
        covers &= lead <= slack
    return covered, covers
