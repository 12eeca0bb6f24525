"""What a regulator's keys must satisfy."""

from typing import TYPE_CHECKING, Any

import numpy as np

from morl.benchmarks.regulator.riccati import moments, optimal_feedback
from morl.benchmarks.regulator.system import DIVERGED, System
from morl.core.arrays import Floats
from morl.errors import InputError
from morl.metrics.arrays import Points, as_points

if TYPE_CHECKING:
    from morl.benchmarks.regulator.instance import RegulatorInstance

MOST_ENTRIES, MOST_OBJECTIVES = 64, 9


def check_shapes(instance: "RegulatorInstance") -> None:
    n, d = len(instance.dynamics), len(instance.state_costs)
    m = len(instance.controls[0]) if instance.controls else 0
    if not 1 <= n <= MOST_ENTRIES:
        raise ValueError(f"dynamics has {n} rows, one per state: give 1 to {MOST_ENTRIES}")
    if not 1 <= m <= MOST_ENTRIES:
        raise ValueError(f"controls has {m} columns, one per action: give 1 to {MOST_ENTRIES}")
    if not 2 <= d <= MOST_OBJECTIVES:
        raise ValueError(
            f"state_costs has {d} matrices, one per objective: give 2 to {MOST_OBJECTIVES}"
        )
    shapes = {
        "dynamics": ((n, n), "states, states"),
        "controls": ((n, m), "states, actions"),
        "state_costs": ((d, n, n), "objectives, states, states"),
        "action_costs": ((d, m, m), "objectives, actions, actions"),
        "goals": ((d, n), "objectives, states"),
        "start": ((n,), "states"),
    }
    for key, (wanted, axes) in shapes.items():
        if (given := getattr(instance, key)) is not None and (shape := _shape(given)) != wanted:
            has = f"has the shape {shape}" if shape else "has rows of different lengths"
            default = "" if key in instance.model_fields_set else ", left at its default,"
            raise ValueError(f"{key}{default} {has}, but needs the shape {wanted}: ({axes})")


def _shape(nested: Any) -> tuple[int, ...] | None:
    try:
        return tuple(np.shape(nested))
    except ValueError:
        return None


def check_costs(key: str, costs: Floats) -> None:
    """Each must be symmetric and positive semidefinite, but for rounding."""
    for objective, cost in enumerate(costs):
        allowed, skew = 1e-12 * abs(cost).max(), abs(cost - cost.T)
        if skew.max() > allowed:
            row, column = np.unravel_index(skew.argmax(), skew.shape)
            raise ValueError(
                f"{key}[{objective}] must be symmetric, but has {cost[row, column]} at "
                f"[{row}][{column}] and {cost[column, row]} at [{column}][{row}]"
            )
        if (least := np.linalg.eigvalsh(cost)[0]) < -allowed:
            raise ValueError(
                f"{key}[{objective}] must be positive semidefinite, but has the eigenvalue "
                f"{least:.3g}. Give costs, not rewards: they are subtracted"
            )


def check_optimum(system: System, horizon: int | None) -> None:
    """Equal weights charge for all that any objective does, so they stand for every weight."""
    equal = np.full((1, len(system.goals)), 1 / len(system.goals))
    with np.errstate(over="ignore", invalid="ignore"):
        best = moments(system, optimal_feedback(system, equal)[0])
        if not best.reach[0] + best.scatter[0] < DIVERGED:
            raise ValueError(
                f"the system has no finite optimum: even under the best actions its state passes "
                f"{DIVERGED:g}. Let the controls reach, and the costs charge for, each unstable "
                "direction of the dynamics, or give a shorter horizon"
            )
        if system.steps != horizon:
            longer = system._replace(steps=min(2 * system.steps, horizon or 2 * system.steps))
            later = moments(longer, optimal_feedback(longer, equal)[0])
            if not np.isclose(later.values.sum(), best.values.sum(), rtol=1e-9, atol=0):
                raise ValueError(
                    f"the system has no finite optimum that can be measured: at gamma="
                    f"{system.gamma} its least cost still grows after {system.steps:,} steps. Let "
                    "the controls reach each unstable direction of the dynamics, or give a "
                    "shorter horizon"
                )


def checked_weights(weights: Points, d: int) -> Floats:
    """Scaled to sum to 1. Where all are 0 any policy is best, so equal ones serve."""
    rows = np.array(as_points(weights, "weights"))
    if rows.shape[1] != d or not len(rows):
        raise InputError(f"weights has the shape {rows.shape}: give rows of {d}, one per objective")
    if rows.min() < 0:
        raise InputError(f"weights must not be negative, but one is {rows.min():g}")
    rows[~rows.any(axis=1)] = 1
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))
