"""The loop that all planners share, and the kernels with which they try out actions."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from morl.algorithms.weighted import WeightedSolver
from morl.core import rules
from morl.core.arrays import Array, Flags, Floats, Stream
from morl.core.compile.kernel import rules_kernel
from morl.core.instance import Instance
from morl.core.random import below
from morl.core.solver import Progress, Task
from morl.core.world import (
    CLOCK,
    EPISODES,
    STEP_LIMIT,
    STEPS,
    TERMINATED,
    World,
    advance,
    begin,
    has_steps,
    running,
)


class Outlook(NamedTuple):
    """The real state to plan from, and how to value what follows."""

    state: Array
    weights: Floats
    gamma: float
    stake: float
    depth: int
    masked: bool
    mask: Flags
    rng: Stream


class Planner(WeightedSolver):
    """A planner's value is the mean return of the episodes that it has finished.

    Attributes
    ----------
    steps_per_move
        Simulator steps to search before each move. By default 1000, or fewer if a full-length
        episode would not fit in the budget.
    depth
        How far a line of play is followed.
    stake
        The worth of winning, and the cost of losing, in games whose score leaves that out.
    episodes
        Stop after this many.
    """

    access: ClassVar = "forward model"

    steps_per_move: Annotated[int, Field(ge=1, le=10**7)] | None = None
    depth: int = Field(30, ge=1, le=10_000)
    stake: float = Field(10_000.0, ge=0)
    episodes: Annotated[int, Field(ge=1)] | None = None

    def check(self, instance: Instance) -> None:
        super().check(instance)
        self.require(instance.simulator.copyable, "a state that can be copied", instance)

    @abstractmethod
    def chooser(self, task: Task, outlook: Outlook, steps: int) -> Callable[[int], int]:
        """A function from the episode's clock to a move. It spends the forward model's steps."""

    def _steps(self, task: Task) -> int:
        fitting = task.budget // (task.instance.horizon or 1000) - 1
        return self.steps_per_move or min(1000, max(1, fitting))

    def mover(self, task: Task) -> Callable[[], int]:
        world, model, steps = task.world, task.forward_model, self._steps(task)
        outlook = Outlook(
            world.state,
            self.weights_for(task.instance),
            self.discount_for(task.instance),
            self.stake,
            self.depth,
            task.simulator.masked,
            np.ones(world.n_actions, np.bool_),
            task.rng,
        )
        choose = self.chooser(task, outlook, steps)

        def move() -> int:
            model.counters[STEP_LIMIT] = model.counters[STEPS] + steps
            return choose(int(world.counters[CLOCK]))

        return move

    def run(self, task: Task) -> Iterator[Progress]:
        world, steps, move = task.world, self._steps(task), self.mover(task)
        for checkpoint in task.checkpoints:
            while task.steps + steps < checkpoint and world.counters[EPISODES] != self.episodes:
                if not running(world):
                    begin(world)
                advance(world, move())
            yield Progress()
        if not world.counters[EPISODES]:
            advice = "raise steps, or lower steps_per_move"
            warnings.warn(f"{self.name} finished no episode: {advice}", stacklevel=1)


@rules_kernel
def earn(model: World, outlook: Outlook, action: int) -> float:
    status, earned = advance(model, action), 0.0
    for objective in range(len(outlook.weights)):
        earned += outlook.weights[objective] * model.reward[objective]
    if status == TERMINATED:
        earned += outlook.stake * rules.verdict(model.params, model.state)
    return earned


@rules_kernel
def allowed(model: World, outlook: Outlook, wanted: int) -> int:
    """The action if it is legal, and else a random legal one. It leaves `outlook.mask` filled."""
    if not outlook.masked:
        return wanted
    rules.legal(model.params, model.state, outlook.mask)
    if outlook.mask[wanted]:
        return wanted
    chosen, count = wanted, 0
    for action in range(model.n_actions):
        if outlook.mask[action]:
            count += 1
            chosen = action if below(outlook.rng, count) == 0 else chosen
    return chosen


@rules_kernel
def any_action(model: World, outlook: Outlook) -> int:
    return allowed(model, outlook, below(outlook.rng, model.n_actions))


@rules_kernel
def roll_out(model: World, outlook: Outlook, length: int) -> float:
    total, discount = 0.0, 1.0
    for _ in range(length):
        if not (running(model) and has_steps(model)):
            break
        total += discount * earn(model, outlook, any_action(model, outlook))
        discount *= outlook.gamma
    return total
