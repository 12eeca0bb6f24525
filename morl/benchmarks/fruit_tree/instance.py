"""One tree of fruit."""

import hashlib
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.common.keys import single_precision, whole_box
from morl.core.arrays import Array, Floats
from morl.core.instance import Horizon, Instance
from morl.core.simulator import Simulator
from morl.errors import UnsupportedError, import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NUTRIENTS = ("protein", "carbs", "fats", "vitamins", "minerals", "water")
LEAF_LENGTH = 10.0
MOST_LEVELS = 12

# The published leaves are not ours to ship, and so are not in an id. These digests fix them.
_PUBLISHED = {5: "33d5d2423952f7d3", 6: "a5621de5385951d2", 7: "1dd3cada21205978"}


class FruitTreeInstance(Instance):
    """Descend a binary tree to one leaf, which pays its nutrients.

    Attributes
    ----------
    leaves
        2 ** depth vectors, from left to right. Without them, the published leaves of depth 5, 6
        or 7 are read from MO-Gymnasium.
    """

    domain: ClassVar[str] = "fruit-tree"

    horizon: Horizon = MOST_LEVELS
    depth: int = Field(6, ge=1, le=MOST_LEVELS)
    leaves: tuple[tuple[Annotated[float, Field(ge=0, le=LEAF_LENGTH)], ...], ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.leaves is None:
            if self.depth not in _PUBLISHED:
                raise ValueError(f"the published trees have depth 5, 6 or 7, not {self.depth}")
        elif len(self.leaves) != 2**self.depth:
            raise ValueError(
                f"depth={self.depth} needs {2**self.depth} leaves, not {len(self.leaves)}"
            )
        elif len(sizes := {len(leaf) for leaf in self.leaves}) > 1 or not 2 <= min(sizes) <= 6:
            raise ValueError(f"leaves need one length, from 2 to 6, not {sorted(sizes)}")
        return self

    @property
    def objectives(self) -> tuple[str, ...]:
        return NUTRIENTS[: len(self.leaves[0])] if self.leaves else NUTRIENTS

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.fruit_tree.rules import Params

        leaves = single_precision(self.leaves) if self.leaves else _published_leaves(self.depth)
        return Simulator(
            params=Params(leaves, self.depth),
            state_size=2,
            state_dtype=np.int32,
            observation_space=whole_box([0, 0], [len(leaves) - 1] * 2),
            action_space=spaces.Discrete(2),
            reward_low=[0.0] * self.n_objectives,
            reward_high=[LEAF_LENGTH] * self.n_objectives,
            finite=True,
            deterministic=True,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.fruit_tree.drawing import draw_tree

        draw_tree(ax, self.depth, self.simulator.params.leaves, state)

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        from morl.benchmarks.common.drawing import route
        from morl.benchmarks.fruit_tree.drawing import places

        route(ax, places(self.depth, states), color)


def _published_leaves(depth: int) -> Floats:
    module = import_extra("mo_gymnasium.envs.fruit_tree.fruit_tree", "standard")
    leaves = single_precision(getattr(module, "FRUITS", {}).get(str(depth), ()))
    if hashlib.sha256(leaves.astype("<f4").tobytes()).hexdigest()[:16] != _PUBLISHED[depth]:
        raise UnsupportedError(
            f"the installed MO-Gymnasium's leaves of depth {depth} differ from those of release "
            "1.3.3: install that release, or give your own `leaves`"
        )
    return leaves
