"""A controller that acts on what it has earned, as the best policy for a utility must."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from morl.core.arrays import Array, Floats, Ints
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.controller import LOST, Controller, Graph
from morl.core.policy import Act, Policy
from morl.core.row_index import RowIndex, find_row
from morl.core.world import CHUNK, World, act, counting
from morl.errors import InputError


class RewardGraph(NamedTuple):
    """A controller whose edges have rewards, as kernels take it."""

    graph: Graph
    rewards: Floats
    edge_rewards: Ints


@dataclass(frozen=True, eq=False)
class RewardController(Policy):
    """A `Controller` that also hears the last reward, so that its node can stand for the return.

    Of a node's edges for what is seen, it follows the one with the nearest reward. It begins at
    node 0, and the first reward is zero.

    Attributes
    ----------
    watched, sights, actions, edge_offsets, edge_sights, edge_targets, recovery
        As for a `Controller`.
    rewards : (k, d)
    edge_rewards : (e,)
        Each edge's row of `rewards`.
    """

    kind: ClassVar[str] = "reward-controller"
    deterministic: ClassVar[bool] = True

    watched: Ints
    sights: Array
    actions: Ints
    edge_offsets: Ints
    edge_sights: Ints
    edge_targets: Ints
    recovery: Ints
    rewards: Floats
    edge_rewards: Ints

    def __repr__(self) -> str:
        return f"<RewardController of {len(self.actions):,} nodes>"

    @cached_property
    def deaf(self) -> Controller:
        """The graph without its rewards."""
        shared = (key.name for key in dataclasses.fields(self) if "reward" not in key.name)
        return Controller(**{name: getattr(self, name) for name in shared})

    @cached_property
    def graph(self) -> RewardGraph:
        """Kernels check no bounds, and the arrays may come from a file, so this checks them."""
        rewards = np.ascontiguousarray(self.rewards, dtype=float)
        rows = np.ascontiguousarray(self.edge_rewards, dtype=np.int32)
        fits = rewards.ndim == 2 and rows.shape == self.deaf.graph.edge_targets.shape
        if not fits or rows.min(initial=0) < 0 or rows.max(initial=0) >= len(rewards):
            raise InputError("the arrays of this controller do not fit one another")
        return RewardGraph(self.deaf.graph, rewards, rows)

    def check_objectives(self, count: int) -> None:
        if self.graph.rewards.shape[1] != count:
            raise InputError(
                f"this policy hears {self.graph.rewards.shape[1]} objectives, but the problem has "
                f"{count}"
            )

    def start(self, seed: int | None = None) -> Act:
        node = 0

        def choose(observation: Any, reward: Any) -> int:
            nonlocal node
            heard = np.array(reward, dtype=float).ravel()
            self.check_objectives(len(heard))
            seen = np.ravel(observation)[self.watched].astype(float)
            reached = follow_reward(self.graph, node, find_row(self.deaf.sight_index, seen), heard)
            if reached == LOST:
                return self.deaf.fallback
            node = reached
            return int(self.actions[node])

        return choose

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool]:
        if (size := (world.n_actions, len(world.observation))) not in self._fitted:
            self.deaf.check_fit(*size)
            self._fitted.add(size)
        self.check_objectives(len(world.reward))
        watched = np.asarray(self.watched, dtype=np.int64)
        scratch = np.zeros(len(watched)), np.zeros(1, dtype=np.int64)
        return partial(_play_on, world, self.graph, self.deaf.sight_index, watched, *scratch)

    @cached_property
    def _fitted(self) -> set[tuple[int, int]]:
        """To check millions of nodes takes far longer than an episode."""
        return set()


@kernel
def follow_reward(hearing: RewardGraph, node: int, seen: int, reward: Floats) -> int:
    """The node that an observation and a reward lead to, or LOST."""
    graph, nearest = hearing.graph, np.inf
    reached = int(graph.recovery[seen]) if 0 <= seen < len(graph.recovery) else LOST
    if len(graph.edge_offsets):
        for edge in range(graph.edge_offsets[node], graph.edge_offsets[node + 1]):
            if graph.edge_sights[edge] == seen:
                distance = 0.0
                for j in range(hearing.rewards.shape[1]):
                    distance += abs(hearing.rewards[hearing.edge_rewards[edge], j] - reward[j])
                if distance < nearest:
                    reached, nearest = int(graph.edge_targets[edge]), distance
    return reached


@rules_kernel
def _play_on(
    world: World, hearing: RewardGraph, known: RowIndex, watched: Ints, seen: Floats, node: Ints
) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        for entry in range(len(watched)):
            seen[entry] = world.observation[watched[entry]]
        reached = follow_reward(hearing, node[0], find_row(known, seen), world.reward)
        if reached != LOST:
            node[0] = reached
        graph = hearing.graph
        act(world, graph.fallback if reached == LOST else int(graph.actions[reached]))
    return True
