"""Controllers that share one graph, whose nodes each take an action in a known state."""

import dataclasses

import numpy as np

from morl.core.arrays import Ints
from morl.core.controller import LOST, Controller
from morl.core.policy import Policy
from morl.core.tabular import TabularModel


def shared_controllers(
    model: TabularModel, pairs: Ints, children: Ints, used: Ints, roots: Ints
) -> list[Policy]:
    """A controller for each root, on the ascending nodes `used`; see `Nodes` for the tables."""
    moves, (seen, row_of) = model.moves, model.distinct_observations
    owners, outcomes = np.nonzero(children[used])
    links = moves.offsets[pairs[used[owners]]] + outcomes
    # Past the end of its plan, or after an outcome that the model lacks, a controller goes on from
    # the newest node for what it sees.
    states, actions = np.divmod(pairs[used], model.n_actions)
    real, recovery = np.flatnonzero(states < model.n_states), np.full(len(seen), LOST, np.int32)
    np.maximum.at(recovery, row_of[states[real]], real)
    shared = Controller(
        watched=model.watched,
        sights=seen,
        actions=actions.astype(np.int32),
        edge_offsets=np.searchsorted(owners, np.arange(len(used) + 1)).astype(np.int32),
        edge_sights=row_of[moves.successors[links]].astype(np.int32),
        edge_targets=used.searchsorted(children[used[owners], outcomes]).astype(np.int32),
        recovery=recovery,
    )
    return [dataclasses.replace(shared, entry=int(at)) for at in used.searchsorted(roots)]
