"""The front of a continuous Traveller without failures, by a search over regions.

A step reaches a square and a resource pays in a diamond. So the places at which a traveller can be,
given what it collected at each step, form an octagon, and finitely many octagons hold all routes.

The search runs twice. The cautious one keeps a margin from the diamonds' rims, and gives plans,
which are then played. The optimistic one gives the bound, which holds because

- each real route stays in the regions of some chain of labels, with that chain's rewards. Wherever
  the rules' floating-point arithmetic can stretch a step or a diamond, the region is widened;
- a label is dropped only for one that has emptied the same places and, no later, has earned as much
  and can be anywhere that it can. Rewards are not negative, so the same moves then earn as much.
"""

import dataclasses
import operator
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from morl.benchmarks.traveller import octagons
from morl.benchmarks.traveller.continuous_rules import FINEST_LATTICE
from morl.benchmarks.traveller.instance import TravellerInstance
from morl.benchmarks.traveller.octagons import ONE, Octagon, contains, intersection
from morl.core.arrays import Floats
from morl.core.finite_policies import Plan
from morl.core.solutions import FrontKind, SolutionSet
from morl.errors import TooLargeError
from morl.evaluation.evaluator import evaluate
from morl.metrics import additive_epsilon, max_utility_loss
from morl.reference.cache import cached
from morl.reference.hull_gap import hull_gap
from morl.reference.selection import ROUNDING, front_rows

MAX_PICKUPS = 14
MAX_WORK = 6 * 10**6
"""The comparisons of regions in one search, which take some seconds."""

_INTERSECTION = 3  # in comparisons
_MARGIN = ONE >> 30  # more than any rounding on the largest field
_EAST, _NORTH, _WEST, _SOUTH = 0, 2, 4, 6
_STEP = octagons.box(0, 0, ONE)


class _Site(NamedTuple):
    """A place with resources."""

    inside: Octagon
    outside: list[Octagon]  # covers the field where it does not pay
    amounts: list[float]


class _Label(NamedTuple):
    region: Octagon
    emptied: int  # a bit for each site
    earned: tuple[float, ...]  # of each type, discounted
    steps: int
    parent: "_Label | None"


@dataclasses.dataclass(frozen=True)
class _Problem:
    instance: TravellerInstance


def region_front(instance: TravellerInstance, kind: FrontKind) -> SolutionSet | None:
    """The front, which is nearly always exact; None if there are too many regions."""
    calm = instance.replace(miss_probability=0.0)
    if min(len(instance.resources), instance.max_pickups or MAX_PICKUPS + 1) > MAX_PICKUPS:
        return None
    best = cached(_optimistic_front, _Problem(calm)).values
    if not len(best) or not (found := cached(_played_front, _Problem(calm))):
        return None
    rows = front_rows(found.values, kind)
    values = found.values[rows]
    if kind == "convex":
        error = max_utility_loss(values, best)
    elif instance == calm:
        error = additive_epsilon(values, best)
    else:  # a missed sighting can serve as the toss of a coin
        error = hull_gap(values, SolutionSet(best[front_rows(best, "convex")], error=0.0))
    return SolutionSet(
        values,
        tuple(found.policies[row] for row in rows),
        kind,
        error if error > 100 * ROUNDING * abs(values).max() else 0.0,
        method="a search over the regions that routes can reach",
    )


def _optimistic_front(problem: _Problem) -> SolutionSet:
    return SolutionSet(_Search(problem.instance, optimistic=True).front()[0])


def _played_front(problem: _Problem) -> SolutionSet:
    plans = [_plan(end) for end in _Search(problem.instance, optimistic=False).front()[1]]
    values = np.array([evaluate(problem.instance, plan).value for plan in plans])
    return SolutionSet(values, tuple(plans))


