"""Backward induction over sets, for any kind of backup.

After k sweeps, each state's set holds values with k steps to go. A node whose episode has ended
within its plan, or nearly so, serves for any more steps as well. So sweeps stop once no set
changes, which is usually long before the horizon.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.finite_policies import Plan
from morl.core.policy import Policy
from morl.core.tabular import END, Moves, TabularModel
from morl.errors import TooLargeError
from morl.reference.induction import state_tracker
from morl.reference.sets.nodes import MAX_SET, Nodes, new_nodes, reachable
from morl.reference.sets.policies import shared_controllers

MAX_BYTES = 2**29
_STATES_PER_CALL = 512

Sweep: TypeAlias = Callable[[Moves, Nodes, Ints, Ints, Ints], int]
"""`sweep(moves, nodes, spans, new_spans, states)` backs up states in turn while there is room for
`MAX_SET` more nodes, and returns how many it did, or -1 if a set outgrew that."""


class Precision(NamedTuple):
    tolerance: float  # what one backup may lose
    rounding: float  # differences up to this are noise
    settled: float  # a node this unfinished is within the tolerance for any more steps


def precision_for(model: TabularModel, tolerance: float) -> Precision:
    length, largest = model.discounted_length, float(abs(model.rewards).max()) or 1.0
    rounding = 1e-14 * largest * min(length, 1e4)
    tolerance = max(tolerance, 100 * rounding)
    return Precision(tolerance, rounding, min(0.5, tolerance / (largest * length)))


class ValueSets:
    """Every state's set, swept to the horizon, to `max_sweeps`, or until nothing changes.

    `work` sums the squared sizes of the sets made, which is about what they cost.
    """

    def __init__(self, model: TabularModel, sweep: Sweep, max_sweeps: int | None = None) -> None:
        if not model.deterministic:
            state_tracker(model)  # refuses a model whose states no policy could tell apart
        self.model, self.moves, self._sweep = model, model.moves, sweep
        self.nodes = new_nodes(self.moves, 16 * MAX_SET)
        self.spans = np.tile(np.array([0, 1], dtype=np.int64), (model.n_states + 1, 1))
        due, self.sweeps = np.arange(model.n_states), 0
        self.work = 0
        while len(due) and self.sweeps not in (model.horizon, max_sweeps):
            old_spans = self._back_up(due)
            self.work += int(((np.diff(self.spans[due]) + 4) ** 2).sum())
            due = np.empty(model.n_states, dtype=np.int64)
            due = due[: _list_due(self.moves, old_spans, self.spans, due)]
            self.sweeps += 1
        self._back_up(np.array([model.n_states]))

    def _back_up(self, states: Ints) -> Ints:
        """Give the states their next sets; returns the spans from before."""
        both = np.stack([self.spans, self.spans])
        while len(states):
            if len(self.nodes.pairs) - self.nodes.size[0] <= MAX_SET:
                both = self._make_room(both)
            done = self._sweep(self.moves, self.nodes, both[0], both[1], states[:_STATES_PER_CALL])
            if done < 0:
                raise _too_large(f"a state's set outgrew {MAX_SET:,} vectors or the work allowed")
            states = states[done:]
        self.spans = both[1]
        return np.asarray(both[0])

    def _make_room(self, spans: Ints) -> Ints:
        """Drop the nodes that no set leads to; returns the spans as renumbered."""
        old = self.nodes
        kept = reachable(old.children[: old.size[0]], spans.reshape(-1, 2))
        if 2 * len(kept) * sum(table[:1].nbytes for table in old[:-1]) > MAX_BYTES:
            raise _too_large(f"the sets outgrew {MAX_BYTES >> 20} MiB")
        self.nodes = new_nodes(self.moves, max(len(old.pairs), 2 * len(kept) + 2 * MAX_SET))
        renumbered = np.zeros(old.size[0] + 1, dtype=np.int64)
        renumbered[kept + 1] = 1
        renumbered = renumbered.cumsum()
        for table, source in zip(self.nodes[:3], old[:3], strict=True):
            table[: len(kept)] = source[kept]
        self.nodes.children[: len(kept)] = renumbered[old.children[kept]]
        self.nodes.size[0] = len(kept)
        return renumbered[spans]

    @property
    def values(self) -> Floats:
        """The set at the start of an episode."""
        first, end = self.spans[-1]
        # The root's step to the start is not a real one, so its discount is undone.
        return np.asarray(self.nodes.values[first:end] / self.model.gamma)

    def policies(self, rows: Ints) -> list[Policy]:
        """The policies that earn these rows of `values`. Controllers share one graph."""
        roots = self.spans[-1, 0] + rows
        if self.model.deterministic:
            return [self._plan(root) for root in roots]
        pairs, children = self.nodes.pairs, self.nodes.children[: self.nodes.size[0]]
        used = reachable(children, np.column_stack([roots, roots + 1]))[1:]
        return shared_controllers(self.model, pairs, children, used, roots)

    def _plan(self, root: int) -> Plan:
        actions, node = [], self.nodes.children[root, 0]
        while node:
            actions.append(self.nodes.pairs[node] % self.model.n_actions)
            node = self.nodes.children[node, 0]
        return Plan(np.array(actions))


def _too_large(what: str) -> TooLargeError:
    return TooLargeError(f"{what}: raise the solver's tolerance, or use a smaller instance")


@kernel
def _list_due(moves: Moves, old_spans: Ints, spans: Ints, due: Ints) -> int:
    """List the states that lead to one whose set has changed; returns their number."""
    n_actions, count = moves.legal.shape[1], 0
    for state in range(len(due)):
        for link in range(moves.offsets[state * n_actions], moves.offsets[(state + 1) * n_actions]):
            after = moves.successors[link]
            if after != END and (
                old_spans[after, 0] != spans[after, 0] or old_spans[after, 1] != spans[after, 1]
            ):
                due[count] = state
                count += 1
                break
    return count
