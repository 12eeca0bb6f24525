"""Many episodes, played side by side for a policy that acts on batches."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from morl.core import rules
from morl.core.arrays import Array, Flags, Floats, Ints, Stream
from morl.core.compile.kernel import is_compiled, rules_kernel
from morl.core.instance import Instance
from morl.core.policy import ActSpec
from morl.core.simulator import Simulator
from morl.core.world import NEGLIGIBLE_DISCOUNT, NO_HORIZON, fold_parts
from morl.evaluation.episodes import batch_choices, needed_preference

_CELLS_PER_CALL = 2**23
_STATE_CELLS = 2**24
_MOST_ENVIRONMENTS = 128


class Batch(NamedTuple):
    """A row for each episode that is under way. The arrays are overwritten by the next step."""

    episodes: Ints  # their numbers
    observations: Array
    masks: Flags
    rewards: Floats
    accrued: Floats
    step: int


def largest_batch(simulator: Simulator) -> int:
    return max(64, _CELLS_PER_CALL // max(1, simulator.observation_size))


def blank_cases(simulator: Simulator, count: int) -> tuple[Array, Flags]:
    """Room for observations and masks."""
    seen = np.zeros((count, simulator.observation_size), simulator.observation_space.dtype)
    n_actions = simulator.n_actions if simulator.discrete_actions else 0
    return seen, np.ones((count, n_actions), dtype=np.bool_)


def batch_actions(
    act: ActSpec, simulator: Simulator, preference: Floats | None, batch: Batch
) -> Array:
    """The function gets copies, which it may keep or change."""
    n, signals = len(batch.episodes), dict[str, Any]()
    for name in act.signals:
        if name == "mask":
            signals[name] = batch.masks.copy() if simulator.discrete_actions else None
        elif name == "reward":
            scalar = simulator.n_objectives == 1
            signals[name] = (batch.rewards[:, 0] if scalar else batch.rewards).copy()
        elif name == "step":
            signals[name] = np.full(n, batch.step)
        elif name == "accrued":
            signals[name] = batch.accrued.copy()
        else:
            signals[name] = np.tile(needed_preference(preference), (n, 1))
    return batch_choices(act, simulator, batch.observations.copy(), signals)


def rollout_returns(
    instance: Instance,
    choose: Callable[[Batch], Array],
    streams: Stream,
    repeats: int = 1,
    copies: list[Array] | None = None,
) -> Floats:
    """The `(repeats * n, d)` returns. Episode i is played on a copy of stream i mod n.

    `copies` are states that stand for someone else's environment. The list grows as needed.
    """
    simulator, total = instance.simulator, repeats * len(streams)
    affordable = max(1, _STATE_CELLS // max(1, simulator.state_size))
    width = min(total, largest_batch(simulator), affordable)
    if is_compiled(simulator.params):
        states: Any = np.zeros((width, simulator.state_size), simulator.state_dtype)
    else:  # each array may stand for a whole environment of someone else's
        most = _MOST_ENVIRONMENTS if getattr(instance, "plays_side_by_side", True) else 1
        count, copies = min(width, most), [] if copies is None else copies
        copies += [simulator.new_state() for _ in range(count - len(copies))]
        states = copies[:count]
    returns = []
    for first in range(0, total, len(states)):
        episodes = np.arange(first, min(first + len(states), total))
        returns.append(_play(instance, choose, states, streams[episodes % len(streams)], episodes))
    return np.concatenate(returns)


def _play(
    instance: Instance,
    choose: Callable[[Batch], Array],
    states: Any,
    streams: Stream,
    episodes: Ints,
) -> Floats:
    simulator, params = instance.simulator, instance.simulator.params
    seen, masks = blank_cases(simulator, len(episodes))
    rewards, accrued, returns = np.zeros((3, len(episodes), simulator.n_objectives))
    buffers = np.zeros(simulator.n_parts), seen, masks, rewards, accrued, returns
    live, discount = np.arange(len(episodes)), 1.0
    _begin(params, states, streams, seen, masks)
    for step in range(instance.horizon or NO_HORIZON):
        n = len(live)
        actions = choose(Batch(episodes[live], seen[:n], masks[:n], rewards[:n], accrued[:n], step))
        n = _step(params, simulator.weights, discount, states, streams, live, actions, *buffers)
        live, discount = live[:n], discount * instance.gamma
        if not n or discount <= NEGLIGIBLE_DISCOUNT:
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
    rewards: Floats,
    accrued: Floats,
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
            rewards[count, objective] = parts[objective]
            accrued[count, objective] = returns[row, objective]
        if not ended:
            rules.observe(params, states[row], streams[row], observations[count])
            rules.legal(params, states[row], masks[count])
            live[count] = row
            count += 1
    return count