class _Search:
    def __init__(self, instance: TravellerInstance, optimistic: bool) -> None:
        self._instance, self._optimistic, self._work = instance, optimistic, 0
        self._goal = octagons.box((instance.width - 1) * ONE, (instance.height - 1) * ONE)
        east, north = self._goal[_EAST], self._goal[_NORTH]
        self._field: Octagon = (east, east + north, north, north, 0, 0, 0, east)
        amounts: dict[tuple[float, float], list[float]] = defaultdict(
            lambda: [0.0] * instance.n_types
        )
        for each in instance.resources:
            amounts[each.x, each.y][each.type] += each.mean_reward
        self._limit = instance.max_pickups or len(amounts)
        self._limited = self._limit < len(amounts)
        self._sites = [self._site(*place, paid) for place, paid in amounts.items()]
        self._kept: dict[int, list[_Label]] = defaultdict(list)

    def _site(self, x: float, y: float, amounts: list[float]) -> _Site:
        centre, exact = (octagons.scaled(x), octagons.scaled(y)), _rim_is_exact(x, y)
        if self._optimistic:
            inner, outer = ONE - 1 if exact else ONE + _MARGIN, ONE - _MARGIN
        else:
            inner, outer = ONE - _MARGIN, ONE if exact else ONE + _MARGIN
        # Without a limit, collecting sooner never harms, so a route may as well pass a site up.
        outside = [self._field]
        if self._limited:
            beyond = octagons.diamond(*centre, -outer)
            outside = [
                (*self._field[:side], beyond[side], *self._field[side + 1 :])
                for side in (1, 3, 5, 7)
            ]
        return _Site(octagons.diamond(*centre, inner), outside, amounts)

    def front(self) -> tuple[Floats, list[_Label]]:
        """The undominated values, and the last label of each; none if the work runs out."""
        instance = self._instance
        layer = [_Label(octagons.box(0, 0), 0, (0.0,) * instance.n_types, 0, None)]
        ends: list[_Label] = []
        times = [0.0]
        while layer and (steps := len(times)) <= (instance.horizon or steps):
            discount = instance.gamma ** (steps - 1)
            times.append(times[-1] - discount)
            reached = (child for label in layer for child in self._children(label, discount))
            try:
                sets = dict.fromkeys(child.emptied for child in reached if self._keep(child))
            except TooLargeError:
                return np.zeros((0, instance.n_objectives)), []
            layer = [each for key in sets for each in self._kept[key] if each.steps == steps]
            for label in layer:
                if contains(label.region, self._goal):
                    ends.append(label._replace(region=self._goal))
                elif steps == instance.horizon:
                    ends.append(label)
            layer = [label for label in layer if label.region != self._goal]
        values = np.array([(times[end.steps], *end.earned) for end in ends])
        rows = front_rows(values)
        return values[rows], [ends[row] for row in rows]

    def _children(self, label: _Label, discount: float) -> list[_Label]:
        """One for each set of sites that the next step can collect."""
        parts = [_Label(self._grown(label.region), *label[1:3], label.steps + 1, label)]
        if label.emptied.bit_count() >= self._limit:
            return parts
        for number, site in enumerate(self._sites):
            if label.emptied >> number & 1:
                continue
            self._spend(_INTERSECTION * len(parts) * len(site.outside))
            whole, parts = parts, []
            for part in whole:
                inside = intersection(part.region, site.inside)
                if inside:
                    paid = zip(part.earned, site.amounts, strict=True)
                    earned = tuple(so_far + discount * amount for so_far, amount in paid)
                    emptied = part.emptied | self._instance.pick_up << number
                    parts.append(_Label(inside, emptied, earned, part.steps, label))
                if inside and self._limited:
                    pieces = (intersection(part.region, side) for side in site.outside)
                    parts += [part._replace(region=piece) for piece in pieces if piece]
                else:
                    parts.append(part)
        return parts

    def _grown(self, region: Octagon) -> Octagon:
        """Where one more step can end."""
        bounds = list(map(operator.add, region, _STEP))
        if self._optimistic:
            # Rounding can lengthen a step east or north, but never onto or over a lattice line.
            for side, bound in enumerate(region):
                on_line = side in (_EAST, _NORTH) and (bound + 1) % (ONE // FINEST_LATTICE) <= 1
                if not (on_line or _WEST <= side <= _SOUTH):
                    bounds[side] += _MARGIN
        grown = intersection(bounds, self._field)
        assert grown
        return grown

    def _keep(self, label: _Label) -> bool:
        """Labels come in order of time, so one that is covered by a later one has done its job."""
        rivals = self._kept[label.emptied]
        self._spend(_INTERSECTION + len(rivals))
        if any(_covers(rival, label) for rival in reversed(rivals)):
            return False
        rivals[:] = [rival for rival in rivals if not _covers(label, rival)]
        rivals.append(label)
        return True

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TooLargeError(f"{self._instance.id} has too many regions")


def _covers(first: _Label, second: _Label) -> bool:
    pairs = zip(first.earned, second.earned, strict=True)
    return contains(first.region, second.region) and all(
        ours >= theirs * (1 - ROUNDING) for ours, theirs in pairs
    )


def _rim_is_exact(x: float, y: float) -> bool:
    """Whether the rules never round a distance of 1 or more from this place to less than 1.

    From a place on the lattice, a difference is rounded only if the traveller's coordinate is below
    both the place's and 1/2. In these cases the two errors come to at most 2^-54 near the rim,
    which rounding the sum undoes.
    """
    on_lattice = x * FINEST_LATTICE % 1 == 0 and y * FINEST_LATTICE % 1 == 0
    return on_lattice and (x + y >= 2 or min(x, y) == 0 or max(x, y) <= 0.5)


def _plan(end: _Label) -> Plan:
    """Go back through the regions, each time to a point within a step of the last."""
    label, points = end, [octagons.middle(end.region)]
    while label.parent:
        label = label.parent
        near = intersection(label.region, octagons.box(*points[-1], ONE))
        points.append(octagons.middle(near or label.region))
    return Plan((np.diff(np.array(points[::-1], dtype=float), axis=0) / ONE).clip(-1, 1))
