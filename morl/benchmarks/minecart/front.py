"""The best known front of a minecart: plans that a search found, each valued by playing it."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from morl.benchmarks.minecart.instance import MinecartInstance
from morl.benchmarks.minecart.rules import (
    COAST,
    FUEL,
    LEFT,
    RIGHT,
    STATE_SIZE,
    Params,
    reset,
    step,
)
from morl.benchmarks.minecart.search import search_plans
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel
from morl.core.finite_policies import Plan
from morl.core.seeds import new_stream
from morl.core.solutions import FrontKind, SolutionSet
from morl.core.world import NO_HORIZON
from morl.reference.cache import cached
from morl.reference.selection import front_rows

_CELLS = (0.08, 0.06, 0.04)
_EDITS, _EPISODES = 4, 10_000
_LONGEST_WAIT, _LEAST_DISCOUNT = 100, 0.01
_MARGIN = 1e-9


@dataclasses.dataclass(frozen=True)
class _Search:
    instance: MinecartInstance
    cells: tuple[float, ...]


def best_known_front(instance: MinecartInstance, kind: FrontKind) -> SolutionSet:
    """Yields do not change the motion, so random ones take the plans that suit their means."""
    found = cached(_searched, _Search(instance.replace(deviation=0), _CELLS))
    values, errors, selection, method = found.values, None, found.values, found.method
    if instance.deviation:
        returns = (_returns(instance, plan, _EPISODES) for plan in found.policies)
        moments = [(each.mean(axis=0), each.std(axis=0, ddof=1)) for each in returns]
        values, deviations = np.swapaxes(moments, 0, 1)
        errors = deviations / math.sqrt(_EPISODES)
        # Other episodes choose the plans, or the luckiest estimates would make the front.
        others = (_returns(instance, plan, _EPISODES, seed=1) for plan in found.policies)
        selection = np.array([each.mean(axis=0) for each in others])
        method += f", valued by {_EPISODES:,} episodes each"
    rows = front_rows(selection, kind)
    return SolutionSet(
        values[rows],
        tuple(found.policies[row] for row in rows),
        kind,
        standard_errors=None if errors is None else errors[rows],
        selection=None if errors is None else selection[rows],
        method=method,
    )


def round_trips(instance: MinecartInstance, cells: tuple[float, ...]) -> list[Plan]:
    """Good plans for each load, by searches with these widths of cell, under fixed yields."""
    params, horizon = instance.simulator.params, instance.horizon or NO_HORIZON
    searches = (search_plans(params, instance.gamma, horizon, cell) for cell in cells)
    found = {tuple(plan) for plans in searches for plan in plans}
    # The published field is its own mirror image, and on any other a mirrored plan does no harm.
    mirror = {LEFT: RIGHT, RIGHT: LEFT}
    found |= {tuple(mirror.get(action, action) for action in plan) for plan in found}
    return _robust_plans(instance, found)


def _searched(search: _Search) -> SolutionSet:
    instance, plans = search.instance, round_trips(search.instance, search.cells)
    params, gamma, horizon = (
        instance.simulator.params,
        instance.gamma,
        instance.horizon or NO_HORIZON,
    )
    front = _front(instance, [Plan(np.array([COAST])), *plans])
    # Merging states loses some plans that differ from a found one in a single step.
    tried: set[tuple[int, ...]] = set()
    for _ in range(_EDITS):
        nearby = {edit for plan in front.policies for edit in _edits(plan)} - tried
        tried |= nearby
        front = _front(instance, [*front.policies, *_robust_plans(instance, nearby)])
    # Waiting first discounts a trip's fuel along with its ore, a trade-off if the trip costs more
    # than never leaving.
    idle = params.fuel[COAST] * instance.discounted_length
    waits = [wait for wait in range(1, _LONGEST_WAIT) if _LEAST_DISCOUNT < gamma**wait < 1]
    trips: Any = front.policies
    delayed = [
        Plan(np.r_[[COAST] * wait, plan.actions])
        for plan, value in zip(trips, front.values, strict=True)
        for wait in waits
        if value[FUEL] < idle and wait + len(plan.actions) - 1 <= horizon
    ]
    return _front(instance, [*trips, *delayed])


def _edits(plan: Any) -> Iterator[tuple[int, ...]]:
    """The actions with one of them dropped, swapped with the next or changed, or with one more."""
    actions = tuple(plan.actions[:-1].tolist())
    for place in range(len(actions)):
        before, rest = actions[:place], actions[place:]
        yield before + rest[1:]
        yield before + rest[1::-1] + rest[2:]
        for action in range(COAST + 1):
            yield (*before, action, *rest[1:])
            yield (*before, action, *rest)


def _robust_plans(instance: MinecartInstance, found: set[tuple[int, ...]]) -> list[Plan]:
    horizon = instance.horizon or NO_HORIZON
    plans = (Plan(np.array([*each, COAST])) for each in sorted(found) if len(each) <= horizon)
    return [plan for plan in plans if _is_robust(instance, plan)]


def _is_robust(instance: MinecartInstance, plan: Plan) -> bool:
    """Whether it gets home without touching a rim exactly, where the original might round apart."""
    params, returns = instance.simulator.params, np.zeros((2, 1, 3))
    for by, out in zip((-_MARGIN, _MARGIN), returns, strict=True):
        radii = {"base_radius": params.base_radius + by, "mine_radius": params.mine_radius + by}
        if not _play(params._replace(**radii), plan.actions[:-1], 1.0, new_stream(0), out):
            return False
    return bool(np.array_equal(*returns))


def _front(instance: MinecartInstance, plans: list[Any]) -> SolutionSet:
    values = np.vstack([_returns(instance, plan) for plan in plans])
    rows = front_rows(values)
    method = "a search over plans"
    return SolutionSet(values[rows], tuple(plans[row] for row in rows), method=method)


def _returns(instance: MinecartInstance, plan: Any, episodes: int = 1, seed: int = 0) -> Floats:
    """`(episodes, 3)` returns. Every plan meets the same draws, so that equal loads tie."""
    returns = np.zeros((episodes, 3))
    if not _play(
        instance.simulator.params, plan.actions, instance.gamma, new_stream(seed), returns
    ):
        returns[:, FUEL] *= instance.discounted_length  # the plan that never leaves
    return returns


@kernel(allocates=True)
def _play(params: Params, actions: Ints, gamma: float, rng: Stream, returns: Floats) -> bool:
    """True if the actions lead home."""
    home, state, reward = False, np.zeros(STATE_SIZE), np.zeros(3)
    for episode in range(len(returns)):
        reset(params, state, rng)
        discount, reward[0], reward[1] = 1.0, 0.0, 0.0
        for action in actions:
            home = step(params, state, action, rng, reward)
            for objective in range(len(reward)):
                returns[episode, objective] += discount * reward[objective]
            discount *= gamma
            if home:
                break
    return home
