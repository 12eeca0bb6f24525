"""How much the action limit, and the end of an episode that diverges, can change a value.

Until an action is first clipped, the episode is that of the Gaussian system without a limit. Let E
be the event that this happens, of probability at most p. Costs are never negative, so the two
expected costs differ by at most the larger of their parts on E. For a standard normal Z, the part
of E[Z²] on any such event is at most p (2 + 2 ln(2 / p)).
"""

import numpy as np
from scipy.special import ndtr

from morl.benchmarks.regulator.riccati import MOST_STEPS, Moments
from morl.benchmarks.regulator.system import DIVERGED, System
from morl.core.arrays import Flags, Floats

_NEVER = 40.0
"""So many deviations are passed with a probability that is too small for a float."""


def stays_finite(free: Moments) -> Flags:
    return np.asarray(free.reach + _NEVER * free.scatter < DIVERGED)


def clipping_bound(system: System, free: Moments, limited: tuple[float, float]) -> Floats:
    """For each policy, a bound that holds in every objective. `limited` is from `open_loop`."""
    limit, sizes = system.action_limit, abs(free.means)
    with np.errstate(divide="ignore", invalid="ignore"):
        tails = ndtr((sizes - limit) / free.deviations) + ndtr((-sizes - limit) / free.deviations)
    tails = np.where(free.deviations > 0, tails, sizes > limit)
    p = (free.lengths @ tails.sum(axis=2)).clip(1e-300, 1)
    stretch = 2 + 2 * np.log(2 / p)

    furthest = np.maximum(free.reach, np.linalg.norm(system.start)) + _furthest_goal(system)
    squares = (furthest + np.sqrt(stretch) * free.scatter) ** 2
    actions = ((sizes + np.sqrt(stretch)[:, None] * free.deviations) ** 2).sum(axis=2).max(axis=0)
    per_step = _largest(system.state_costs) * squares + _largest(system.action_costs) * actions
    unclipped = per_step * system.discounts(0, system.steps)
    bound = p * np.maximum(unclipped, limited[0] + stretch * limited[1])
    return np.where(stays_finite(free) & np.isfinite(bound), bound, np.inf)


def open_loop(system: System) -> tuple[float, float]:
    """Bounds on the cost of any actions within the limit: one part, and one that the noise adds."""
    n, m = system.controls.shape
    length, goal = system.discounts(0, system.steps), _furthest_goal(system)
    certain = length * _largest(system.action_costs) * m * system.action_limit**2
    power, pushed, variance, noisy = np.eye(n), 0.0, 0.0, 0.0
    state_cost = _largest(system.state_costs)
    for step in range(system.steps + 1):
        reach = np.linalg.norm(power @ system.start) + pushed
        if reach + _NEVER * variance**0.5 >= DIVERGED or step > MOST_STEPS:
            # From here on it may diverge. No step costs more than twice the penalty.
            certain += 2 * system.penalty * system.discounts(max(0, step - 1), system.steps)
            break
        certain += 2 * system.gamma**step * state_cost * (reach + goal) ** 2
        noisy += 2 * system.gamma**step * state_cost * variance
        pushed += system.action_limit * np.linalg.norm(power @ system.controls, axis=0).sum()
        variance += system.noise**2 * (power**2).sum()
        power = system.dynamics @ power
    return float(certain), float(noisy)


def escape_cost(system: System, steepest: Floats) -> Floats:
    """A bound on the least cost to come, without limits, from where an episode diverges.

    While the penalty is above it, no policy gains by ending its episode. `steepest` bounds the
    trace of P, and the bound is the cost of steering to the origin.
    """
    n, m = system.controls.shape
    furthest = (
        np.linalg.norm(system.dynamics) * n**0.5 * DIVERGED
        + np.linalg.norm(system.controls) * m**0.5 * system.action_limit
        + _NEVER * n**0.5 * system.noise
    )
    per_step = (
        steepest * system.noise**2 + _largest(system.state_costs) * _furthest_goal(system) ** 2
    )
    return np.asarray(2 * (steepest * furthest**2 + per_step * system.discounts(0, system.steps)))


def _largest(costs: Floats) -> float:
    return float(np.linalg.eigvalsh(costs).max())


def _furthest_goal(system: System) -> float:
    return float(np.linalg.norm(system.goals, axis=1).max())
