"""Induction on a regular grid of returns, with values interpolated between its points.

Rounding loses every reward that is smaller than a cell, as all are in the end under a discount.
Interpolation keeps them, so its policy stays good over long episodes. It proves no bound.
"""

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel
from morl.errors import TooLargeError, UnsupportedError
from morl.evaluation.returns.outcomes import Outcomes
from morl.evaluation.returns.utility import CheckedUtility
from morl.reference.returns.grid_policy import ReturnGrid
from morl.reference.returns.layers import back_up
from morl.reference.returns.links import Links

MAX_WORK = 2 * 10**8
"""Links × points × steps."""
_MAX_ACTIONS, _MAX_AT_ONCE = 2**23, 2**23
_FEWEST_POINTS, _MOST_POINTS = 4, 512
_PROBES = 256


def interpolated_policy(
    outcomes: Outcomes, links: Links, utility: CheckedUtility, steps: int
) -> ReturnGrid:
    """V(s, c) = max_a Σ P(s′, r | s, a) V′(s′, c + γᵗr), with V′ linear between points."""
    model, end = outcomes.model, outcomes.root + 1
    if len(sights := model.observations[:, model.watched]) > len(model.distinct_observations[0]):
        raise UnsupportedError("a grid needs observations that show the state")
    n_links = len(links.sources)
    room = min(
        MAX_WORK // (n_links * steps), _MAX_ACTIONS // (end * steps), _MAX_AT_ONCE // n_links
    )
    if room < _FEWEST_POINTS:
        raise TooLargeError("there is no room for a grid of returns")
    boxes, endings = _boxes(outcomes, links, steps)
    points = _points(utility, endings, room)
    lows, spans = boxes[:, 0], boxes[:, 1] - boxes[:, 0]
    widths = np.where(spans > 0, spans, 1.0) / np.maximum(points - 1, 1)
    places = np.indices(tuple(points)).reshape(len(points), -1).T

    n = len(places)
    values, later = np.zeros((end + 1, n)), np.empty((n_links, n))
    starts, targets = np.arange(end + 2, dtype=np.int32) * n, np.arange(later.size, dtype=np.uint32)
    actions = np.empty((steps, outcomes.root * n), np.min_scalar_type(model.n_actions - 1))
    for t in reversed(range(steps)):
        if np.isfinite(endings[t]).all():
            final = (lows[t + 1] + places * widths[t + 1]).clip(*endings[t])
            values[0 if t == steps - 1 else end :] = utility(final)
        gains = model.gamma**t * outcomes.rewards
        shifts, stretch = (lows[t] + gains - lows[t + 1]) / widths[t + 1], widths[t] / widths[t + 1]
        _interpolate(links, values, points, shifts, stretch, np.empty(n), later)
        best, chosen = back_up(links, starts, targets, later.ravel())
        values[:end], actions[t] = best.reshape(end, n), chosen[: actions.shape[1]]
    actions = actions.reshape(steps, outcomes.root, *points)
    return ReturnGrid(model.watched, sights, lows[:-1], widths[:-1], actions, model.gamma)


def _boxes(outcomes: Outcomes, links: Links, steps: int) -> tuple[Floats, Floats]:
    """The least and the most that can have accrued before each step, and at an end after it."""
    end, signs = outcomes.root + 1, np.array([[-1.0], [1.0]])
    paid = signs * outcomes.rewards[links.payments, None]  # the least is the most of the negative
    entered, firsts = np.unique(links.successors, return_index=True)
    most = np.full((end + 1, *paid.shape[1:]), -np.inf)
    most[outcomes.model.start_states] = 0.0
    boxes, endings = [most.max(axis=0)], []
    for t in range(steps):
        arriving = most[links.sources] + outcomes.model.gamma**t * paid
        most[:] = -np.inf
        most[entered] = np.maximum.reduceat(arriving, firsts)
        boxes.append(most.max(axis=0))
        endings.append(boxes[-1] if t == steps - 1 else most[end].copy())
    return signs * np.array(boxes), signs * np.array(endings)


def _points(utility: CheckedUtility, endings: Floats, room: int) -> Ints:
    """The number along each objective. One that the utility seems to ignore gets one."""
    low, high = endings[:, 0].min(axis=0), endings[:, 1].max(axis=0)
    probes = np.random.default_rng(0).uniform(low, high, (_PROBES, len(low)))
    used = np.zeros(len(low), dtype=np.bool_)
    for j, moved in enumerate(np.eye(len(low), dtype=np.bool_)):
        least, most = (utility(np.where(moved, edge, probes)) for edge in (low, high))
        used[j] = (least != most).any() or (least != utility(probes)).any()
    if (count := int(room ** (1 / max(used.sum(), 1)))) < _FEWEST_POINTS:
        raise TooLargeError("there is no room for a grid of returns")
    return np.where(used, min(count, _MOST_POINTS), 1)


@kernel
def _interpolate(
    links: Links,
    values: Floats,
    points: Ints,
    shifts: Floats,
    stretch: Floats,
    scratch: Floats,
    later: Floats,
) -> None:
    """What each link leads to from each point, one objective after another."""
    for link in range(len(later)):
        source, inner = values[links.successors[link]], len(scratch)
        for j in range(len(points)):
            target = later[link] if (len(points) - j) % 2 else scratch
            block, inner = inner, inner // points[j]
            for i in range(points[j]):
                place = min(max(shifts[links.payments[link], j] + i * stretch[j], 0), points[j] - 1)
                below = int(place)
                share, above = place - below, min(below + 1, points[j] - 1)
                for first in range(0, len(scratch), block):
                    for k in range(first, first + inner):
                        lower, upper = source[k + below * inner], source[k + above * inner]
                        target[k + i * inner] = lower + share * (upper - lower)
            source = target
