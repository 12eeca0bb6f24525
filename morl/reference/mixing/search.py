"""The optimum of a user's own utility over a hull, of which only values can be had.

No number of values proves anything of the points between them. So an error is claimed only for a
function that is declared concave. Any other is searched from several starts, and among the points
of the Pareto reference, so that no deterministic policy is known to be better.
"""

import contextlib
import math

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.tabular import padded
from morl.errors import InputError, TooLargeError, UnsupportedError
from morl.evaluation.returns.utility import CheckedUtility
from morl.reference.mixing.concave import Concave, maximise
from morl.reference.mixing.hull import Found, Hull
from morl.reference.mixing.programme import Planes, heights

_PROBES, _STARTS = 4096, 4
_CLIMBS, _TRIES, _NEIGHBOURS = 60, 256, 12
_STEP = 3e-8
"""Of a difference, as a share of the objective's size. Rounding and curvature then matter alike."""
_TOLERANCE = 1e-7


def search(hull: Hull, utility: CheckedUtility) -> Found:
    declared = getattr(utility.function, "concave", False) is True
    if not declared:
        with contextlib.suppress(TooLargeError, UnsupportedError):
            hull.add_front("pareto")
    utility.check_defined(hull.values)
    landscape = _Landscape(hull, utility)
    if not declared:
        landscape.widen()
    rows, shares, utilities = landscape.probes()
    order = np.argsort(-utilities)
    starts = [hull.shares(rows[at], shares[at]) for at in order[: 8 * _STARTS : 8]]
    utility(hull.point(starts[0])[None])  # it must be finite somewhere
    found = maximise(hull, landscape.as_concave(hull.point(starts[0])), starts[0])
    if declared:
        points = np.einsum("nk,nkd->nd", shares, hull.values[rows])
        landscape.check_planes(np.vstack([points, hull.point(found.shares)]))
        return found
    climbed = [landscape.climb(each) for each in (found.shares, *starts)]
    best = max(climbed, key=lambda each: landscape(hull.point(each)[None])[0])
    return Found(best, math.inf, found.weights)


def climb(hull: Hull, utility: CheckedUtility, shares: Floats) -> Floats:
    """The shares of a point near this one, which is no worse."""
    return _Landscape(hull, utility).climb(shares)


