"""An evolutionary search for good extremals, in each stretch of the starting positions."""

import math

import numpy as np

from morl.benchmarks.common.lookahead import steps_ahead
from morl.benchmarks.mo_mountain_car.extremals import (
    FORWARD_COST,
    N_NUMBERS,
    POSITION,
    REVERSE_COST,
    SPEED_PAY,
    START,
    VELOCITY,
    WALL,
    next_push,
)
from morl.benchmarks.mo_mountain_car.instance import MOMountainCarInstance
from morl.benchmarks.mo_mountain_car.rules import Car, drive
from morl.core.arrays import Array, Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.world import NEGLIGIBLE_DISCOUNT
from morl.reference.selection import spread_rows

MAX_STEPS = 10_000

_GENERATIONS, _CHILDREN, _ARCHIVE, _WEIGHTS = 100, 200, 60, 100
_NEWCOMERS, _FROM_NEIGHBOURS = 0.15, 0.25
_TRIED_STARTS = 3

# A gene is the logarithm of its number. A costate's two are that of its size, and its angle.
_LOWEST = np.array([-4, -math.pi, -4, -math.pi, -3, -3, -7])
_HIGHEST = np.array([4, math.pi, 4, math.pi, 3, 3, 0])
_NEVER_PUSHING = np.array([0, 0, 0, 0, 300, 300, 0])


def returns_from(
    instance: MOMountainCarInstance, extremals: Floats, starts: Floats
) -> tuple[Floats, int]:
    """The `(extremals, starts, d)` returns, and the steps that they took."""
    simulator = instance.simulator
    returns = np.zeros((len(extremals), len(starts), instance.n_objectives))
    buffers = simulator.new_state(), np.zeros(2), np.zeros(instance.n_objectives)
    terms = (
        instance.continuous,
        instance.gamma,
        steps_ahead(instance, NEGLIGIBLE_DISCOUNT, MAX_STEPS),
    )
    return returns, _drive_all(simulator.params.car, *terms, extremals, starts, *buffers, returns)


def worth_keeping(values: Floats, weights: Floats, most: int) -> Ints:
    """Up to `most` rows that are spread over the front, and the best for each of the weights."""
    scaled = values / np.ptp(values, axis=0).clip(min=1e-9)
    return np.union1d(spread_rows(scaled, most), (values @ weights.T).argmax(axis=0))


def some_weights(d: int, count: int) -> Floats:
    return np.random.default_rng(0).dirichlet(np.full(d, 0.7), count)


def search_extremals(instance: MOMountainCarInstance, edges: Floats, steps: int) -> list[Floats]:
    """For each stretch between two edges, extremals that do well at its ends and in its middle."""
    rng, weights = np.random.default_rng(0), some_weights(instance.n_objectives, _WEIGHTS)
    count = len(edges) - 1
    genes = [_NEVER_PUSHING[None].astype(float)] * count
    starts = [np.unique(np.linspace(edges[k], edges[k + 1], _TRIED_STARTS)) for k in range(count)]
    values = [returns_from(instance, _decoded(instance, genes[0]), at)[0].mean(1) for at in starts]
    for generation in range(_GENERATIONS * (1 if count > 1 else 10)):
        # Sweeping both ways carries a find across all the stretches.
        for k in range(count)[:: -1 if generation % 2 else 1]:
            children = _children(rng, genes[k], np.vstack(genes[max(k - 1, 0) : k + 2]))
            returns, taken = returns_from(instance, _decoded(instance, children), starts[k])
            # The children come first, so that they win ties and drift over level ground.
            pool = np.vstack([returns.mean(axis=1), values[k]])
            rows = worth_keeping(pool, weights, _ARCHIVE if count > 1 else 5 * _ARCHIVE)
            genes[k], values[k] = np.vstack([children, genes[k]])[rows], pool[rows]
            steps -= taken
        if steps <= 0:
            break
    return [_decoded(instance, each) for each in genes]


def _children(rng: np.random.Generator, own: Floats, nearby: Floats) -> Floats:
    shape, origin = (_CHILDREN, N_NUMBERS), rng.random((_CHILDREN, 1))
    parents = np.where(
        origin < _FROM_NEIGHBOURS, rng.choice(nearby, _CHILDREN), rng.choice(own, _CHILDREN)
    )
    sizes = 10 ** rng.uniform(-2.3, 0, (_CHILDREN, 1))
    mutated = parents + sizes * rng.normal(size=shape) * (rng.random(shape) < 0.5)
    redrawn = (origin > 1 - _NEWCOMERS) | (rng.random(shape) < 0.03)
    return np.where(redrawn, rng.uniform(_LOWEST, _HIGHEST, shape), mutated)


def _decoded(instance: MOMountainCarInstance, genes: Floats) -> Floats:
    extremals, rewards = np.exp(genes), set(instance.rewards)
    swing = math.sqrt(3 * max(instance.gravity, instance.power))  # radians a step, in the valley
    for at in START, WALL:
        size, angle = np.exp(genes[:, at]), genes[:, at + 1]
        extremals[:, at + VELOCITY] = size * np.cos(angle)
        extremals[:, at + POSITION] = size * np.sin(angle) * swing
    # What is no objective has no price. The extremal that never pushes keeps its own.
    pushing = genes[:, FORWARD_COST] < _NEVER_PUSHING[FORWARD_COST] / 2
    if not rewards & {"forward", "reverse"}:
        priced = "move" in rewards or ("fuel" in rewards and not instance.continuous)
        extremals[pushing, FORWARD_COST] *= priced
        extremals[:, REVERSE_COST] = extremals[:, FORWARD_COST]
    extremals[:, SPEED_PAY] *= "speed" in rewards
    return extremals


@kernel
def _drive_all(
    car: Car,
    continuous: bool,
    gamma: float,
    length: int,
    extremals: Floats,
    starts: Floats,
    state: Array,
    costate: Floats,
    reward: Floats,
    returns: Floats,
) -> int:
    steps = 0
    for row in range(len(extremals)):
        extremal = extremals[row]
        for episode in range(len(starts)):
            state[0], state[1], discount = starts[episode], 0.0, 1.0
            for step in range(length):
                # A policy observes in single precision.
                x, v = np.float64(np.float32(state[0])), np.float64(np.float32(state[1]))
                push = next_push(extremal, costate, car.gravity, gamma, continuous, step == 0, x, v)
                arrived = drive(car, state, push, reward)
                for objective in range(len(reward)):
                    returns[row, episode, objective] += discount * reward[objective]
                discount, steps = discount * gamma, steps + 1
                if arrived:
                    break
    return steps
