"""The exact front of a deterministic model whose contraction has no cycle, from the end backward.

A label is a path from a node onward, with its value and its length. Discounting scales all of a
node's labels alike, so one set serves whenever the node is reached. Length counts as one more
objective, but only where it could carry a path past the horizon.
"""

import contextlib
import functools
from typing import Any, NamedTuple

import numpy as np

from morl.core.arrays import Floats, Ints, record
from morl.core.compile.kernel import kernel
from morl.core.finite_policies import Plan
from morl.core.solutions import FrontKind, SolutionSet
from morl.core.tabular import END, TabularModel, padded
from morl.core.world import NO_HORIZON
from morl.errors import TooLargeError
from morl.reference.contraction import PAIR, STEPS, TARGET, Contraction, Edges
from morl.reference.paths import MAX_PLANNED_STEPS, search_paths
from morl.reference.selection import ROUNDING, front_rows

MAX_BYTES = 2**29
MAX_COMPARISONS = 10**10

EDGE, NEXT, LENGTH = range(3)
"""The columns of `links`: a label takes that edge, and goes on as that label."""

_COMPARISONS_PER_CALL = 10**8


class _Schedule(NamedTuple):
    order: Ints  # the nodes, each before all that it leads to
    most_left: Ints  # by node: the steps to the horizon, after the shortest path there
    least_left: Ints  # and after the longest


class _Terms(NamedTuple):
    """By edge: a label of its target is worth `gains + discounts * values` at its source."""

    gains: Floats  # with their sum as one more column
    discounts: Floats
    least_steps: int  # shorter edges are left out


class _Labels(NamedTuple):
    """Label 0 is the empty path. A node's labels are a span of rows, by descending sum."""

    values: Floats  # with their sum as one more column
    links: Ints
    spans: Ints  # by node, then for END: the first row and the one past the last


class _Heads(NamedTuple):
    """By edge of one node: the next label of its target, in a merge by descending sum."""

    labels: Ints
    sums: Floats  # -inf once there is none
    rivals: Ints  # the label that last dominated one from this edge
    bar: Floats  # (d,): what a rival must reach


def deterministic_front(model: TabularModel, kind: FrontKind) -> SolutionSet:
    """The exact front by either search, beginning with the one that is likely to be quicker."""
    # Without a discount, few paths to any one state are undominated.
    first, second = (search_contracted, search_paths)[:: 1 if model.gamma < 1 else -1]
    with contextlib.suppress(TooLargeError):
        return first(model, kind)
    return second(model, kind)


def search_contracted(model: TabularModel, kind: FrontKind) -> SolutionSet:
    """The exact front with a plan for each point; `TooLargeError` if there is a cycle."""
    contraction = Contraction(model)
    graph, floor = contraction.graph, contraction.floor
    schedule, steps = _schedule(graph, model.horizon or NO_HORIZON), graph.edges[:, STEPS]
    powers = model.gamma ** np.arange(steps.max() + 1.0)
    rewards = model.rewards.reshape(-1, model.n_objectives)[graph.edges[:, PAIR]]
    last = np.r_[0.0, powers][steps, None]  # the discount of an edge's last step
    # Any path earns the floor up to the horizon and what it gathers above that. One that ends the
    # episode is spared the rest of the floor, so those are searched apart, by their real rewards.
    searches = [(last * (rewards - floor), 0, floor * model.discounted_length)]
    if floor.any():
        idling = np.r_[0.0, 0.0, powers.cumsum()][steps, None]
        searches.insert(0, (idling * floor + last * rewards, 1, 0 * floor))

    values: list[Floats] = []
    routes: list[list[int]] = []
    for gains, least_steps, base in searches:
        terms = _Terms(np.column_stack([gains, gains.sum(axis=1)]), powers[steps], least_steps)
        found, links, spans = _search(graph, schedule, terms)
        if links[slice(*spans[0]), LENGTH].sum() > MAX_PLANNED_STEPS:
            raise TooLargeError(f"the exact front has {np.ptp(spans[0]):,} long plans")
        values.append(base + found[slice(*spans[0]), :-1])
        routes += [_route(links, label) for label in range(*spans[0])]
    pooled, actions = np.vstack(values), functools.cache(contraction.actions)
    rows = front_rows(pooled, kind)
    # Where a path that stops short is undominated, no way of going on earns more, so any will do.
    paths = (np.concatenate([actions(edge) for edge in routes[row]]) for row in rows)
    opening = model.legal[model.start_states].argmax(axis=1)
    plans = tuple(Plan(path if len(path) else opening) for path in paths)
    return SolutionSet(pooled[rows], plans, kind, error=0.0, method="search over contracted paths")


def _route(links: Ints, label: int) -> list[int]:
    edges = []
    while label:
        edge, label, _ = links[label].tolist()
        edges.append(edge)
    return edges


def _schedule(graph: Edges, horizon: int) -> _Schedule:
    n, targets = len(graph.states), graph.edges[:, TARGET]
    waiting = np.bincount(targets[targets != END], minlength=n)
    schedule = _Schedule(np.zeros(n, dtype=np.int64), np.full(n, -1), np.full(n, horizon))
    schedule.most_left[0] = horizon
    if waiting[0] or _sort(graph, waiting, schedule) < n:
        raise TooLargeError("a reward can be earned over and over")
    return schedule