class _Landscape:
    def __init__(self, hull: Hull, utility: CheckedUtility) -> None:
        self._hull, self._utility, self._rng = hull, utility, np.random.default_rng(0)
        self._d = hull.values.shape[1]
        self._tops = np.array([hull.bound(axis) for axis in np.eye(self._d)])
        self._tops = np.where(np.isfinite(self._tops), self._tops, hull.values.max(axis=0))
        self._sizes = abs(hull.values).max(axis=0)
        self._sizes[self._sizes == 0] = 1.0
        self._planes = np.zeros((0, self._d + 1))

    def __call__(self, points: Floats) -> Floats:
        """Minus infinity where the utility is not defined, as it need not be off the front."""
        try:
            utilities = self._utility.unchecked(points)
        except InputError:
            if len(points) == 1:
                return np.array([-np.inf])
            return np.concatenate(list(map(self, np.array_split(points, 2))))
        return np.where(np.isfinite(utilities), utilities, -np.inf)

    def widen(self) -> None:
        """Find vertices on every side, since more of an objective may be worse."""
        scattered = self._rng.normal(size=(4 * self._d, self._d)) / self._sizes
        for weights in *-np.eye(self._d), *scattered:
            self._hull.bound(weights)

    def probes(self) -> tuple[Ints, Floats, Floats]:
        """Each vertex, and random mixtures of up to d + 1: their rows, shares and utilities."""
        n, size = len(self._hull.values), self._d + 1
        rows = self._rng.integers(n, size=(n + _PROBES, size))
        shares = self._rng.exponential(size=rows.shape)
        shares *= np.arange(size) < self._rng.integers(2, size + 1, size=(len(rows), 1))
        rows[:n, 0], shares[:n, 1:] = np.arange(n), 0.0
        shares /= shares.sum(axis=1, keepdims=True)
        return rows, shares, self(np.einsum("nk,nkd->nd", shares, self._hull.values[rows]))

    def as_concave(self, start: Floats) -> Concave:
        return Concave(self, self._tangents(start, start), self._tangents, _TOLERANCE)

    def _tangents(self, point: Floats, best: Floats) -> Planes:
        """The points are moved a little, since the optimum is often on a kink."""
        count, values = 8 + 4 * self._d, self._hull.values
        points = point + self._rng.random((count, 1)).round(1) * (best - point)
        aside = values[self._rng.integers(len(values), size=count)]
        points += 10 ** self._rng.uniform(-5, -1, (count, 1)) * (aside - points)
        points += 30 * _STEP * self._sizes * self._rng.normal(size=points.shape)
        planes = self._planes_at(points)
        self._planes = np.vstack([self._planes, planes])
        # One that passes under the best point shows that the function is not concave there.
        level = self(best[None])[0]
        return np.asarray(planes[heights(planes, best) >= level - self._slack(planes)])

    def _planes_at(self, points: Floats) -> Planes:
        """Each slope of a concave function lies between the forward and the backward difference.

        The planes take the first, and are raised by the most that the second could add.
        """
        steps = _STEP * self._sizes
        moves = np.vstack([np.zeros(self._d), np.diag(steps), -np.diag(steps)])
        around = self((points[:, None] + moves).reshape(-1, self._d)).reshape(len(points), -1)
        defined = np.isfinite(around).all(axis=1)
        points, (levels, above, below) = (
            points[defined],
            np.hsplit(around[defined], [1, self._d + 1]),
        )
        forward, backward = (above - levels) / steps, (levels - below) / steps
        raised = abs(backward - forward) * (self._tops - points).clip(min=0)
        return np.column_stack([forward, levels[:, 0] + (raised - forward * points).sum(axis=1)])

    def _slack(self, planes: Planes) -> Floats:
        """What rounding in the differences explains."""
        return np.asarray(1e-6 * (abs(planes[:, :-1]) @ self._sizes + abs(planes[:, -1])))

    def check_planes(self, points: Floats) -> None:
        utilities = self(points)
        for plane, slack in zip(self._planes, self._slack(self._planes), strict=True):
            excess = utilities - heights(plane[None], points)[:, 0]
            if excess.max() > slack:
                raise InputError(
                    f"the utility is declared concave, but at {points[excess.argmax()].tolist()} "
                    f"it lies {excess.max():.3g} above one of its tangents: remove `concave`, or "
                    "compute it in double precision"
                )

    def climb(self, shares: Floats) -> Floats:
        """Random moves between the point's own vertices and a few others, at many scales."""
        hull, rng, reach = self._hull, self._rng, 0.3
        level = self(hull.point(shares)[None])[0]
        for turn in range(_CLIMBS):
            others = rng.integers(len(hull.values), size=_NEIGHBOURS)
            for plane in self._planes_at(hull.point(shares)[None]) if turn % 10 == 0 else ():
                hull.bound(plane[:-1])
                others[0] = (hull.values @ plane[:-1]).argmax()
            shares = padded(shares, len(hull.values))
            rows = np.union1d(np.flatnonzero(shares), others)
            scales = min(reach, 0.1) * 10 ** rng.uniform(-2, 1, (_TRIES, 1))
            moving = rng.random((_TRIES, len(rows))) < np.where(
                shares[rows] > 0, 0.7, 1 / len(rows)
            )
            tried = (shares[rows] + scales * moving * rng.normal(size=moving.shape)).clip(min=0)
            tried = np.where(tried.any(axis=1, keepdims=True), tried, shares[rows])
            tried /= tried.sum(axis=1, keepdims=True)
            utilities = self(tried @ hull.values[rows])
            if utilities[best := utilities.argmax()] > level:
                moved = hull.reduced(hull.shares(rows, tried[best]))
                if (reached := self(hull.point(moved)[None])[0]) > level:
                    shares, level, reach = moved, reached, max(scales[best, 0], reach / 3)
                    continue
            reach /= 3
        return shares
