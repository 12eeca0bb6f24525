"""At given weights: the best policy that we have, what it earns, and a bound on all others."""

import dataclasses
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from morl.benchmarks.regulator.clipping import clipping_bound, escape_cost, open_loop, stays_finite
from morl.benchmarks.regulator.plans import MOST_ACTIONS, Planner
from morl.benchmarks.regulator.policy import RegulatorPolicy
from morl.benchmarks.regulator.riccati import (
    MOST_STEPS,
    Feedback,
    moments,
    nearly_singular,
    optimal_feedback,
)
from morl.benchmarks.regulator.system import System
from morl.core.arrays import Floats
from morl.core.network_policy import NetworkPolicy
from morl.core.policy import Policy
from morl.errors import TooLargeError
from morl.evaluation.evaluator import Evaluator

if TYPE_CHECKING:
    from morl.benchmarks.regulator.instance import RegulatorInstance

ROUNDING = 1e-9
"""The share of a value that is put down to rounding."""

_BATCH_CELLS = 2**15
_GAIN_CELLS = 2**24
_MOST_PLAYED = 10**8
_WORK_PER_KEPT_GAIN = 2000  # which bounds their memory


class Optima(NamedTuple):
    """A row for each weight. The weights sum to 1."""

    weights: Floats
    values: Floats
    slack: Floats  # the policy earns its values to within this, in every objective
    bounds: Floats  # no policy earns a larger weighted sum
    policies: list[RegulatorPolicy]

    @classmethod
    def joined(cls, *parts: "Optima") -> "Optima":
        weights, values, slack, bounds = (
            np.concatenate([part[field] for part in parts]) for field in range(4)
        )
        return cls(weights, values, slack, bounds, [p for part in parts for p in part.policies])

    @property
    def are_exact(self) -> bool:
        earned = (self.values * self.weights).sum(axis=1)
        size = abs(earned) + 1e-3 * abs(self.values).max(axis=1)
        return bool((abs(self.bounds - earned) + self.slack <= ROUNDING * size + 1e-200).all())


class Optimiser:
    """`work` counts multiplications, roughly, so that a search stops alike on every machine."""

    def __init__(self, instance: "RegulatorInstance") -> None:
        self.instance, self.system, self.work = instance, instance.system, 0
        n, m = self.system.controls.shape
        gain_cells = n * m * min(self.system.steps, MOST_STEPS)
        self._batch = max(1, min(_BATCH_CELLS // (n + m) ** 2, _GAIN_CELLS // gain_cells))
        self._no_stages = np.zeros((0, m, n)), np.zeros((0, m))

    @cached_property
    def _planner(self) -> Planner | None:
        few = self.system.steps * self.system.controls.shape[1] <= MOST_ACTIONS
        radius = abs(np.linalg.eigvals(self.system.dynamics)).max()
        # A plan cannot correct its rounding errors, which an unstable system blows up.
        return Planner(self.system) if few and radius < 1e8 ** (1 / self.system.steps) else None

    @cached_property
    def _open_loop(self) -> tuple[float, float]:
        return open_loop(self.system)

    def solve(self, weights: Floats) -> Optima:
        firsts = range(0, len(weights), self._batch)
        return Optima.joined(*(self._solve(weights[at : at + self._batch]) for at in firsts))

    def _solve(self, weights: Floats) -> Optima:
        system, instance, k = self.system, self.instance, len(weights)
        with np.errstate(over="ignore", invalid="ignore"):
            feedback, steepest = optimal_feedback(system, weights)
            free = moments(system, feedback)
            bounds = (free.values * weights).sum(axis=1)
            bounds[~(np.isfinite(bounds) & (escape_cost(system, steepest) <= system.penalty))] = 0
            slack = clipping_bound(system, free, self._open_loop) if system.noise else np.zeros(k)
        size = sum(system.controls.shape) + 8
        self.work += k * (len(feedback.gains) + len(free.lengths)) * size**3
        policies = [
            RegulatorPolicy(system, instance.warp, instance.warp_seed, each, *self._no_stages)
            for each in weights
        ]
        # Where something costs next to nothing, rounding may choose among the best gains, and
        # would choose otherwise if they were worked out again.
        costs = (
            np.tensordot(weights, each, 1) for each in (system.state_costs, system.action_costs)
        )
        for row in np.flatnonzero(np.logical_or(*map(nearly_singular, costs))):
            gains, offsets = (part[:, row].copy() for part in feedback)
            policies[row] = dataclasses.replace(policies[row], gains=gains, offsets=offsets)
            self.work += _WORK_PER_KEPT_GAIN * gains.size
        found = Optima(weights, free.values, slack, bounds, policies)
        if not system.noise:
            inside = abs(free.means).max(axis=(0, 2)) <= system.action_limit
            for row in np.flatnonzero(~(inside & stays_finite(free))):
                self._keep_to_the_limit(found, int(row))
        return found

    def _keep_to_the_limit(self, found: Optima, row: int) -> None:
        """Without noise one episode gives a value, and the best policy is a plan."""
        check_playable(self.system, 100)
        policy = found.policies[row]
        if self._planner:
            plan, bound = self._planner.solve(policy.weights)
            found.bounds[row] = np.fmin(found.bounds[row], bound)
            found.policies[row] = dataclasses.replace(
                policy, gains=self._no_stages[0], offsets=plan
            )
            self.work += 40 * plan.size**3
        self.work += 10**6 + 10**5 * min(self.system.steps, 1000) + 1000 * self.system.steps
        found.values[row] = Evaluator(self.instance, 2, 0).evaluate(found.policies[row]).value


def check_playable(system: System, episodes: int) -> None:
    if system.steps * episodes > _MOST_PLAYED:
        raise TooLargeError(
            f"the best actions reach action_limit={system.action_limit:g}, so values must come "
            f"from play, and {system.steps:,} steps are too many: raise the limit, or give a "
            f"horizon of at most {_MOST_PLAYED // episodes:,}"
        )


def linear_value(instance: "RegulatorInstance", policy: Policy) -> Floats | None:
    """The value under noise of a policy that is linear in the state and all but never clipped."""
    system, feedback = instance.system, _feedback_of(instance, policy)
    if feedback is None or system.steps > MOST_STEPS:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        free = moments(system, feedback)
        slack = clipping_bound(system, free, open_loop(system))[0]
    exact = np.isfinite(slack) and slack <= ROUNDING * abs(free.values).max()
    return free.values[0] if exact else None


def _feedback_of(instance: "RegulatorInstance", policy: Policy) -> Feedback | None:
    system = instance.system
    if type(policy) is RegulatorPolicy:
        same_warp = (policy.warp, policy.warp_seed) == (instance.warp, instance.warp_seed)
        parts: Iterable[tuple[Any, Any]] = zip(policy.system, system, strict=True)
        same = same_warp and all(np.array_equal(own, other) for own, other in parts)
        return policy.feedback() if same else None
    if type(policy) is not NetworkPolicy or policy.hidden or policy.discrete or instance.warp:
        return None
    (n, m), shown = system.controls.shape, instance.simulator.params.shown
    fits = (len(policy.centre), len(policy.low)) == (n + len(shown), m)
    if not fits or np.minimum(-policy.low, policy.high).min() < system.action_limit:
        return None
    layer = policy.weights.reshape(m, -1)
    gains = layer[:, 1:] * policy.scale
    offsets = layer[:, 0] + gains @ (np.concatenate([np.zeros(n), shown]) - policy.centre)
    return Feedback(gains[None, None, :, :n], offsets[None, None])
