"""One arm and its target."""

import cmath
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.octopus import geometry
from morl.benchmarks.octopus.variants import VARIANTS
from morl.core.arrays import Array
from morl.core.instance import Horizon, ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Side = tuple[tuple[Annotated[float, Field(gt=0)], Coordinate, Coordinate], ...]


class OctopusInstance(ScalarInstance):
    """Touch a target with any part of the arm. The default is the third arm of 2009.

    Attributes
    ----------
    upper, lower
        Each side's nodes from the base outward, as (mass, x, y).
    muscle_active
        The strength of a fully active muscle.
    surface_level
        Nodes at or above this height are out of the water, and feel their weight.
    clip_actions
        Clip the torques and the cost of effort to [0, 1] too. False is the original, in which
        negative actions earn reward.
    """

    domain: ClassVar[str] = "octopus"

    upper: Side = Field(default=VARIANTS[3]["upper"], min_length=2)
    lower: Side = Field(default=VARIANTS[3]["lower"], min_length=2)
    target: tuple[Coordinate, Coordinate] = VARIANTS[3]["target"]
    muscle_active: float = Field(default=VARIANTS[3]["muscle_active"], ge=0)
    surface_level: float = VARIANTS[3]["surface_level"]
    clip_actions: bool = True
    horizon: Horizon = 100_000

    @model_validator(mode="after")
    def _check_the_shape(self) -> Self:
        if len(self.upper) != len(self.lower):
            raise ValueError(
                f"upper has {len(self.upper)} nodes and lower {len(self.lower)}: give as many"
            )
        points = self.points
        sizes = np.column_stack([geometry.muscle_lengths(points), geometry.areas(points)])
        sizes[0, 1] *= points[0, 0] != points[0, 1]
        if not sizes.all():
            raise ValueError(
                f"compartment {sizes.all(axis=1).argmin() + 1} has two nodes in one place, or no "
                "area: move its nodes apart"
            )
        return self

    def _identity(self) -> dict[str, Any]:
        # Stored ids leave out False, which is the original's behaviour, and hold True.
        keys = super()._identity() | {"clip_actions": True}
        if not self.clip_actions:
            del keys["clip_actions"]
        return keys

    @property
    def points(self) -> Array:
        """The shape at the start; see `geometry`."""
        return np.array([[complex(x, y) for _, x, y in side] for side in self._sides]).T

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self.upper, self.lower

    @property
    def reward_parts(self) -> dict[str, float]:
        return {"time": 1.0, "target": 20.0, "effort": 1.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.octopus import rules

        points = self.points
        lengths = geometry.muscle_lengths(points)
        widths = lengths[:, [rules.TRANSVERSE]]
        stiffness = 0.5 * widths**2 / lengths
        stiffness[:, rules.TRANSVERSE] = widths[:, 0]
        pivot = complex(points[0].mean())
        radius, angle = cmath.polar(points[0, 0] - pivot)
        free = points[1:].T.ravel()
        at_rest = np.column_stack([free.real, free.imag, np.zeros((len(free), 2))])
        start = np.append([angle, 0.0], at_rest)
        return Simulator(
            params=rules.Params(
                start=start,
                pivot=pivot,
                radius=radius,
                masses=np.array(self._sides)[..., 0].T.copy(),
                lengths=lengths,
                stiffness=stiffness,
                areas=geometry.areas(points),
                muscle_active=self.muscle_active,
                surface_level=self.surface_level,
                target=complex(*self.target),
                clip_actions=self.clip_actions,
            ),
            state_size=4 * len(start),
            observation_space=spaces.Box(-np.inf, np.inf, start.shape, np.float64),
            action_space=spaces.Box(0, 1, (2 + lengths.size,), np.float64),
            reward_low=[-1.0, 0.0, -1.0],
            reward_high=[0.0, 1.0, 0.0],
            deterministic=True,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.octopus.drawing import draw_arm

        draw_arm(ax, self, state)

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        from morl.benchmarks.octopus.drawing import draw_sweep

        draw_sweep(ax, self, states, color)
