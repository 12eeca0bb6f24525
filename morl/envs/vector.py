"""Many environments stepped by one compiled loop."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from morl.core import rules
from morl.core.arrays import Array, Flags, Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.random import below
from morl.core.seeds import derive_seed, new_stream, whole_number
from morl.core.simulator import Simulator
from morl.core.world import (
    NO_HORIZON,
    NOT_BEGUN,
    RUNNING,
    STATUS,
    TERMINATED,
    TRUNCATED,
    fold_parts,
    new_counters,
    start_clock,
    tick,
)
from morl.envs.foreign import GymnasiumInstance
from morl.envs.params_table import ParamsTable, direct_call, params_at
from morl.envs.sequence import (
    InstanceSequence,
    check_same_spaces,
    family_reward_space,
    joint_reward_space,
)
from morl.envs.single import ResetNeededError, checked_render_mode, peeked_seed
from morl.errors import InputError


class _Batch(NamedTuple):
    params: Any  # only tells the kernel the type of the table's rows
    draws: bool  # whether each episode plays an instance drawn from all of them
    # A row per instance:
    table: Any
    weights: Floats
    horizons: Ints
    state_sizes: Ints
    # A row per environment:
    playing: Ints  # the row of its instance
    states: Any
    rngs: Stream
    counters: Ints


@kernel
def _all_below(actions: Ints, count: int) -> bool:
    outside = False
    for slot in range(len(actions)):
        outside |= (actions[slot] < 0) | (actions[slot] >= count)
    return not outside


@rules_kernel
def _step_all(example: Any, rows: Any, arrays: tuple[Array, Array, Floats, Flags, Flags]) -> None:
    batch = params_at(example, rows, 0)
    actions, observations, parts, terminated, truncated = arrays
    for slot in range(len(actions)):
        rng, counters = batch.rngs[slot], batch.counters[slot]
        if batch.draws and counters[STATUS] != RUNNING:
            batch.playing[slot] = below(rng, len(batch.horizons))
            for entry in range(batch.states.shape[1]):
                batch.states[slot, entry] = 0
        row = batch.playing[slot]
        params = params_at(batch.params, batch.table, row)
        state = batch.states[slot, : batch.state_sizes[row]]
        if counters[STATUS] != RUNNING:
            rules.reset(params, state, rng)
            start_clock(counters)
        else:
            # `parts` arrives zeroed, which saves a call to memset in each step.
            ended = rules.step(params, state, actions[slot], rng, parts[slot])
            fold_parts(batch.weights[row], parts[slot])
            status = tick(counters, batch.horizons[row], ended)
            terminated[slot], truncated[slot] = status == TERMINATED, status == TRUNCATED
        rules.observe(params, state, rng, observations[slot])


@rules_kernel
def _mask_all(batch: _Batch, masks: Flags) -> None:
    for slot in range(len(masks)):
        row = batch.playing[slot]
        params = params_at(batch.params, batch.table, row)
        rules.legal(params, batch.states[slot, : batch.state_sizes[row]], masks[slot])


class _EmptyStates:
    """Gives a slot the same array each time, since that is how its foreign environment is found."""

    def __init__(self, count: int) -> None:
        self.shape, self._arrays = (count, 0), [np.zeros(0) for _ in range(count)]

    def __getitem__(self, index: tuple[int, slice]) -> Array:
        return self._arrays[index[0]]

    def __setitem__(self, slot: int, value: int) -> None:
        """There is nothing in them to overwrite."""


class VectorEnvironment(VectorEnv[Any, Any, Any]):
    """Plays instances with equal spaces side by side, or new instances of a family.

    Environment i after `reset(seed=s)` behaves exactly as a single one after `reset(seed=s + i)`.
    The step after an episode's last resets it: that action is ignored and the reward is zero.
    Rewards have shape `(num_envs, d)`, or `(num_envs,)` in a scalar domain. As in MO-Gymnasium,
    `reward_space` describes one environment's reward.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "render_fps": 8,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        instances: Sequence[Instance],
        family: Family[Any] | None = None,
        render_mode: str | None = None,
        *,
        drawing: int = 0,
    ) -> None:
        """An environment per instance; or `drawing` of them, which draw one for each episode."""
        self.render_mode = checked_render_mode(render_mode)
        self._rows, rows = list(instances), len(instances)
        self.num_envs = count = drawing or rows
        self._family = family
        self._sequences: dict[int, InstanceSequence] = {}
        self._seeded = self._assigned = False
        self._advance: Callable[[Any], None] | None = None

        distinct = list({id(instance): instance for instance in instances}.values())
        for other in distinct[1:]:
            check_same_spaces(distinct[0], other)
        simulator = self._simulator = distinct[0].simulator
        self._scalar = distinct[0].is_scalar
        self._foreign = isinstance(distinct[0], GymnasiumInstance)
        self.single_observation_space = copy.deepcopy(simulator.public_observation_space)
        self.single_action_space = copy.deepcopy(simulator.public_action_space)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self.reward_dim = simulator.n_objectives
        self.reward_space = self.single_reward_space = (
            family_reward_space(self.reward_dim) if family else joint_reward_space(distinct)
        )
        self._n_actions = simulator.n_actions if simulator.discrete_actions else 0
        self._n_parts, self._observation_size = simulator.n_parts, simulator.observation_size

        self._table = ParamsTable(simulator.params, rows)
        self._batch = _Batch(
            params=simulator.params,
            draws=drawing > 0,
            table=self._table.rows,
            weights=np.zeros((rows, len(simulator.weights))),
            horizons=np.zeros(rows, dtype=np.int64),
            state_sizes=np.zeros(rows, dtype=np.int64),
            playing=np.arange(count, dtype=np.int64) % rows,
            states=_EmptyStates(count)
            if self._foreign
            else np.zeros((count, simulator.state_size), simulator.state_dtype),
            rngs=np.zeros((count, 2), dtype=np.uint64),
            counters=np.tile(new_counters(), (count, 1)),
        )
        for row, instance in enumerate(instances):
            self._load(row, instance)

    @property
    def instances(self) -> list[Instance]:
        """The instance that each environment is playing."""
        return [self._rows[row] for row in self._batch.playing]

    def _load(self, row: int, instance: Instance) -> None:
        simulator, batch = instance.simulator, self._batch
        if len(simulator.weights) != batch.weights.shape[1]:
            raise InputError(f"the reward of {instance.id} has other parts than its neighbours'")
        if (missing := simulator.state_size - batch.states.shape[1]) > 0:
            batch = self._batch = batch._replace(
                states=np.pad(batch.states, ((0, 0), (0, missing)))
            )
            self._advance = None
        self._rows[row], self._table[row] = instance, simulator.params
        batch.weights[row], batch.horizons[row] = simulator.weights, instance.horizon or NO_HORIZON
        batch.state_sizes[row] = simulator.state_size

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise InputError("reset_mask is not supported: ended episodes reset on the next step")
        if seed is not None or not self._seeded or self._assigned:
            self._seed(int(self.np_random.integers(2**62)) if seed is None else seed)
        self._batch.counters[:, STATUS] = NOT_BEGUN
        shape = (self.num_envs, *(self._simulator.action_space.shape or ()))
        unused = np.zeros(shape, np.int64 if self._n_actions else float)
        observations, *_, info = self._step(unused)
        return observations, info

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._assigned = generator, -1, True
        first = peeked_seed(generator)
        self._batch.rngs[:] = [self._stream(derive_seed(first, n)) for n in range(self.num_envs)]

    def _stream(self, seed: int) -> Stream:
        return new_stream(seed)

    def _seed(self, seed: int | Sequence[int | None]) -> None:
        """An environment whose seed is None goes on with its stream, if it has one."""
        if isinstance(seed, Sequence | np.ndarray):
            seeds = list(seed)
        else:
            first = whole_number("seed", seed)
            seeds = list(range(first, first + self.num_envs))
        if len(seeds) != self.num_envs:
            raise InputError(f"give one seed, or {self.num_envs}, not {len(seeds)}")
        given = [None if each is None else whole_number("seed", each) for each in seeds]
        super().reset(seed=given[0])
        for slot, chosen in enumerate(given):
            if chosen is None and self._seeded and not self._assigned:
                continue
            own = int(self.np_random.integers(2**62)) if chosen is None else chosen
            self._batch.rngs[slot], self._batch.states[slot] = self._stream(own), 0
            if self._family:
                self._sequences[slot] = InstanceSequence(self._family, self._rows[0], own)
        self._seeded, self._assigned = True, False

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if not self._seeded:
            raise ResetNeededError("step was called before the first reset: call reset first")
        return self._step(self._checked(actions))

    def _step(self, actions: Array) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        count = self.num_envs
        space, layout = self._simulator.observation_space, self._simulator.layout
        if self._sequences:
            for slot in self._ended():
                self._load(slot, next(self._sequences[slot]))
                self._batch.states[slot] = 0
        observations = np.empty((count, self._observation_size), space.dtype)
        parts = np.zeros((count, self._n_parts))
        terminated, truncated = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        arrays = actions, observations, parts, terminated, truncated
        if self._advance is None:
            self._advance = direct_call(_step_all, self._batch, arrays)
        self._advance(arrays)
        if self._foreign:  # to its rules, the environment's own truncation is an end like any other
            for slot in np.flatnonzero(terminated).tolist():
                ends = self._simulator_of(slot).params.playing(self._state(slot)).ends
                terminated[slot], truncated[slot] = ends
        return (
            layout.many(observations)
            if layout
            else observations.reshape(count, *(space.shape or ())),
            np.ascontiguousarray(parts[:, 0]) if self._scalar else parts,
            terminated,
            truncated,
            self._info(),
        )

    def _checked(self, actions: Any) -> Array:
        if coding := self._simulator.coding:
            return coding.encode_batch(actions, self.num_envs)  # type: ignore[attr-defined, no-any-return]
        try:
            given = np.asarray(actions)
        except ValueError:
            given = np.asarray(actions, dtype=object)
        if given.shape != self.action_space.shape:
            raise InputError(f"actions need shape {self.action_space.shape}, not {given.shape}")
        if self._n_actions and given.dtype.kind in "iu":
            whole = np.ascontiguousarray(given, dtype=np.int64)
            if _all_below(whole, self._n_actions):
                return whole
        elif not self._n_actions and given.dtype.kind in "iuf" and np.isfinite(given).all():
            return np.ascontiguousarray(given, dtype=np.float64)
        checked = [self._simulator.checked_action(action) for action in given.tolist()]
        return np.array(checked, dtype=np.int64 if self._n_actions else np.float64)

    def _info(self) -> dict[str, Any]:
        info: dict[str, Any] = {}
        if self._simulator.masked:
            masks = np.zeros((self.num_envs, self._n_actions), dtype=np.bool_)
            _mask_all(self._batch, masks)
            info = {"action_mask": masks.view(np.int8), "_action_mask": np.ones(len(masks), bool)}
        if self._simulator.info:
            # A Python call for every environment would cost more than the step itself.
            for slot in self._ended():
                if describe := self._simulator_of(slot).info:
                    info = self._add_info(info, describe(self._state(slot)), slot)
        return info

    def _ended(self) -> list[int]:
        return np.flatnonzero(self._batch.counters[:, STATUS] != RUNNING).tolist()

    def _simulator_of(self, slot: int) -> Simulator:
        row: int = self._batch.playing[slot]
        return self._rows[row].simulator

    def _state(self, slot: int) -> Array:
        state: Array = self._batch.states[slot, : self._simulator_of(slot).state_size]
        return state

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(each.render(self._state(slot)) for slot, each in enumerate(self.instances))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_advance": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._batch = self._batch._replace(table=self._table.rows)
