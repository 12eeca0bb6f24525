"""The order in which things that depend on each other are worked out."""

import graphlib
from collections.abc import Collection, Hashable, Mapping
from typing import TypeVar

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

T = TypeVar("T", bound=Hashable)


def components_in_order(needs: Mapping[T, Collection[T]]) -> list[list[T]]:
    """The strongly connected components, each after all that it needs."""
    nodes = list(dict.fromkeys([*needs, *(other for each in needs.values() for other in each)]))
    number = {node: place for place, node in enumerate(nodes)}
    pairs = [(number[node], number[other]) for node, each in needs.items() for other in each]
    edges = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), tuple(edges)), shape=(len(nodes), len(nodes)))
    count, labels = connected_components(graph, connection="strong")
    members: list[list[T]] = [[] for _ in range(count)]
    for node, label in zip(nodes, labels.tolist(), strict=True):
        members[label].append(node)
    earlier: dict[int, set[int]] = {label: set() for label in range(count)}
    for label, other in labels[edges].T.tolist():
        if label != other:
            earlier[label].add(other)
    return [members[label] for label in graphlib.TopologicalSorter(earlier).static_order()]
