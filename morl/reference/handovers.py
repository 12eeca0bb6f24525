"""Policies between the vertices of a convex set: at some step, one policy hands over to another.

These fill in the hull's faces, as far as that can be done without a coin. The value of a handover
is the first policy's reward so far plus the second's from wherever the first has led, so all pairs
cost one matrix product.
"""

from collections.abc import Sequence

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.controller import ACTION, NODE, STEP, Controller, Graph, switch
from morl.core.kernel import kernel
from morl.core.solutions import SolutionSet
from morl.core.tabular import END, Moves, TabularModel
from morl.reference.induction import played
from morl.reference.selection import spread_rows

_MOMENTS, _LONGEST, _MOST_POLICIES = 24, 2000, 100
_MAX_CELLS = 100_000  # policies × states
_NEGLIGIBLE = 1e-4


def handovers(model: TabularModel, first: SolutionSet, then: SolutionSet, most: int) -> SolutionSet:
    """Up to `most` handovers with their exact values. Both sets' policies must track the state."""
    count = int(np.clip(_MAX_CELLS // model.n_states, 2, _MOST_POLICIES))
    leaders, followers = (
        [
            policy
            for row in spread_rows(each.values, count)
            if (policy := each.policies[row].as_controller())
        ]
        for each in (first, then)
    )
    moments, guesses = _guess_values(model, leaders, followers)
    rows = spread_rows(guesses.reshape(-1, model.n_objectives), most)
    found = [
        played(model, leaders[a], leaders[a].actions, _handed(leaders[a], followers[b], moments[t]))
        for t, a, b in zip(*np.unravel_index(rows, guesses.shape[:3]), strict=True)
    ]
    return SolutionSet(np.array([value for value, _ in found]), tuple(each for _, each in found))


def _guess_values(
    model: TabularModel, leaders: Sequence[Controller], followers: Sequence[Controller]
) -> tuple[Ints, Floats]:
    """The moments, and values by moment, leader and follower that leave out negligible chances."""
    n, d = model.n_states, model.n_objectives
    start = np.bincount(model.start_states, model.start_probabilities, minlength=n)

    def lead(policy: Controller, moments: Ints) -> tuple[Floats, Floats, int]:
        chances, earned = np.zeros((len(moments), n)), np.zeros((len(moments), d))
        buffers = np.array([start, start], dtype=float), chances, earned
        return chances, earned, _lead(model.moves, policy.own_graph(), moments, *buffers)

    longest = np.array([min(model.horizon or _LONGEST, _LONGEST)])
    length = max(lead(policy, longest)[2] for policy in (*leaders, *followers))
    spreads = np.geomspace(1, length, _MOMENTS), np.linspace(1, length, _MOMENTS)
    moments = np.unique(np.round(spreads)).astype(np.int64)
    chances, earned, _ = zip(*(lead(policy, moments) for policy in leaders), strict=True)
    tails = np.zeros((len(followers), len(moments), n, d))
    for policy, tail in zip(followers, tails, strict=True):
        undo = np.zeros(len(policy.switches), dtype=np.int32)
        _follow(model.moves, policy.own_graph(), moments, undo, np.zeros((2, n + 1, d)), tail)
    onward = np.stack(chances, axis=1) @ tails.transpose(1, 2, 0, 3).reshape(len(moments), n, -1)
    return moments, np.stack(earned, axis=1)[:, :, None] + onward.reshape(*onward.shape[:2], -1, d)


@kernel
def _lead(
    moves: Moves, graph: Graph, moments: Ints, flow: Floats, chances: Floats, earned: Floats
) -> int:
    """Note each state's discounted chance and the reward at each moment; gives the length."""
    n, n_actions, switched, moment, length = flow.shape[1], moves.legal.shape[1], 0, 0, 0
    for step in range(moments[-1]):
        now, later = flow[step & 1], flow[1 - (step & 1)]
        if now.sum() < _NEGLIGIBLE:
            now[:] = 0.0
        else:
            length += 1
        switched, later[:] = switch(graph, step, switched), 0.0
        for state in range(n if length > step else 0):
            pair = state * n_actions + graph.actions[state]
            for j in range(earned.shape[1]):
                earned[moment, j] += now[state] * moves.rewards[state, graph.actions[state], j]
            for link in range(moves.offsets[pair], moves.offsets[pair + 1]):
                if moves.successors[link] != END:
                    later[moves.successors[link]] += (
                        moves.gamma * moves.probabilities[link] * now[state]
                    )
        if step + 1 == moments[moment]:
            for state in range(n):
                chances[moment, state] = later[state]
            moment += 1
            for j in range(earned.shape[1] if moment < len(moments) else 0):
                earned[moment, j] = earned[moment - 1, j]
    return length


@kernel
def _follow(
    moves: Moves, graph: Graph, moments: Ints, undo: Ints, values: Floats, tails: Floats
) -> None:
    """Note each state's value from each moment up to the last. END indexes a row of zeros."""
    actions, switches, n_actions = graph.actions, graph.switches, moves.legal.shape[1]
    made, moment = 0, len(moments) - 2
    while made < len(switches) and switches[made, STEP] < moments[-1]:
        undo[made] = actions[switches[made, NODE]]
        actions[switches[made, NODE]] = switches[made, ACTION]
        made += 1
    for step in range(moments[-1] - 1, 0, -1):
        while made and switches[made - 1, STEP] > step:
            made -= 1
            actions[switches[made, NODE]] = undo[made]
        now, later = values[step & 1], values[1 - (step & 1)]
        for state in range(tails.shape[1]):
            pair = state * n_actions + actions[state]
            for j in range(tails.shape[2]):
                expected = 0.0
                for link in range(moves.offsets[pair], moves.offsets[pair + 1]):
                    expected += moves.probabilities[link] * later[moves.successors[link], j]
                now[state, j] = moves.rewards[state, actions[state], j] + moves.gamma * expected
                tails[moment, state, j] = now[state, j]
        moment -= step == moments[moment]


def _handed(leader: Controller, follower: Controller, moment: int) -> Ints:
    """The switches that turn the leader into the follower at a step."""
    before, after = (policy.own_graph() for policy in (leader, follower))
    made = [switch(graph, moment - 1, 0) for graph in (before, after)]
    states = np.flatnonzero(before.actions != after.actions)
    handing = np.column_stack([np.full(len(states), moment), states, after.actions[states]])
    return np.vstack([before.switches[: made[0]], handing, after.switches[made[1] :]])
