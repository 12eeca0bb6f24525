"""The regulator. Its state is x, and then room in which a step works, which it leaves at zero."""

from typing import NamedTuple

from morl.benchmarks.regulator.system import DIVERGED
from morl.benchmarks.regulator.warp import Warp, observed, shifted
from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import normal_noise


@rules_parameters
class Params(NamedTuple):
    dynamics: Floats
    controls: Floats
    state_costs: Floats
    action_costs: Floats
    goals: Floats
    first_state: Floats
    noise: float
    penalty: float
    warp: Warp
    shown: Floats  # follows the state in each observation


@kernel
def reset(params: Params, state: Array, rng: Stream) -> None:
    for entry in range(len(params.first_state)):
        state[entry] = params.first_state[entry]


@kernel
def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    n = len(params.first_state)
    for entry in range(n):
        observation[entry] = observed(params.warp, state, entry)
    for entry in range(len(params.shown)):
        observation[n + entry] = params.shown[entry]


@kernel(inline=True)
def _quadratic(costs: Floats, objective: int, state: Array, first: int) -> float:
    """The cost of the entries from `first` on. The matrix is symmetric, so half of it serves."""
    total = 0.0
    for row in range(costs.shape[1]):
        inner = 0.0
        for column in range(row):
            inner += costs[objective, row, column] * state[first + column]
        entry = state[first + row]
        total += entry * (2.0 * inner + costs[objective, row, row] * entry)
    return max(total, 0.0)


@kernel
def step(params: Params, state: Array, action: Floats, rng: Stream, reward: Floats) -> bool:
    n, m = params.controls.shape
    work, applied = n, 2 * n
    for entry in range(m):
        state[applied + entry] = shifted(params.warp, state, entry, action[entry], 1.0)
    for objective in range(len(reward)):
        for entry in range(n):
            state[work + entry] = state[entry] - params.goals[objective, entry]
        reward[objective] -= _quadratic(params.state_costs, objective, state, work)
        reward[objective] -= _quadratic(params.action_costs, objective, state, applied)

    for row in range(n):
        total = params.noise * normal_noise(rng) if params.noise > 0.0 else 0.0
        for column in range(n):
            total += params.dynamics[row, column] * state[column]
        for column in range(m):
            total += params.controls[row, column] * state[applied + column]
        state[work + row] = total
    diverged = False
    for entry in range(n):
        if abs(state[work + entry]) <= DIVERGED:
            state[entry] = state[work + entry]
        else:  # also if it is not a number
            state[entry] = DIVERGED if state[work + entry] > 0.0 else -DIVERGED
            diverged = True
    for entry in range(n, len(state)):
        state[entry] = 0.0
    if diverged:
        for objective in range(len(reward)):
            reward[objective] -= params.penalty
    return diverged
