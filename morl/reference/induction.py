"""The best policy of a model for one scalar reward, with an upper bound on any policy's value.

After k backups from zero, V_k is optimal for k steps. If no state's value rose by more than δ in
the last, none can rise by more than γδ in the next, which bounds all the remaining backups.
"""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.controller import ACTION, NODE, STEP, Controller
from morl.core.kernel import kernel
from morl.core.tabular import END, Moves, TabularModel, padded
from morl.errors import TooLargeError, UnsupportedError
from morl.reference.chains import controller_value

MAX_WORK = 2 * 10**10
"""The most outcomes that one solve may look at, which takes about half a minute."""

_WORK_PER_CALL = 10**8


class Optimum(NamedTuple):
    bound: float
    actions: Ints  # per state and the root: at the start of an episode
    switches: Ints  # as in a controller, with states for nodes
    work: int


def optimise(model: TabularModel, rewards: Floats, precision: float) -> Optimum:
    """Back up `(S, A)` rewards to the horizon, or until the rest is worth at most `precision`."""
    moves, n, gamma = model.moves, model.n_states, model.gamma
    horizon = model.horizon or math.ceil(math.log(1e-18) / math.log(gamma))
    rewards = np.where(model.legal, rewards, -np.inf)
    values, actions = np.zeros((2, n + 1)), np.zeros(n + 1, dtype=np.int32)
    switches, counts = np.zeros((8 * n, 3), dtype=np.int64), np.zeros(2, dtype=np.int64)
    changes, links = np.full(2, np.inf), len(model.successors)
    small = precision / model.discounted_length
    # Unsigned, so that the kernel need not test each index for a count from the end.
    unsigned: dict[str, Any] = {
        "offsets": moves.offsets.astype(np.uint64),
        "successors": np.where(moves.successors == END, n, moves.successors).astype(np.uint32),
    }
    moves = moves._replace(**unsigned)
    while counts[0] < horizon and changes.max() > small:
        if counts[0] * links > MAX_WORK or counts[1] > 2**24:
            raise TooLargeError(
                f"values have not settled after {counts[0]:,} backups of {n:,} states: "
                "shorten the horizon, lower gamma or use a smaller instance"
            )
        switches = padded(switches, 2 * (counts[1] + n))
        last = min(horizon, counts[0] + 1 + _WORK_PER_CALL // links)
        _back_up(moves, rewards, last, small, values, actions, switches, counts, changes)
    sweeps, final = int(counts[0]), values[counts[0] & 1]
    rise = 0.0 if sweeps == model.horizon else changes[0] * model.discounted_length
    switches = switches[: counts[1] if model.horizon else 0][::-1].copy()
    switches[:, STEP] = horizon - switches[:, STEP]
    bound = float(final[model.start_states] @ model.start_probabilities + rise)
    return Optimum(bound, actions, switches, sweeps * links)


@kernel
def _back_up(
    moves: Moves,
    rewards: Floats,
    last: int,
    small: float,
    values: Floats,
    actions: Ints,
    switches: Ints,
    counts: Ints,
    changes: Floats,
) -> None:
    """`counts` holds the sweeps and the switches so far, and `changes` the last rise and fall.

    A switch is noted as the most steps to go for which a state keeps its former action. The last
    entry of each row of `values` stays 0, and stands for END.
    """
    n, n_actions = rewards.shape
    offsets, successors, probabilities = moves.offsets, moves.successors, moves.probabilities
    while (
        counts[0] < last and max(changes[0], changes[1]) > small and counts[1] + n <= len(switches)
    ):
        old, new = values[counts[0] & 1], values[1 - (counts[0] & 1)]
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
            if kept < best - 4e-16 * abs(best):
                if counts[0]:
                    row = switches[counts[1]]
                    row[STEP], row[NODE], row[ACTION] = counts[0], state, former
                    counts[1] += 1
                actions[state] = chosen
            new[state] = best
            rise, fall = max(rise, best - old[state]), max(fall, old[state] - best)
        changes[0], changes[1] = rise, fall
        counts[0] += 1


def state_tracker(model: TabularModel) -> Controller:
    """A controller whose node is the model's state. Its actions are left to fill in."""
    n, (sights, sight_of) = model.n_states, model.sights
    recovery = np.unique(sight_of, return_index=True)[1].astype(np.int32)
    actions = np.zeros(n + 1, dtype=np.int32)
    tracker = Controller(model.watched, sights, actions, recovery=recovery, entry=n)
    if len(sights) == n:
        return tracker
    moves = model.moves
    sources = np.repeat(np.arange(n + 1), np.diff(moves.offsets[:: model.n_actions]))
    going_on = moves.successors != END
    sources, targets = np.divmod(np.unique(sources[going_on] * n + moves.successors[going_on]), n)
    if len(np.unique(sources * n + sight_of[targets])) < len(targets):
        raise UnsupportedError(
            "the observations hide part of the state even from a policy with memory, and there is "
            "no certified front for that: make the instance fully observable"
        )
    return dataclasses.replace(
        tracker,
        edge_offsets=np.searchsorted(sources, np.arange(n + 2)).astype(np.int32),
        edge_sights=sight_of[targets].astype(np.int32),
        edge_targets=targets.astype(np.int32),
    )


def played(
    model: TabularModel, tracker: Controller, actions: Ints, switches: Ints
) -> tuple[Floats, Controller]:
    """The exact value of these actions, and their policy without switches that come too late."""
    policy = dataclasses.replace(tracker, actions=actions, switches=switches)
    value, steps = controller_value(model, policy)
    return value, dataclasses.replace(policy, switches=switches[switches[:, STEP] < steps])
