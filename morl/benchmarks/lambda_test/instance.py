"""One environment of the Λ test."""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.core.arrays import Array
from morl.core.instance import Horizon, Probability, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Number = Annotated[int, Field(ge=0)]


def strongly_connected(connections: Sequence[Sequence[int]]) -> bool:
    """Whether every cell can be reached from every other."""
    sources: list[list[int]] = [[] for _ in connections]
    for cell, targets in enumerate(connections):
        for target in targets:
            sources[target].append(cell)
    for edges in (connections, sources):
        reached, pending = {0}, [0]
        while pending:
            found = set(edges[pending.pop()]) - reached
            reached |= found
            pending += found
        if len(reached) < len(connections):
            return False
    return True


class LambdaInstance(ScalarInstance):
    """Follow Good and avoid Evil on a graph.

    Attributes
    ----------
    connections
        For each cell, where actions 1, 2, … lead. Action 0 stays.
    pattern
        The actions that Good and Evil both take, over and over.
    decay
        Multiplies the rewards that lie in the cells, at each step.
    observe_graph
        Append `connections` to the observation.
    """

    domain: ClassVar[str] = "lambda"

    horizon: Horizon = 10_000
    connections: tuple[tuple[Number, ...], ...] = ((1, 2), (2, 3), (3, 2), (4, 0), (0, 1))
    pattern: tuple[Number, ...] = Field((1, 2, 1, 0, 2), min_length=1)
    decay: Probability = 0.5
    observe_graph: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.n_cells < 2:
            raise ValueError(f"connections needs at least 2 cells, not {self.n_cells}")
        for cell, targets in enumerate(self.connections):
            if not targets or len(targets) != self.n_actions - 1 or max(targets) >= self.n_cells:
                raise ValueError(
                    f"connections[{cell}]={list(targets)} must list {max(1, self.n_actions - 1)} "
                    f"cell(s), each from 0 to {self.n_cells - 1}"
                )
        if not strongly_connected(self.connections):
            raise ValueError("connections must let every cell be reached from every other")
        if max(self.pattern) >= self.n_actions:
            raise ValueError(
                f"pattern has action {max(self.pattern)}: use 0 to {self.n_actions - 1}"
            )
        return self

    @property
    def n_cells(self) -> int:
        return len(self.connections)

    @property
    def n_actions(self) -> int:
        return 1 + len(self.connections[0])

    @property
    def complexity(self) -> int:
        """The compressed size of the graph and the pattern, times the pattern's length."""
        rows = [*self.connections, self.pattern]
        separator = "" if max(self.n_cells, self.n_actions) <= 10 else ","
        description = "|".join(separator.join(map(str, row)) for row in rows)
        return len(zlib.compress(description.encode())) * len(self.pattern)

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"good": 1.0, "evil": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.lambda_test import rules

        targets = np.array([(cell, *row) for cell, row in enumerate(self.connections)], np.int64)
        size = 3 + (targets[:, 1:].size if self.observe_graph else 0)
        return Simulator(
            params=rules.Params(targets, np.array(self.pattern, np.int64), float(self.decay)),
            state_size=rules.TRAIL + self.n_cells,
            observation_space=spaces.Box(0, self.n_cells - 1, (size,), np.int32),
            action_space=spaces.Discrete(self.n_actions),
            reward_low=[0.0, -1.0],
            reward_high=[1.0, 0.0],
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.lambda_test.drawing import draw_graph

        draw_graph(ax, self, state)
