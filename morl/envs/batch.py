"""The compiled loop that steps many environments, for NumPy, PyTorch and JAX alike."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from morl.core import rules
from morl.core.arrays import Array, Flags, Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.instance import Instance
from morl.core.random import below
from morl.core.world import (
    NO_HORIZON,
    RUNNING,
    STATUS,
    TERMINATED,
    TRUNCATED,
    fold_parts,
    start_clock,
    tick,
)
from morl.envs.params_table import ParamsTable, direct_call, params_at
from morl.envs.sequence import check_same_spaces
from morl.errors import InputError

EVERY = np.zeros(0, dtype=np.int64)
"""In place of a list of slots: all of them."""

_NO_PARTS, _NO_ENDS = np.zeros((0, 0)), np.zeros(0, dtype=np.bool_)


class Batch(NamedTuple):
    """What changes, with a row for each environment."""

    playing: Ints  # the row of its instance
    states: Any
    rngs: Stream
    counters: Ints


class _Rows(NamedTuple):
    params: Any  # only tells the kernel the type of the table's rows
    draws: bool  # whether each episode plays an instance drawn from all of them
    # A row per instance:
    table: Any
    weights: Floats
    horizons: Ints
    state_sizes: Ints


@kernel
def all_below(numbers: Ints, count: int) -> bool:
    outside = False
    for slot in range(len(numbers)):
        outside |= (numbers[slot] < 0) | (numbers[slot] >= count)
    return not outside


@rules_kernel
def _step_all(example: Any, stored: Any, arrays: tuple[Any, ...]) -> None:
    rows = params_at(example, stored, 0)
    playing, states, rngs, clocks, slots = arrays[:5]
    actions, observations, parts, terminated, truncated = arrays[5:]
    for position in range(len(slots) or len(playing)):
        # An unsigned index spares each look-up its test for a negative one.
        slot = np.uint64(slots[position] if len(slots) else position)
        rng, counters = rngs[slot], clocks[slot]
        if rows.draws and counters[STATUS] != RUNNING:
            playing[slot] = below(rng, len(rows.horizons))
            for entry in range(states.shape[1]):
                states[slot, entry] = 0
        row = playing[slot]
        params = params_at(rows.params, rows.table, row)
        state = states[slot, : rows.state_sizes[row]]
        if counters[STATUS] != RUNNING:
            rules.reset(params, state, rng)
            start_clock(counters)
        else:
            # `parts` arrives zeroed, which saves a call to memset in each step.
            ended = rules.step(params, state, actions[slot], rng, parts[slot])
            fold_parts(rows.weights[row], parts[slot])
            status = tick(counters, rows.horizons[row], ended)
            terminated[slot], truncated[slot] = status == TERMINATED, status == TRUNCATED
        rules.observe(params, state, rng, observations[slot])


@rules_kernel
def _mask_all(example: Any, stored: Any, arrays: tuple[Ints, Any, Ints, Flags]) -> None:
    rows = params_at(example, stored, 0)
    playing, states, slots, masks = arrays
    for position in range(len(slots) or len(playing)):
        slot = slots[position] if len(slots) else position
        row = playing[slot]
        params = params_at(rows.params, rows.table, row)
        rules.legal(params, states[slot, : rows.state_sizes[row]], masks[slot])


class InstanceTable:
    """Instances with equal spaces, which the environments of a `Batch` play.

    The arrays given to it must be contiguous, and keep the types of the first call.

    Attributes
    ----------
    masked
        Whether any instance so far has actions that are not always legal.
    """

    def __init__(self, instances: Sequence[Instance], *, draws: bool) -> None:
        self.instances, count = list(instances), len(instances)
        self.distinct = list({id(instance): instance for instance in instances}.values())
        for other in self.distinct[1:]:
            check_same_spaces(self.distinct[0], other)
        simulator = self._simulator = instances[0].simulator
        self._n_actions = simulator.n_actions if simulator.discrete_actions else 0
        shape = (0, *(simulator.action_space.shape or ()))
        self._no_actions = np.zeros(shape, np.int64 if self._n_actions else np.float64)
        self._state_type, self.masked = np.dtype(simulator.state_dtype), False
        self._params = ParamsTable(simulator.params, count)
        self.rows = _Rows(
            params=simulator.params,
            draws=draws,
            table=self._params.rows,
            weights=np.zeros((count, len(simulator.weights))),
            horizons=np.zeros(count, dtype=np.int64),
            state_sizes=np.zeros(count, dtype=np.int64),
        )
        self._calls: dict[Any, Callable[[Any], None]] = {}
        for row, instance in enumerate(instances):
            self.load(row, instance)

    def load(self, row: int, instance: Instance) -> None:
        simulator, rows = instance.simulator, self.rows
        if len(simulator.weights) != rows.weights.shape[1]:
            raise InputError(f"the reward of {instance.id} has other parts than its neighbours'")
        if np.dtype(simulator.state_dtype) != self._state_type:
            raise InputError(f"the state of {instance.id} has another type than its neighbours'")
        self.masked |= simulator.masked
        self.instances[row], self._params[row] = instance, simulator.params
        rows.weights[row], rows.horizons[row] = simulator.weights, instance.horizon or NO_HORIZON
        rows.state_sizes[row] = simulator.state_size

    def checked(self, given: Array) -> Array:
        """A batch of actions as kernels take it. They do not check bounds, so this does."""
        if self._n_actions and given.dtype.kind in "iu":
            whole = np.ascontiguousarray(given, dtype=np.int64)
            if all_below(whole, self._n_actions):
                return whole
        elif not self._n_actions and given.dtype.kind in "iuf" and np.isfinite(given).all():
            return np.ascontiguousarray(given, dtype=np.float64)
        checked = [self._simulator.checked_action(action) for action in given.tolist()]
        return np.array(checked, dtype=np.int64 if self._n_actions else np.float64)

    def begin(self, batch: Batch, slots: Ints, observations: Array) -> None:
        """Reset these slots, whose episodes are not running, and write their observations."""
        arrays = self._no_actions, observations, _NO_PARTS, _NO_ENDS, _NO_ENDS
        self._call(_step_all, (*batch, slots, *arrays))

    def advance(self, batch: Batch, arrays: tuple[Array, ...]) -> None:
        """Step the environments whose episodes are running, and reset the others.

        `arrays` are the actions, and then what is written: the flat observations, the parts of
        the rewards, and whether episodes terminated and were truncated. The last three arrive
        zeroed, and a reset leaves them alone.
        """
        self._call(_step_all, (*batch, EVERY, *arrays))

    def mask(self, batch: Batch, slots: Ints, masks: Flags) -> None:
        """Write which actions are legal in these slots."""
        self._call(_mask_all, (batch.playing, batch.states, slots, masks))

    def _call(self, function: Any, arrays: tuple[Any, ...]) -> None:
        if function not in self._calls:
            self._calls[function] = direct_call(function, self.rows, arrays)
        self._calls[function](arrays)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_calls": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.rows = self.rows._replace(table=self._params.rows)
