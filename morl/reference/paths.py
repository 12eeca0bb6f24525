"""The Pareto front of a deterministic model, by a forward search over undominated labels.

A label is a path from the start with the discounted reward that it has gathered. Paths grow one
step per round. A label is dropped if another that reached the same state no later would still be
as good after waiting for it at the worst possible reward: whatever the later one does next, the
earlier one can do too, with more time left and less discount.
"""

from typing import NamedTuple

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.finite_policies import Plan
from morl.core.kernel import kernel
from morl.core.solutions import FrontKind, SolutionSet
from morl.core.tabular import END, TabularModel, padded
from morl.errors import TooLargeError
from morl.reference.selection import ROUNDING, front_rows

MAX_LABELS = 4_000_000
MAX_COMPARISONS = 10**9

STATE, PARENT, ACTION, NEXT = range(4)
"""The columns of `links`. NEXT chains the labels of one state that nothing has dominated."""
_NONE, _DROPPED = -1, -2


class Labels(NamedTuple):
    values: Floats
    elapsed: Floats  # the sum of the discounts of the steps taken
    links: Ints


def search_paths(model: TabularModel, kind: FrontKind) -> SolutionSet:
    """The exact front of a deterministic model, with a plan for each point."""
    worst = model.rewards.min(axis=(0, 1)).clip(max=0)
    successors = model.successors.reshape(model.n_states, model.n_actions)
    labels = Labels(np.zeros((1, len(worst))), np.zeros(1), np.full((1, 4), _NONE, dtype=np.int32))
    heads = np.full(model.n_states, _NONE, dtype=np.int32)
    labels.links[0, STATE], heads[model.start_states[0]] = model.start_states[0], 0
    first, size, steps, comparisons = 0, 1, 0, 0
    while first < size and steps != model.horizon:
        room = size + (size - first) * model.n_actions
        if size > MAX_LABELS or comparisons > MAX_COMPARISONS:
            raise TooLargeError(
                f"the exact front needs over {size:,} paths after {steps} steps: "
                "shorten the horizon or use a smaller instance"
            )
        if room > len(labels.links):
            labels = Labels._make(padded(each, 2 * room) for each in labels)
        new_size, compared = _extend(
            successors, model.rewards, worst, model.gamma**steps, labels, heads, first, size
        )
        first, size, steps, comparisons = size, new_size, steps + 1, comparisons + compared

    # An unfinished path counts with the worst reward up to the horizon. If that is undominated,
    # no way of going on earns more, so any will do.
    unfinished = labels.links[:size, STATE] != END
    remaining = unfinished * (model.discounted_length - labels.elapsed[:size])
    values = labels.values[:size] + remaining[:, None] * worst
    order = np.argsort(unfinished, kind="stable")
    rows = order[front_rows(values[order], kind)]
    plans = tuple(_plan(labels.links, row) for row in rows)
    return SolutionSet(values[rows], plans, kind, error=0.0, method="search over paths")


def _plan(links: Ints, label: int) -> Plan:
    actions = []
    while label > 0:
        actions.append(int(links[label, ACTION]))
        label = links[label, PARENT]
    return Plan(np.array(actions[::-1] or [0]))


@kernel
def _extend(
    successors: Ints,
    rewards: Floats,
    worst: Floats,
    discount: float,
    labels: Labels,
    heads: Ints,
    first: int,
    last: int,
) -> tuple[int, int]:
    """Extend the labels from `first` up to `last`; gives the new size and the comparisons made."""
    values, elapsed, links = labels
    size, comparisons = last, 0
    for parent in range(first, last):
        state = links[parent, STATE]
        if state < 0:
            continue
        for action in range(successors.shape[1]):
            for objective in range(len(worst)):
                gain = discount * rewards[state, action, objective]
                values[size, objective] = values[parent, objective] + gain
            elapsed[size] = elapsed[parent] + discount
            successor, covered = successors[state, action], False
            rival, previous = _NONE if successor == END else heads[successor], _NONE
            while rival != _NONE and not covered:
                comparisons += 1
                covered, covers = _compare(labels, worst, rival, size)
                if covers and not covered:
                    if previous == _NONE:
                        heads[successor] = links[rival, NEXT]
                    else:
                        links[previous, NEXT] = links[rival, NEXT]
                    if rival >= last:  # an earlier one has a head start, and goes on
                        links[rival, STATE] = _DROPPED
                else:
                    previous = rival
                rival = links[rival, NEXT]
            if not covered:
                links[size, STATE], links[size, PARENT] = successor, parent
                links[size, ACTION] = action
                if successor != END:
                    links[size, NEXT], heads[successor] = heads[successor], size
                size += 1
    return size, comparisons


@kernel(inline=True)
def _compare(labels: Labels, worst: Floats, earlier: int, later: int) -> tuple[bool, bool]:
    """Whether the earlier label is as good as the later one, and the other way round."""
    wait = labels.elapsed[later] - labels.elapsed[earlier]
    covered = covers = True
    for objective in range(len(worst)):
        own, penalty = labels.values[later, objective], wait * worst[objective]
        lead = labels.values[earlier, objective] + penalty - own
        slack = 0.1 * ROUNDING * (abs(own) - penalty)
        covered &= lead >= -slack
        covers &= lead <= slack
    return covered, covers
