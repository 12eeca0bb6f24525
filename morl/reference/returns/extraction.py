"""The part of an induction's graph that its own actions reach, as a policy that can be stored."""

from typing import NamedTuple

import numpy as np

from morl.core.arrays import Array, Ints
from morl.core.compile.kernel import kernel
from morl.core.return_policies import RewardController
from morl.errors import TooLargeError
from morl.evaluation.returns.outcomes import Outcomes
from morl.reference.returns.layers import link_offsets
from morl.reference.returns.links import Links, sights_of

MAX_EDGES = 12 * 10**6


class Layer(NamedTuple):
    starts: Ints
    targets: Array
    actions: Ints


def extract_policy(
    outcomes: Outcomes, links: Links, layers: list[Layer], limited: bool
) -> RewardController:
    """`layers` run from the last step to the root, and are used up.

    Past the last of them the policy takes the first action that is allowed.
    """
    widest = int(np.diff(links.offsets).max())
    reached = np.array([[0, outcomes.root]], dtype=np.int32)
    actions, ends, edges = [], [np.zeros(1, dtype=np.int32)], []
    n_nodes = n_edges = 0
    while layers:
        layer, n_nodes = layers.pop(), n_nodes + len(reached)
        actions.append(layer.actions[reached[:, 0]])
        ends.append(np.full(len(reached), n_edges, dtype=np.int32))
        if layers:
            numbers = np.full(len(layers[-1].actions), -1, dtype=np.int32)
            later = np.empty((len(numbers), 2), dtype=np.int32)
            found = np.empty((2, min(widest * len(reached), len(layer.targets))), dtype=np.int32)
            offsets, tables = link_offsets(links, layer.starts), (numbers, later, ends[-1], found)
            count, used = _reach(links, layer, offsets, reached, n_nodes, *tables)
            reached, n_edges = later[:count], n_edges + used
            edges.append(found[:, :used].copy())
        if limited and n_edges > MAX_EDGES:
            raise TooLargeError("the best policy is too large to keep")
    model, (taken, targets) = outcomes.model, map(np.concatenate, zip(*edges, strict=True))
    sights, row_of = model.distinct_observations
    afterwards = model.legal[np.unique(row_of, return_index=True)[1]].argmax(axis=1)
    return RewardController(
        watched=model.watched,
        sights=sights,
        actions=np.concatenate([*actions, afterwards], dtype=np.int32),
        edge_offsets=np.concatenate([*ends, np.full(len(sights), n_edges)], dtype=np.int32),
        edge_sights=sights_of(outcomes)[links.successors].take(taken),
        edge_targets=targets,
        recovery=np.arange(n_nodes, n_nodes + len(sights), dtype=np.int32),
        rewards=outcomes.rewards,
        edge_rewards=links.payments.take(taken),
    )


@kernel
def _reach(
    links: Links,
    layer: Layer,
    offsets: Ints,
    reached: Ints,
    first_number: int,
    numbers: Ints,
    later: Ints,
    ends: Ints,
    edges: Ints,
) -> tuple[int, int]:
    """Follow the best action from each `(node, state)` reached; count the next ones and the edges.

    An edge is a link with the policy's number for its target. Nodes beyond `numbers` are endings.
    """
    count = used = 0
    for row in range(len(reached)):
        node, state, first = reached[row, 0], reached[row, 1], used
        pair = state * links.n_actions + layer.actions[node]
        for outcome in range(links.offsets[pair], links.offsets[pair + 1]):
            link = links.of_outcome[outcome]
            target = layer.targets[offsets[link] + node - layer.starts[state]]
            wanted = target < len(numbers)
            for edge in range(first, used):
                wanted &= edges[0, edge] != link
            if wanted:
                if numbers[target] < 0:
                    numbers[target] = first_number + count
                    later[count, 0], later[count, 1] = target, links.successors[link]
                    count += 1
                edges[0, used], edges[1, used] = link, numbers[target]
                used += 1
        ends[row] += used
    return count, used
