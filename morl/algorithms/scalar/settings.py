"""The settings that an agent on tables or tile coding reads."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from morl.core.agent import AgentSolver
from morl.core.instance import Probability

StepSize = Annotated[float, Field(gt=0, le=1)]


class LinearSettings(AgentSolver):
    """The settings that all learners on tables or tile coding share.

    Attributes
    ----------
    weights
        Turn a vector reward into one number. A problem with several objectives needs them.
    alpha
        A constant step size, which active tiles share. By default it is 0.2 on tiles, and in a
        table 20 / (20 + n) for an entry that has been updated n times.
    gamma
        The discount that it learns with, in place of the problem's. By default it is the
        problem's, or 0.99 where that is 1.
    trace_decay
        The λ of replacing eligibility traces.
    initial_value
        Every value estimate starts here.
    features
        `"auto"` is a table for whole-numbered observations, and tiles otherwise.
    tiles, tilings
        The tiles across each feature's range, and the number of shifted grids.
    joint
        The features that each grid spans; every choice of that many has its own grids. By default
        all of up to 4, pairs of up to 8, and beyond that each alone.
    ranges
        A (low, high) per feature, in place of the observation space's bounds.
    memory
        In MiB. Beyond it, new observations share one row of a table, and tiles are hashed.
    """

    method: ClassVar[int]
    continuous: ClassVar[bool] = False

    weights: tuple[float, ...] | None = None
    alpha: StepSize | None = None
    gamma: Probability | None = None
    trace_decay: Probability = 0.0
    initial_value: float = 0.0
    features: Literal["auto", "table", "tiles"] = "auto"
    tiles: int = Field(8, ge=1, le=10_000)
    tilings: int = Field(8, ge=1, le=1024)
    joint: Annotated[int, Field(ge=1, le=64)] | None = None
    ranges: tuple[tuple[float, float], ...] | None = None
    memory: float = Field(512, gt=0, le=16_384)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights is not None and not any(self.weights):
            raise ValueError(f"weights={list(self.weights)} needs an entry that is not zero")
        for low, high in self.ranges or ():
            if low >= high:
                raise ValueError(f"the range {[low, high]} must be given as [low, high]")
        return self
