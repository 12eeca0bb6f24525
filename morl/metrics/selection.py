"""Metrics of estimated values, without the luck of choosing the best estimate.

Each metric takes a best row for each of many users. If one estimate both chooses that row and
values it, noise only ever helps. So the row is chosen by one estimate and valued by another.
"""

import functools
from typing import NamedTuple

import numpy as np

from morl.metrics.arrays import Floats, Indices, blocks
from morl.metrics.priors import Dirichlet, sample_weights
from morl.metrics.pruning import undominated_rows
from morl.metrics.regret import spread_weights
from morl.metrics.utilities import Linear, default_samples
from morl.metrics.volumes import exact_volume

_DIRECTIONS = 1024


class Candidates(NamedTuple):
    """Rows to choose by `selection` and to value by `values`, whose standard errors are `errors`.

    Without a second estimate, `selection` is `values` itself.
    """

    values: Floats
    selection: Floats
    errors: Floats | None = None

    @property
    def estimated_twice(self) -> bool:
        return self.selection is not self.values

    def chosen(self, weights: Floats) -> Indices:
        """The row that each linear user takes."""
        rows = np.empty(len(weights), dtype=np.intp)
        columns = np.ascontiguousarray(self.selection.T)
        for block in blocks(len(weights), len(self.values)):
            rows[block] = (weights[block] @ columns).argmax(axis=1)
        return rows


def candidates(
    values: Floats, selection: Floats | None = None, errors: Floats | None = None
) -> Candidates:
    """The rows that some user may choose: those whose `selection` is undominated."""
    rows = undominated_rows(values if selection is None else selection)
    kept = values.take(rows, axis=0)
    second = kept if selection is None else selection[rows]
    return Candidates(kept, second, None if errors is None else errors[rows])


def sampled_utilities(points: Candidates) -> tuple[Floats, float]:
    """What sampled users get, the same users for every set; and the rollouts' error of the mean."""
    weights = sample_weights(
        Dirichlet(), points.values.shape[1], default_samples(Linear(), True), 0
    )
    rows = points.chosen(weights)
    error = 0.0 if points.errors is None else (weights * points.errors[rows]).sum(axis=1).mean()
    return (weights * points.values[rows]).sum(axis=1), float(error)


def chosen_hypervolume(points: Candidates, ref_point: Floats) -> float:
    """The volume is the mean d-th power of how far the best row reaches in each direction.

    Directions are sampled only for the share that the chosen rows keep of it, so the result is
    exact where both estimates choose alike.
    """
    volume = exact_volume(points.values, ref_point)
    if not (points.estimated_twice and volume and len(points.values) > 1):
        return volume
    d, box = len(ref_point), points.values.max(axis=0) - ref_point
    values, selection = ((each - ref_point) / box for each in points[:2])
    kept = whole = 0.0
    for block in blocks(_DIRECTIONS, len(values)):
        directions = _directions(d)[block]
        reach = _reach(values, directions).clip(min=0)
        rows = _reach(selection, directions).argmax(axis=0)
        kept += (reach[rows, np.arange(len(rows))] ** d).sum()
        whole += (reach.max(axis=0) ** d).sum()
    return volume * kept / whole


def _reach(points: Floats, directions: Floats) -> Floats:
    """How far along each direction each point dominates: `(points, directions)`."""
    reach = np.full((len(points), len(directions)), np.inf)
    for values, steps in zip(points.T, directions.T, strict=True):
        np.minimum(reach, values[:, None] / steps, out=reach)
    return reach


@functools.cache
def _directions(d: int) -> Floats:
    return spread_weights(_DIRECTIONS + 2, d)[1:-1]  # the two ends may hold zeros
