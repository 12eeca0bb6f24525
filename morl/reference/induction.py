"""The best policy of a model for one scalar reward, with an upper bound on any policy's value.

After k backups from zero, V_k is optimal for k steps. If no state's value rose by more than δ in
the last, none can rise by more than γδ in the next, which bounds all the remaining backups.
"""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from morl.core.arrays import Floats, Ints, record
from morl.core.compile.kernel import kernel
from morl.core.controller import ACTION, NODE, STEP, Controller
from morl.core.tabular import END, Moves, TabularModel, padded
from morl.errors import TooLargeError, UnsupportedError
from morl.evaluation.chains import controller_value

MAX_WORK = 2 * 10**10
"""The most outcomes that one solve may look at, which takes about half a minute."""

_WORK_PER_CALL = 10**8


class Optimum(NamedTuple):
    bound: float
    actions: Ints  # per state and the root: at the start of an episode
    switches: Ints  # as in a controller, with states for nodes
    work: int


class _Sweeps(NamedTuple):
    """The state of backward induction after `tally.sweeps` backups."""

    values: Floats  # (2, S + 1): V_k is row k % 2, whose last entry stays 0 and stands for END
    actions: Ints  # the greedy action of each state
    switches: Ints  # (steps to go, state, the action that it had until then)
    tally: Any


def optimise(model: TabularModel, rewards: Floats, precision: float) -> Optimum:
    """Back up `(S, A)` rewards to the horizon, or until the rest is worth at most `precision`."""
    moves, n, links = model.moves, model.n_states, len(model.successors)
    horizon = model.horizon or math.ceil(math.log(1e-18) / math.log(model.gamma))
    rewards, small = np.where(model.legal, rewards, -np.inf), precision / model.discounted_length
    # `rise` and `fall` are the largest changes of a value in the last sweep.
    tally = record(sweeps=0, switches=0, rise=np.inf, fall=np.inf)
    values, actions = np.zeros((2, n + 1)), np.zeros(n + 1, dtype=np.int32)
    switches = np.zeros((8 * n, 3), dtype=np.int64)
    # Unsigned, so that the kernel need not test each index for a count from the end.
    unsigned: dict[str, Any] = {
        "offsets": moves.offsets.astype(np.uint64),
        "successors": np.where(moves.successors == END, n, moves.successors).astype(np.uint32),
    }
    moves = moves._replace(**unsigned)
    while tally.sweeps < horizon and max(tally.rise, tally.fall) > small:
        if tally.sweeps * links > MAX_WORK or tally.switches > 2**24:
            raise TooLargeError(
                f"values have not settled after {tally.sweeps:,} backups of {n:,} states: "
                "shorten the horizon, lower gamma or use a smaller instance"
            )
        switches = padded(switches, 2 * (tally.switches + n))
        last = min(horizon, tally.sweeps + 1 + _WORK_PER_CALL // links)
        _back_up(moves, rewards, _Sweeps(values, actions, switches, tally), last, small)
    to_come = 0.0 if tally.sweeps == model.horizon else tally.rise * model.discounted_length
    bound = values[tally.sweeps % 2, model.start_states] @ model.start_probabilities + to_come
    switches = switches[: tally.switches if model.horizon else 0][::-1].copy()
    switches[:, STEP] = horizon - switches[:, STEP]
    return Optimum(float(bound), actions, switches, int(tally.sweeps) * links)


@kernel
def _back_up(moves: Moves, rewards: Floats, so_far: _Sweeps, last: int, small: float) -> None:
    """V_k+1(s) = max_a R(s, a) + γ Σ P(s' | s, a) V_k(s'), up to sweep `last`.

    It stops early once no value changes by more than `small`, or `switches` may overflow.
    """
    values, actions, switches, tally = so_far
    n, n_actions = rewards.shape
    offsets, successors, probabilities = moves.offsets, moves.successors, moves.probabilities
    while tally.sweeps < last and max(tally.rise, tally.fall) > small:
        if tally.switches + n > len(switches):
            return
        old, new = values[tally.sweeps & 1], values[1 - (tally.sweeps & 1)]
        rise = fall = 0.0
        link = pair = np.uint64(0)
        for state in range(n):
            best, chosen, kept, former = -np.inf, 0, -np.inf, actions[state]
            for action in range(n_actions):
                expected, pair = 0.0, pair + np.uint64(1)
                end = offsets[pair]
                while link < end:
                    expected += probabilities[link] * old[successors[link]]
                    link += np.uint64(1)
                value = rewards[state, action] + moves.gamma * expected
                if value > best:
                    best, chosen = value, action
                if action == former:
                    kept = value
            if kept < best - 4e-16 * abs(best):  # a gain within rounding is no reason to switch
                if tally.sweeps:
                    row = switches[tally.switches]
                    row[STEP], row[NODE], row[ACTION] = tally.sweeps, state, former
                    tally.switches += 1
                actions[state] = chosen
            new[state] = best
            rise, fall = max(rise, best - old[state]), max(fall, old[state] - best)
        tally.rise, tally.fall = rise, fall
        tally.sweeps += 1


def state_tracker(model: TabularModel) -> Controller:
    """A controller whose node is the model's state. Its actions are left to fill in."""
    n, (seen, row_of) = model.n_states, model.distinct_observations
    recovery = np.unique(row_of, return_index=True)[1].astype(np.int32)
    actions = np.zeros(n + 1, dtype=np.int32)
    tracker = Controller(model.watched, seen, actions, recovery=recovery, entry=n)
    if len(seen) == n:
        return tracker
    moves = model.moves
    sources = np.repeat(np.arange(n + 1), np.diff(moves.offsets[:: model.n_actions]))
    going_on = moves.successors != END
    sources, targets = np.divmod(np.unique(sources[going_on] * n + moves.successors[going_on]), n)
    if len(np.unique(sources * n + row_of[targets])) < len(targets):
        raise UnsupportedError(
            "the observations hide part of the state even from a policy with memory, and there is "
            "no certified front for that: make the instance fully observable"
        )
    return dataclasses.replace(
        tracker,
        edge_offsets=np.searchsorted(sources, np.arange(n + 2)).astype(np.int32),
        edge_sights=row_of[targets].astype(np.int32),
        edge_targets=targets.astype(np.int32),
    )


def played(
    model: TabularModel, tracker: Controller, actions: Ints, switches: Ints
) -> tuple[Floats, Controller]:
    """The exact value of these actions, and their policy without switches that come too late."""
    policy = dataclasses.replace(tracker, actions=actions, switches=switches)
    value, steps = controller_value(model, policy)
    return value, dataclasses.replace(policy, switches=switches[switches[:, STEP] < steps])
