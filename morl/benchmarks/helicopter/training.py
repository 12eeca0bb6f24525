"""Evolves the policies that `helicopter-trials` chooses among, with pymoo's CMA-ES."""

import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from morl.benchmarks.helicopter.instance import HelicopterInstance
from morl.benchmarks.helicopter.policies import HIDDEN, baseline_policy, network
from morl.core.arrays import Floats
from morl.core.network_policy import NetworkPolicy
from morl.core.seeds import Draws, derive_seed, new_stream
from morl.core.world import EPISODE, begin, new_world

Course: TypeAlias = Sequence[tuple[HelicopterInstance, float]]
"""Flights, each with the weight of its cost."""

_POPULATION = 24
_GENERALIST_GENERATIONS, _SPECIALIST_GENERATIONS = 500, 150
_SPECIALIST_WINDS = tuple(itertools.product((-0.7, 0.0, 0.8), (-0.65, 0.0, 0.65)))

# The useful size of a change in a gain: bias, velocity, position, rates, attitude.
_GAIN_SCALES = np.repeat([0.02, 0.02, 0.02, 0.05, 0.2], [1, 3, 3, 3, 3])
_SCALES = np.concatenate(
    [np.tile(10 * _GAIN_SCALES, HIDDEN), np.tile(np.append(_GAIN_SCALES, [0.02] * HIDDEN), 4)]
)


def train(seed: int, effort: float = 1.0) -> dict[str, Any]:
    """A generalist, and from it a specialist for each of nine winds.

    Every candidate also flies in storms beyond the competition's, so that trying it is safe.
    """
    storms = [
        (HelicopterInstance(wind=wind, noise=2.0, horizon=150), 0.02)
        for wind in itertools.product((-1.2, 1.2), (-1.2, 1.2))
    ]
    # Slow waves of 2009 blow at up to 10 m/s, and can rock a policy at its own frequency.
    waves = [(0.15, frequency, 0.0, 0.9) for frequency in (0.012, 0.04)]
    storms += [(HelicopterInstance(north=wave, east=wave, horizon=200), 0.02) for wave in waves]
    everywhere = [(HelicopterInstance(wind=wind, horizon=300), 1.0) for wind in _SPECIALIST_WINDS]
    generations = max(2, round(effort * _GENERALIST_GENERATIONS))
    generalist = _evolve(_first_weights(seed), everywhere + storms, generations, 0.5, seed)
    found = [generalist]
    generations = max(2, round(effort * _SPECIALIST_GENERATIONS))
    for number, wind in enumerate(_SPECIALIST_WINDS):
        course = [(HelicopterInstance(wind=wind, horizon=1500), 1.0), *storms]
        own_seed = derive_seed(seed, number)
        found.append(_evolve(generalist, course, generations, 0.3, own_seed))
    return {"winds": [None, *_SPECIALIST_WINDS], "controllers": np.round(found, 6).tolist()}


def _first_weights(seed: int) -> Floats:
    """The competition's policy, beside hidden units that it does not listen to yet."""
    draws = Draws("helicopter network", seed)
    hidden = [draws.normal(0, 0.1) for _ in range(HIDDEN * len(_GAIN_SCALES))]
    outputs = np.pad(baseline_policy().weights.reshape(4, -1), ((0, 0), (0, HIDDEN)))
    return np.append(hidden, outputs)


class _Flights(Problem):  # type: ignore[misc]
    """The cost of a course. One generation's candidates all meet the same turbulence."""

    def __init__(self, start: Floats, course: Course, seed: int) -> None:
        super().__init__(n_var=len(start), n_obj=1, xl=-1e3, xu=1e3)
        self._start, self._course, self._draws = network(start), course, Draws("flights", seed)

    def weights(self, change: Floats) -> Floats:
        return np.asarray(self._start.weights + _SCALES * change)

    def _evaluate(self, changes: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        policies = [self._start.with_weights(self.weights(change)) for change in changes]
        out["F"] = sum(
            weight * _costs(flight, policies, self._draws.bits()) for flight, weight in self._course
        )


def _costs(flight: HelicopterInstance, policies: Sequence[NetworkPolicy], seed: int) -> Floats:
    stream, costs = new_stream(seed), []
    world = new_world(flight.simulator, flight.horizon, flight.gamma, stream.copy())
    for policy in policies:
        world.rng[:], world.state[:] = stream, 0
        begin(world)
        policy.compiled(world)()  # no flight is longer than one chunk
        costs.append(-world.totals[EPISODE, 0])
    return np.array(costs)


def _evolve(start: Floats, course: Course, generations: int, sigma: float, seed: int) -> Floats:
    problem = _Flights(start, course, seed)
    search = CMAES(np.zeros(len(start)), sigma, normalize=False, pop_size=_POPULATION)
    # CMA-ES takes a seed of 0 to mean the clock.
    result = minimize(problem, search, ("n_gen", generations), seed=1 + seed % 2**31)
    # The costs are noisy, so the last population's centre is a better bet than the luckiest member.
    return problem.weights(result.pop.get("X").mean(axis=0))
