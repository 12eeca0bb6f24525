"""Episodes for many weights, played side by side."""

from typing import Any

import numpy as np

from morl.core import rules
from morl.core.arrays import Array, Flags, Floats, Ints, Stream
from morl.core.compile.kernel import is_compiled, rules_kernel
from morl.core.instance import Instance
from morl.core.world import NEGLIGIBLE_DISCOUNT, NO_HORIZON, fold_parts
from morl.evaluation.conditioned.asking import Asker

_STATE_CELLS = 2**24
_MOST_ENVIRONMENTS = 128


def rollout_returns(instance: Instance, asker: Asker, streams: Stream) -> Floats:
    """The `(k, episodes, d)` returns. Each weight plays one episode on each of `streams`."""
    simulator, k, n = instance.simulator, len(asker.weights), len(streams)
    width = min(k * n, asker.most_rows, max(1, _STATE_CELLS // max(1, simulator.state_size)))
    if is_compiled(simulator.params):
        states: Any = np.zeros((width, simulator.state_size), simulator.state_dtype)
    else:  # each array may stand for a whole environment of someone else's
        states = [simulator.new_state() for _ in range(min(width, _MOST_ENVIRONMENTS))]
    returns = []
    for first in range(0, k * n, len(states)):
        owners, episodes = np.divmod(np.arange(first, min(first + len(states), k * n)), n)
        returns.append(_play(instance, asker, states, streams[episodes], owners))
    return np.concatenate(returns).reshape(k, n, -1)


def _play(instance: Instance, asker: Asker, states: Any, streams: Stream, owners: Ints) -> Floats:
    simulator, params = instance.simulator, instance.simulator.params
    seen, masks = asker.blank(len(owners))
    returns, parts = np.zeros((len(owners), simulator.n_objectives)), np.zeros(simulator.n_parts)
    live, discount = np.arange(len(owners)), 1.0
    _begin(params, states, streams, seen, masks)
    for _ in range(instance.horizon or NO_HORIZON):
        count = len(live)
        actions = asker.actions(seen[:count], masks[:count], owners[live])
        buffers = parts, seen, masks, returns
        count = _step(params, simulator.weights, discount, states, streams, live, actions, *buffers)
        live, discount = live[:count], discount * instance.gamma
        if not count or discount <= NEGLIGIBLE_DISCOUNT:
            break
    return returns


@rules_kernel
def _begin(params: Any, states: Any, streams: Stream, observations: Array, masks: Flags) -> None:
    for row in range(len(streams)):
        state = states[row]
        for entry in range(len(state)):
            state[entry] = 0
        rules.reset(params, state, streams[row])
        rules.observe(params, state, streams[row], observations[row])
        rules.legal(params, state, masks[row])


@rules_kernel
def _step(
    params: Any,
    weights: Floats,
    discount: float,
    states: Any,
    streams: Stream,
    live: Ints,
    actions: Array,
    parts: Floats,
    observations: Array,
    masks: Flags,
    returns: Floats,
) -> int:
    """Count the episodes that go on, and pack them at the start of `live` and of what they see."""
    count = 0
    for place in range(len(live)):
        row = live[place]
        for part in range(len(parts)):
            parts[part] = 0.0
        ended = rules.step(params, states[row], actions[place], streams[row], parts)
        fold_parts(weights, parts)
        for objective in range(returns.shape[1]):
            returns[row, objective] += discount * parts[objective]
        if not ended:
            rules.observe(params, states[row], streams[row], observations[count])
            rules.legal(params, states[row], masks[count])
            live[count] = row
            count += 1
    return count
