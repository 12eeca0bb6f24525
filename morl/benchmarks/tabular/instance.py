"""A finite problem as data, and a family of random ones."""

import math
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.core.arrays import Array, Floats, Ints
from morl.core.family import Family
from morl.core.instance import Instance, Probability
from morl.core.seeds import Draws
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Number = Annotated[int, Field(ge=0, lt=2**31)]
Outcome = tuple[
    Number, Number, Annotated[int, Field(ge=-1, lt=2**31)], Probability, tuple[float, ...]
]

_SUM_TOLERANCE = 1e-6  # single precision
_MOST_DRAWN = 2000


class TabularInstance(Instance):
    """A finite problem whose observation is its state's number.

    By default it offers a prize of 1 after one step, or of 3 after three, at −1 a step.

    Attributes
    ----------
    outcomes
        Rows `(state, action, next state, probability, rewards)`. The next state −1 ends the
        episode. Every state needs every action.
    start
        Pairs `(state, probability)`.
    names
        Of the objectives.
    """

    domain: ClassVar[str] = "tabular"

    outcomes: tuple[Outcome, ...] = Field(
        (
            *((0, 0, -1, 1.0, (1.0, -1.0)), (0, 1, 1, 1.0, (0.0, -1.0))),
            *((1, action, 2, 1.0, (0.0, -1.0)) for action in (0, 1)),
            *((2, action, -1, 1.0, (3.0, -1.0)) for action in (0, 1)),
        ),
        min_length=1,
    )
    start: tuple[tuple[Number, Probability], ...] = Field(((0, 1.0),), min_length=1)
    names: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        d = len(self.outcomes[0][4])
        if not d or any(len(each[4]) != d for each in self.outcomes):
            raise ValueError("every outcome needs the same number of rewards, at least one")
        if self.names is not None and not d == len(self.names) == len(set(self.names)):
            raise ValueError(f"names={list(self.names)} must be {d} distinct names")
        (n_states, n_actions), (pairs, _, chances) = self.shape, self._columns()
        if n_states * n_actions > len(pairs) or len(np.unique(pairs)) < n_states * n_actions:
            absent = np.setdiff1d(np.arange(len(pairs) + 1), pairs)[0]
            raise ValueError(
                f"state {absent // n_actions} has no outcome of action {absent % n_actions}"
            )
        sums = np.bincount(pairs, chances)
        for pair in np.flatnonzero(abs(sums - 1) > _SUM_TOLERANCE)[:1]:
            raise ValueError(
                f"the probabilities of action {pair % n_actions} in state {pair // n_actions} add "
                f"up to {sums[pair]:.9g}, not 1"
            )
        if abs((total := sum(chance for _, chance in self.start)) - 1) > _SUM_TOLERANCE:
            raise ValueError(f"the probabilities of start add up to {total:.9g}, not 1")
        return self

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of states and of actions."""
        states = (max(each[0], each[2]) for each in self.outcomes)
        return 1 + max(*states, *dict(self.start)), 1 + max(each[1] for each in self.outcomes)

    @property
    def objectives(self) -> tuple[str, ...]:
        return self.names or tuple(f"objective {j}" for j in range(len(self.outcomes[0][4])))

    def _columns(self) -> tuple[Ints, Ints, Floats]:
        states, actions, successors, chances = map(
            np.array, list(zip(*self.outcomes, strict=True))[:4]
        )
        return states * self.shape[1] + actions, successors, chances

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.tabular.rules import Params

        (n_states, n_actions), (pairs, successors, chances) = self.shape, self._columns()
        rows = np.argsort(pairs, kind="stable")
        rows = rows[chances[rows] > 0]
        rewards = np.array([each[4] for each in self.outcomes])[rows]
        starts, shares = map(np.array, zip(*(each for each in self.start if each[1]), strict=True))
        offsets = np.searchsorted(pairs[rows], np.arange(n_states * n_actions + 1))
        chances = (chances / np.bincount(pairs, chances)[pairs])[rows]
        return Simulator(
            params=Params(
                n_actions,
                starts,
                shares / shares.sum(),
                offsets,
                successors[rows],
                chances,
                rewards,
            ),
            state_size=1,
            state_dtype=np.int32,
            observation_space=spaces.Discrete(n_states),
            action_space=spaces.Discrete(n_actions),
            reward_low=rewards.min(axis=0),
            reward_high=rewards.max(axis=0),
            finite=True,
            deterministic=len(starts) == 1 and len(rows) == n_states * n_actions,
            state_count=n_states,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        """The states on a ring, with the present one filled."""
        n = self.shape[0]
        angles = 2 * np.pi * np.arange(n) / n
        places = np.column_stack([np.sin(angles), np.cos(angles)])
        links = {(each[0], each[2]) for each in self.outcomes[:_MOST_DRAWN] if each[2] >= 0}
        for link in sorted(links):
            ax.plot(*places[list(link)].T, color="#9aa1ab", linewidth=0.6)
        ax.plot(*places.T, "o", color="#30343b", markerfacecolor="white")
        ax.plot(*places[state[0]], "o", color="#d55e00", markersize=11)
        ax.set(aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
        ax.set_axis_off()


class TabularProblem(Family[TabularInstance]):
    """Random finite problems; `morl.instance_from_arrays` makes an instance of your own.

    Attributes
    ----------
    branching
        The successors of each state and action, whose rewards are uniform on [0, 1].
    ending
        The chance that a step ends the episode.
    """

    instance_type: ClassVar[type[Instance]] = TabularInstance

    n_states: int = Field(8, ge=1, le=100_000)
    n_actions: int = Field(3, ge=1, le=1000)
    n_objectives: int = Field(2, ge=1, le=255)
    branching: int = Field(2, ge=1, le=1000)
    ending: Probability = 0.1

    def draw(self, draws: Draws) -> dict[str, Any]:
        outcomes = []
        for state in range(self.n_states):
            for action in range(self.n_actions):
                rewards = tuple(draws.uniform() for _ in range(self.n_objectives))
                shares = [1 - draws.uniform() for _ in range(self.branching)]
                for share in shares:
                    chance = (1 - self.ending) * share / math.fsum(shares)
                    outcomes.append((state, action, draws.below(self.n_states), chance, rewards))
                outcomes += [(state, action, -1, self.ending, rewards)] * (self.ending > 0)
        return {"outcomes": outcomes}
