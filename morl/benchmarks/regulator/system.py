"""A regulator as arrays, without its warp."""

import math
from typing import NamedTuple

import numpy as np

from morl.core.arrays import Floats

DIVERGED = 1e9
"""An episode ends once an entry of the state is beyond this."""
PENALTY = 1e30
"""What each objective then loses, in units of the largest cost if that is above 1."""


class System(NamedTuple):
    dynamics: Floats  # (n, n)
    controls: Floats  # (n, m)
    state_costs: Floats  # (d, n, n)
    action_costs: Floats  # (d, m, m)
    goals: Floats  # (d, n)
    start: Floats
    noise: float
    action_limit: float
    gamma: float
    steps: int  # that the evaluator plays

    @property
    def penalty(self) -> float:
        return PENALTY * float(max(1.0, self.state_costs.max(), self.action_costs.max()))

    def discounts(self, first: int, last: int) -> float:
        """Their sum over the steps from `first` up to, but without, `last`."""
        if self.gamma == 1:
            return float(last - first)
        share = -math.expm1((last - first) * math.log(self.gamma))
        return self.gamma**first * share / (1 - self.gamma)

    def costs(self, states: Floats, actions: Floats) -> Floats:
        """The `(k, d)` costs of `(k, n)` states and `(k, m)` actions."""
        offsets = states - self.goals[:, None]
        of_states = np.einsum("dkn,dkn->kd", offsets @ self.state_costs, offsets)
        return np.asarray(of_states + np.einsum("dkm,km->kd", actions @ self.action_costs, actions))


def played_steps(horizon: int | None, gamma: float) -> int:
    """The evaluator stops at the horizon, or once the discount is negligible."""
    from morl.core.world import NEGLIGIBLE_DISCOUNT, NO_HORIZON

    fading = NO_HORIZON if gamma == 1 else math.ceil(math.log(NEGLIGIBLE_DISCOUNT, gamma))
    return min(horizon or NO_HORIZON, fading)
