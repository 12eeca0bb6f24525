"""The best expected utility of the return, by induction over state, step and accrued return.

This is reward-aware value iteration (Peng, Tian and Fain, arXiv 2311.02544) on the pairs that can
be reached. On a grid, merged returns are replaced by their highest entries. No episode then earns
more than the induction credits it with, so for a monotone utility its value bounds the optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from morl.core.arrays import Array, Floats, Ints
from morl.core.return_policies import RewardController
from morl.core.world import NEGLIGIBLE_DISCOUNT
from morl.errors import InputError, TooLargeError
from morl.evaluation.returns.outcomes import Outcomes
from morl.evaluation.returns.utility import CheckedUtility
from morl.reference.returns.extraction import Layer, extract_policy
from morl.reference.returns.grid_policy import ReturnGrid
from morl.reference.returns.interpolation import interpolated_policy
from morl.reference.returns.layers import Nodes, back_up, expand
from morl.reference.returns.links import links_of, longest_episode

MAX_SIZE = 120 * 10**6
"""Of all the layers of an exact induction, in four-byte words."""
MAX_GRID_SIZE = 40 * 10**6
MAX_LAYER_SIZE = 24 * 10**6

_SIZE_PER_STEP = 2000  # Python's time, as so many words
_LAST_DISCOUNT_ON_A_GRID = 1e-4
_SAMPLED_PER_STEP = 256


class Induced(NamedTuple):
    value: float
    policy: RewardController
    steps: int  # for which the policy was planned
    endings: Floats  # some of the returns that the utility was asked about


class Induction:
    """Solves one model for one utility."""

    def __init__(self, outcomes: Outcomes, utility: CheckedUtility) -> None:
        self._outcomes, self._utility, self._links = outcomes, utility, links_of(outcomes)
        links, self._model = self._links, outcomes.model
        self._fixed_size = _SIZE_PER_STEP + outcomes.root + len(links.sources) // 4
        self._links_per_state = np.bincount(links.sources, minlength=outcomes.root + 2)
        paid = outcomes.rewards[links.payments[links.sources != outcomes.root]]
        self._reward_spreads = np.ptp(paid, axis=0)
        self._steps = self._steps_until(NEGLIGIBLE_DISCOUNT)
        affordable = min(self._steps, MAX_SIZE // self._fixed_size)
        self._steps = longest_episode(links, affordable) or self._steps
        self._steps_on_a_grid = min(self._steps, self._steps_until(_LAST_DISCOUNT_ON_A_GRID))

    def exactly(self) -> Induced:
        """Raises `TooLargeError` if the reachable returns do not fit."""
        self._check_steps(self._steps, MAX_SIZE, self._fixed_size)
        return self._solve(self._steps, None)

    def on_a_grid(self) -> Induced:
        """Each step takes the finest grid that fits its share of the room."""
        steps = self._steps_on_a_grid
        one_return = np.arange(self._outcomes.root + 3)
        least = self._size(Nodes(one_return, one_return, self._outcomes.rewards[:1]), False)
        self._check_steps(steps, MAX_GRID_SIZE, least)
        return self._solve(steps, np.zeros(self._model.n_objectives))

    def interpolated(self) -> ReturnGrid | None:
        """None if that does not fit, or if the utility fails at a point that no episode reaches."""
        if (steps := self._steps_on_a_grid) * _SIZE_PER_STEP > MAX_GRID_SIZE:
            return None
        try:
            return interpolated_policy(self._outcomes, self._links, self._utility, steps)
        except InputError:
            return None

    def _steps_until(self, discount: float) -> int:
        gamma, horizon = self._model.gamma, self._model.horizon or math.inf
        return int(horizon if gamma == 1 else min(horizon, math.log(discount, gamma) // 1 + 1))

    def _check_steps(self, steps: int, room: int, per_step: int) -> None:
        if (most := room // per_step - 2 if per_step <= MAX_LAYER_SIZE else 0) < steps:
            shorter = f"a horizon of at most {most:,}, a lower gamma or " * (most > 0)
            raise TooLargeError(
                f"induction over {self._model.n_states:,} states and {steps:,} steps is too large "
                f"even on the coarsest grid: use {shorter}a smaller instance"
            )

    def _size(self, nodes: Nodes, last: bool) -> int:
        """What a layer will store, and what its returns take while it is built."""
        targets = 0 if last else int(np.diff(nodes.starts) @ self._links_per_state)
        return self._fixed_size + targets + 2 * len(nodes.held) + 2 * nodes.returns.size

    def _solve(self, steps: int, widths: Floats | None) -> Induced:
        links, model, end = self._links, self._model, self._outcomes.root + 1
        root = np.zeros(1, dtype=np.uint32), np.zeros((1, model.n_objectives))
        nodes = Nodes((np.arange(end + 2) >= end).astype(np.int32), *root)
        room, discount = MAX_SIZE if widths is None else MAX_GRID_SIZE, 1.0
        stages: list[tuple[Ints, Array, Floats]] = []
        endings = []
        for step in range(steps + 1):  # the first leads from the root to the starts
            last, starts = step == steps, nodes.starts
            share = min(MAX_LAYER_SIZE, room if widths is None else room // (steps + 1 - step))
            targets, nodes = self._next_layer(nodes, discount, widths, share, last)
            room -= self._size(nodes, last)
            discount *= model.gamma if step else 1.0
            returns = nodes.returns.take(nodes.held[0 if last else nodes.starts[end] :], axis=0)
            if last and steps < self._steps:
                returns[: nodes.starts[end]] += self._outcomes.still_to_come(steps)[1]
            stages.append(
                (starts, targets, self._utility(returns) if len(returns) else np.empty(0))
            )
            endings.append(returns[:: 1 + len(returns) // _SAMPLED_PER_STEP].copy())

        values, layers = np.empty(0), []
        while stages:
            starts, targets, utilities = stages.pop()
            later = np.concatenate([values, utilities]) if len(utilities) else values
            values, actions = back_up(links, starts, targets, later)
            layers.append(Layer(starts, targets, actions))
        policy = extract_policy(self._outcomes, links, layers, limited=widths is None)
        return Induced(float(values[0]), policy, steps, np.vstack(endings))

    def _next_layer(
        self, nodes: Nodes, discount: float, widths: Floats | None, share: int, last: bool
    ) -> tuple[Array, Nodes]:
        """Widens the cells of `widths`, in place, until the layer is no larger than `share`."""
        gains, d = discount * self._outcomes.rewards, self._model.n_objectives
        while True:
            cells = np.zeros(d) if widths is None else widths
            built = expand(self._links, nodes, gains, cells, max(share // (2 * d + 4), 1))
            if built and self._size(built[1], last) <= share:
                return built
            if widths is None:
                raise TooLargeError("the returns that can be reached are too many to list")
            _widen(widths, np.ptp(nodes.returns, axis=0) + discount * self._reward_spreads, share)


def _widen(widths: Floats, spreads: Floats, share: int) -> None:
    """Widen the cells of the objective that has most. As powers of two, they centre on integers."""
    varying = np.flatnonzero(spreads)
    with np.errstate(divide="ignore"):
        j = varying[(spreads[varying] / widths[varying]).argmax()]
    finest = spreads[j] / (4 * share ** (1 / len(varying)))
    widths[j] = max(2 * widths[j], 2.0 ** math.floor(math.log2(finest)))
