"""Rolling-horizon evolution, as a steady-state genetic algorithm over sequences of actions."""

import math
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from morl.algorithms.planners.base import Outlook, Planner, allowed, earn
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.random import below
from morl.core.solver import Task
from morl.core.world import World, has_steps, restore, running


class RollingGA(Planner):
    """Evolves sequences of actions, plays the best one's first, and shifts (Perez et al., 2013)."""

    name: ClassVar[str] = "rolling-ga"

    population: int = Field(8, ge=2, le=10_000)

    def chooser(self, task: Task, outlook: Outlook, steps: int) -> Callable[[int], int]:
        genes = np.zeros((self.population + 1, self.depth), np.int64)  # the last row is the child
        return partial(_choose, task.forward_model, outlook, genes, np.zeros(self.population))


@rules_kernel
def _choose(model: World, outlook: Outlook, genes: Ints, fitness: Floats, clock: int) -> int:
    size, rng, last = len(fitness), outlook.rng, outlook.depth - 1
    for member in range(size):
        for gene in range(outlook.depth):
            kept = clock > 0 and gene < last
            genes[member, gene] = genes[member, gene + 1] if kept else below(rng, model.n_actions)
    for member in range(size):
        fitness[member] = _fitness(model, outlook, genes[member], clock)
    while has_steps(model):
        _breed(genes, fitness, model.n_actions, rng)
        value, worst = _fitness(model, outlook, genes[size], clock), _extreme(fitness, -1.0)
        if value >= fitness[worst]:
            fitness[worst] = value
            for gene in range(outlook.depth):
                genes[worst, gene] = genes[size, gene]
    best = _extreme(fitness, 1.0)
    first = genes[best, 0]
    # Those that began otherwise mean nothing after this move.
    for member in range(size):
        if genes[member, 0] != first:
            for gene in range(outlook.depth):
                genes[member, gene] = genes[best, gene]
    restore(model, outlook.state, clock)
    return allowed(model, outlook, first)


@rules_kernel
def _fitness(model: World, outlook: Outlook, genes: Ints, clock: int) -> float:
    restore(model, outlook.state, clock)
    total, discount = 0.0, 1.0
    for gene in range(len(genes)):
        if not running(model):
            break
        if not has_steps(model):
            return -math.inf
        genes[gene] = allowed(model, outlook, genes[gene])
        total += discount * earn(model, outlook, genes[gene])
        discount *= outlook.gamma
    return total


@kernel
def _breed(genes: Ints, fitness: Floats, n_actions: int, rng: Stream) -> None:
    """One-point crossover of two tournament winners; then a run of genes becomes one action."""
    size, depth = len(fitness), genes.shape[1]
    mother, father, cut = _winner(fitness, rng), _winner(fitness, rng), below(rng, depth)
    for gene in range(depth):
        genes[size, gene] = genes[mother if gene < cut else father, gene]
    for _ in range(1 + below(rng, 3)):
        start, action = below(rng, depth), below(rng, n_actions)
        for gene in range(start, min(depth, start + 1 + below(rng, 1 + depth // 4))):
            genes[size, gene] = action


@kernel
def _winner(fitness: Floats, rng: Stream) -> int:
    one, other = below(rng, len(fitness)), below(rng, len(fitness))
    return one if fitness[one] >= fitness[other] else other


@kernel
def _extreme(fitness: Floats, sign: float) -> int:
    found = 0
    for member in range(len(fitness)):
        if sign * fitness[member] > sign * fitness[found]:
            found = member
    return found
