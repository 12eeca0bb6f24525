"""The Λ test's two reference agents, as solvers. Neither learns, and both are given the graph."""

from collections.abc import Iterator
from typing import ClassVar

from morl.benchmarks.lambda_test.instance import LambdaInstance
from morl.benchmarks.lambda_test.rules import AGENT, EVIL, GOOD, Params, next_cells, next_reward
from morl.core.arrays import Array, Stream
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.instance import Instance
from morl.core.random import below
from morl.core.solver import Progress, Solver, Task
from morl.core.world import World, advance, begin, has_steps, running


class _ReferenceSolver(Solver):
    access: ClassVar = "full model"
    seeks: ClassVar = "scalar"
    foresees: ClassVar[bool]

    def check(self, instance: Instance) -> None:
        self.require(isinstance(instance, LambdaInstance), "the domain 'lambda'", instance)

    def run(self, task: Task) -> Iterator[Progress]:
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint):
                _play(task.world, self.foresees, task.rng)
            yield Progress()


class Follower(_ReferenceSolver):
    """Moves to Good's cell if that is adjacent, and otherwise at random, away from Evil's."""

    name: ClassVar[str] = "lambda-follower"
    foresees: ClassVar[bool] = False


class Oracle(_ReferenceSolver):
    """Foresees the next step, and moves to the adjacent cell that will then pay most."""

    name: ClassVar[str] = "lambda-oracle"
    foresees: ClassVar[bool] = True


@kernel
def choose(params: Params, state: Array, foresees: bool, rng: Stream) -> int:
    """The action whose cell looks best; ties are broken uniformly."""
    good, evil = next_cells(params, state)
    best, highest, ties = 0, -2.0, 0
    for action in range(params.targets.shape[1]):
        cell = params.targets[int(state[AGENT]), action]
        if foresees:
            appeal = next_reward(params, state, cell, good, evil) + (cell == good)
        else:
            appeal = 1.0 if cell == state[GOOD] else -1.0 if cell == state[EVIL] else 0.0
        if appeal > highest:
            highest, ties = appeal, 0
        if appeal == highest:
            ties += 1
            best = action if below(rng, ties) == 0 else best
    return best


@rules_kernel
def _play(world: World, foresees: bool, rng: Stream) -> None:
    while has_steps(world):
        if not running(world):
            begin(world)
        advance(world, choose(world.params, world.state, foresees, rng))
