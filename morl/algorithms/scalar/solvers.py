"""The scalar learners as solvers: their names, settings and sources."""

import math
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from gymnasium import spaces as gym_spaces
from pydantic import Field, model_validator

from morl.algorithms.scalar import updates
from morl.core.agent import AgentSolver, Spaces
from morl.core.instance import Instance, Probability
from morl.errors import UnsupportedError

if TYPE_CHECKING:
    from morl.algorithms.scalar.agent import LinearAgent

StepSize = Annotated[float, Field(gt=0, le=1)]


class LinearSolver(AgentSolver):
    """The settings that all learners on tables or tile coding share.

    Attributes
    ----------
    weights
        Turn a vector reward into one number. A problem with several objectives needs them.
    alpha
        A constant step size, which active tiles share. By default it is 0.2 on tiles, and in a
        table 20 / (20 + n) for an entry that has been updated n times.
    gamma
        By default the problem's discount, or 0.99 where that is 1.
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

    def check(self, instance: Instance) -> None:
        need = self._unmet_need(Spaces.of(instance))
        self.require(not need, need, instance)

    def new_agent(self, spaces: Spaces, seed: int) -> "LinearAgent":
        from morl.algorithms.scalar.agent import LinearAgent

        if need := self._unmet_need(spaces):
            raise UnsupportedError(f"{self.name} needs {need}")
        return LinearAgent(spaces, seed, self)

    def _unmet_need(self, spaces: Spaces) -> str:
        actions, d = spaces.action_space, spaces.n_objectives
        if not self.continuous and not isinstance(actions, gym_spaces.Discrete):
            return f"discrete actions, not {actions} (cacla takes continuous ones)"
        if self.continuous and not (isinstance(actions, gym_spaces.Box) and actions.is_bounded()):
            return f"continuous actions within bounds, not {actions}"
        if self.weights is None and d > 1:
            return f"weights for the {d} objectives, such as weights={[round(1 / d, 2)] * d}"
        if self.weights is not None and len(self.weights) != d:
            return f"a weight for each objective: {d}, not weights={list(self.weights)}"
        size = math.prod(spaces.observation_space.shape or ())
        if self.ranges is not None and len(self.ranges) != size:
            return f"ranges for each feature of the observation: {size}, not {len(self.ranges)}"
        return ""


class DiscreteSolver(LinearSolver):
    """The settings of exploration among discrete actions.

    Attributes
    ----------
    epsilon, epsilon_half_life
        The chance of a random action. With a half-life h, it is ε·h / (h + t) at decision t.
    temperature
        Above 0, the other choices are drawn by Boltzmann's rule instead of greedily.
    use_mask
        False ignores action masks, so that the agent must learn what is allowed.
    """

    epsilon: Probability = 0.1
    epsilon_half_life: Annotated[float, Field(gt=0)] | None = None
    temperature: float = Field(0.0, ge=0)
    use_mask: bool = True


class QLearning(DiscreteSolver):
    """Q-learning (Watkins 1989); with traces, Watkins's Q(λ)."""

    name: ClassVar[str] = "q-learning"
    method: ClassVar[int] = updates.Q_LEARNING


class Sarsa(DiscreteSolver):
    """SARSA(λ) with replacing traces (Rummery and Niranjan 1994)."""

    name: ClassVar[str] = "sarsa"
    method: ClassVar[int] = updates.SARSA

    trace_decay: Probability = 0.9


class ExpectedSarsa(DiscreteSolver):
    """Expected SARSA (van Seijen et al. 2009)."""

    name: ClassVar[str] = "expected-sarsa"
    method: ClassVar[int] = updates.EXPECTED_SARSA


class DoubleQ(DiscreteSolver):
    """Double Q-learning (van Hasselt 2010)."""

    name: ClassVar[str] = "double-q"
    method: ClassVar[int] = updates.DOUBLE_Q

    trace_decay: float = Field(0.0, ge=0, le=0)


class QVLearning(DiscreteSolver):
    """QV(λ)-learning: action values follow a learnt state value (Wiering and van Hasselt 2007).

    Attributes
    ----------
    actor_alpha
        The step size of the action values; `alpha` and the traces are the state value's.
    """

    name: ClassVar[str] = "qv-learning"
    method: ClassVar[int] = updates.QV_LEARNING

    actor_alpha: StepSize = 0.2


class Acla(DiscreteSolver):
    """The actor-critic learning automaton (Wiering and van Hasselt 2007).

    Attributes
    ----------
    actor_alpha
        The step size of the preferences, which lie in [0, 1].
    """

    name: ClassVar[str] = "acla"
    method: ClassVar[int] = updates.ACLA

    actor_alpha: StepSize = 0.05


class Cacla(LinearSolver):
    """The continuous actor-critic learning automaton (van Hasselt and Wiering 2007).

    Attributes
    ----------
    sigma
        The deviation of Gaussian exploration, where each entry of an action spans [-1, 1].
    """

    name: ClassVar[str] = "cacla"
    method: ClassVar[int] = updates.CACLA
    continuous: ClassVar[bool] = True

    features: Literal["auto", "tiles"] = "auto"
    actor_alpha: StepSize = 0.05
    sigma: float = Field(0.3, gt=0)