@kernel
def _sort(graph: Edges, waiting: Ints, schedule: _Schedule) -> int:
    """Kahn's topological sort; gives the number of nodes that no cycle leads to."""
    order, most_left, least_left = schedule
    head, count = 0, 1
    while head < count:
        node = order[head]
        for edge in range(graph.offsets[node], graph.offsets[node + 1]):
            target, steps = graph.edges[edge, TARGET], graph.edges[edge, STEPS]
            if target != END:
                most_left[target] = max(most_left[target], most_left[node] - steps)
                least_left[target] = min(least_left[target], least_left[node] - steps)
                waiting[target] -= 1
                if not waiting[target]:
                    order[count] = target
                    count += 1
        head += 1
    return count


def _search(graph: Edges, schedule: _Schedule, terms: _Terms) -> _Labels:
    n, width, most = len(graph.states), terms.gains.shape[1], np.diff(graph.offsets).max()
    values, links = np.zeros((1, width)), np.zeros((1, 3), dtype=np.int32)
    spans, limit = np.zeros((n + 1, 2), dtype=np.int64), MAX_BYTES // (values.nbytes + links.nbytes)
    spans[END, 1] = 1
    next_labels, rivals = np.zeros((2, most), dtype=np.int64)
    heads = _Heads(next_labels, np.zeros(most), rivals, np.zeros(width - 1))
    tally = record(left=n, filled=1, room=1024, work=0, most=MAX_COMPARISONS)
    while tally.left:
        if tally.room > limit or tally.work > tally.most:
            raise TooLargeError(f"the front needs over {tally.filled:,} paths")
        if tally.room > len(links):
            values, links = (padded(each, min(2 * tally.room, limit)) for each in (values, links))
        _back_up(graph, schedule, terms, _Labels(values, links, spans), heads, tally)
    return _Labels(values, links, spans)


@kernel
def _back_up(
    graph: Edges, schedule: _Schedule, terms: _Terms, labels: _Labels, heads: _Heads, tally: Any
) -> None:
    """Give some more nodes their labels, unless the tables need `tally.room` rows first."""
    values, links, spans = labels
    until = tally.work + _COMPARISONS_PER_CALL
    while tally.left and tally.work < until:
        node = schedule.order[tally.left - 1]
        low, count = graph.offsets[node], graph.offsets[node + 1] - graph.offsets[node]
        first, size, offers = tally.filled, tally.filled, 0
        for head in range(count):
            target = graph.edges[low + head, TARGET]
            heads.labels[head], heads.rivals[head] = spans[target, 0], first
            offers += spans[target, 1] - spans[target, 0]
            _offer(graph, terms, labels, heads, low, head, schedule.most_left[node])
        tally.room = first + offers
        tally.work += offers * count
        if tally.room > len(links):
            return
        while tally.work <= tally.most:
            best = 0
            for head in range(1, count):
                if heads.sums[head] > heads.sums[best]:
                    best = head
            if heads.sums[best] == -np.inf:
                break
            edge, onward = low + best, heads.labels[best]
            for j in range(values.shape[1]):
                values[size, j] = terms.gains[edge, j] + terms.discounts[edge] * values[onward, j]
            links[size, EDGE], links[size, NEXT] = edge, onward
            links[size, LENGTH] = graph.edges[edge, STEPS] + links[onward, LENGTH]
            size += _is_new(labels, heads, best, first, size, schedule.least_left[node], tally)
            heads.labels[best] += 1
            _offer(graph, terms, labels, heads, low, best, schedule.most_left[node])
        if tally.work > tally.most:
            return
        spans[node, 0], spans[node, 1], tally.filled = first, size, size
        tally.left -= 1


@kernel(inline=True)
def _offer(
    graph: Edges, terms: _Terms, labels: _Labels, heads: _Heads, low: int, head: int, left: int
) -> None:
    """Move a head on to a label that fits in the steps left."""
    edge, label = low + head, heads.labels[head]
    steps, end = graph.edges[edge, STEPS], labels.spans[graph.edges[edge, TARGET], 1]
    while label < end and steps + labels.links[label, LENGTH] > left:
        label += 1
    heads.labels[head], heads.sums[head] = label, -np.inf
    if label < end and steps >= terms.least_steps:
        heads.sums[head] = terms.gains[edge, -1] + terms.discounts[edge] * labels.values[label, -1]


@kernel(inline=True)
def _is_new(
    labels: _Labels, heads: _Heads, head: int, first: int, new: int, left: int, tally: Any
) -> bool:
    """Whether none of the node's labels so far is as good, and fits wherever the new one does."""
    values, links, bar = labels.values, labels.links, heads.bar
    longest, rival = max(left, links[new, LENGTH]), heads.rivals[head]
    for j in range(len(bar)):
        bar[j] = values[new, j] - 0.1 * ROUNDING * abs(values[new, j])
    for tried in range(new - first):
        covered = links[rival, LENGTH] <= longest
        for j in range(len(bar)):
            covered &= values[rival, j] >= bar[j]
        if covered:
            heads.rivals[head] = rival
            tally.work += tried
            return False
        rival = rival + 1 if rival + 1 < new else first
    tally.work += new - first
    return True
