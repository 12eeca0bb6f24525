"""Gymnasium's vector environment, stepped by one compiled loop."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from morl.core.arrays import Array, Flags, Ints, Stream
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import derive_seed, new_stream, whole_number
from morl.core.simulator import Simulator
from morl.core.world import NOT_BEGUN, RUNNING, STATUS, new_counters
from morl.envs.batch import EVERY, Batch, InstanceTable
from morl.envs.foreign import GymnasiumInstance
from morl.envs.sequence import InstanceSequence, family_reward_space, joint_reward_space
from morl.envs.single import ResetNeededError, checked_render_mode, peeked_seed
from morl.errors import InputError, unknown_name


def _checked_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = [each.value for each in AutoresetMode]
        raise InputError(unknown_name("autoreset_mode", mode, known)) from None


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
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        """An environment per instance; or `drawing` of them, which draw one for each episode."""
        self.render_mode = checked_render_mode(render_mode)
        self.autoreset_mode = _checked_autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._automatic = self.autoreset_mode != AutoresetMode.DISABLED
        self._same_step = self.autoreset_mode == AutoresetMode.SAME_STEP
        self._table = InstanceTable(instances, draws=drawing > 0)
        self._rows, distinct = self._table.instances, self._table.distinct
        self.num_envs = count = drawing or len(instances)
        self._family = family
        self._sequences: dict[int, InstanceSequence] = {}
        self._seeded = self._assigned = False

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
        self._n_parts = simulator.n_parts
        self._shape = (count, *(simulator.observation_space.shape or ()))

        self._batch = Batch(
            playing=np.arange(count, dtype=np.int64) % len(instances),
            states=_EmptyStates(count)
            if self._foreign
            else np.zeros((count, self._table.rows.state_sizes.max()), simulator.state_dtype),
            rngs=np.zeros((count, 2), dtype=np.uint64),
            counters=np.tile(new_counters(), (count, 1)),
        )
        # Where the user resets, the others' observations are given again: a new look may be noisy.
        self._latest = np.empty(
            (count, simulator.observation_size), simulator.observation_space.dtype
        )

    @property
    def instances(self) -> list[Instance]:
        """The instance that each environment is playing."""
        return [self._rows[row] for row in self._batch.playing]

    def _load_next(self, slots: list[int]) -> None:
        """Give these environments their family's next instances."""
        for slot in slots:
            self._table.load(slot, instance := next(self._sequences[slot]))
            states = self._batch.states
            if (missing := instance.simulator.state_size - states.shape[1]) > 0:
                self._batch = self._batch._replace(states=np.pad(states, ((0, 0), (0, missing))))
            self._batch.states[slot] = 0

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        chosen = self._checked_reset_mask((options or {}).get("reset_mask"))
        if seed is not None or not self._seeded or self._assigned:
            self._seed(int(self.np_random.integers(2**62)) if seed is None else seed, chosen)
        observations = self._latest.copy()
        self._begin(np.flatnonzero(chosen), observations)
        if not self._automatic:
            self._latest[:] = observations
        return self._public(observations), self._info([])

    def _checked_reset_mask(self, mask: Any) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, dtype=np.bool_)
        if self._automatic:
            raise InputError(
                f"reset_mask needs autoreset_mode='Disabled', not {self.autoreset_mode.value!r}, "
                "in which ended episodes reset themselves"
            )
        chosen = np.asarray(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, "
                f"not {chosen.dtype} of shape {chosen.shape}"
            )
        if not (self._seeded or chosen.all()):
            raise ResetNeededError("the first reset must be of all environments: give no mask")
        return chosen

    def _begin(self, slots: Ints, observations: Array) -> None:
        """Start episodes in these slots, and write their rows of `observations`."""
        if not len(slots):
            return
        if self._sequences:
            self._load_next(slots.tolist())
        self._batch.counters[slots, STATUS] = NOT_BEGUN
        self._table.begin(self._batch, slots, observations)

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

    def _seed(self, seed: int | Sequence[int | None], chosen: Flags) -> None:
        """A chosen environment whose seed is None goes on with its stream, if it has one."""
        if isinstance(seed, Sequence | np.ndarray):
            seeds = list(seed)
        else:
            first = whole_number("seed", seed)
            seeds = list(range(first, first + self.num_envs))
        if len(seeds) != self.num_envs:
            raise InputError(f"give one seed, or {self.num_envs}, not {len(seeds)}")
        given = [None if each is None else whole_number("seed", each) for each in seeds]
        super().reset(seed=given[0])
        for slot in np.flatnonzero(chosen).tolist():
            if (own := given[slot]) is None:
                if self._seeded and not self._assigned:
                    continue
                own = int(self.np_random.integers(2**62))
            self._batch.rngs[slot], self._batch.states[slot] = self._stream(own), 0
            if self._family:
                self._sequences[slot] = InstanceSequence(self._family, self._rows[0], own)
        self._seeded, self._assigned = True, False

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if not self._seeded:
            raise ResetNeededError("step was called before the first reset: call reset first")
        if not self._automatic and (ended := self._ended()):
            raise ResetNeededError(
                f"step was called after the episode of environment {ended[0]} ended: "
                "first call reset(options={'reset_mask': terminated | truncated})"
            )
        observations, rewards, terminated, truncated = self._step(self._checked(actions))
        # A Python call for every environment would cost more than the step itself.
        info = self._info(self._ended() if self._simulator.info else [])
        if not self._automatic:
            self._latest[:] = observations
        elif self._same_step and (ends := terminated | truncated).any():
            final = self._final(ends, observations, info)
            self._begin(np.flatnonzero(ends), observations)
            info = self._info([]) | final
        return self._public(observations), rewards, terminated, truncated, info

    def _step(self, actions: Array) -> tuple[Array, Array, Flags, Flags]:
        count = self.num_envs
        if self._sequences:
            self._load_next(self._ended())
        observations = np.empty(self._latest.shape, self._latest.dtype)
        parts = np.zeros((count, self._n_parts))
        terminated, truncated = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        arrays = actions, observations, parts, terminated, truncated
        self._table.advance(self._batch, arrays)
        if self._foreign:  # to its rules, the environment's own truncation is an end like any other
            for slot in np.flatnonzero(terminated).tolist():
                ends = self._simulator_of(slot).params.playing(self._state(slot)).ends
                terminated[slot], truncated[slot] = ends
        rewards = np.ascontiguousarray(parts[:, 0]) if self._scalar else parts
        return observations, rewards, terminated, truncated

    def _public(self, observations: Array) -> Any:
        if layout := self._simulator.layout:
            return layout.many(observations)
        return observations.reshape(self._shape)

    def _final(self, ends: Flags, observations: Array, info: dict[str, Any]) -> dict[str, Any]:
        """What the ended episodes last showed, as Gymnasium's own vector environments give it."""
        last = np.full(self.num_envs, None, dtype=object)
        for slot in np.flatnonzero(ends).tolist():
            last[slot] = self._simulator.public_observation(observations[slot])
        if "action_mask" in info:
            info["action_mask"][~ends], info["_action_mask"] = 0, ends.copy()
        flags = {"_final_obs": ends, "_final_info": ends.copy()}
        return {"final_obs": last, "final_info": info, **flags}

    def _checked(self, actions: Any) -> Array:
        if coding := self._simulator.coding:
            return coding.encode_batch(actions, self.num_envs)  # type: ignore[attr-defined, no-any-return]
        try:
            given = np.asarray(actions)
        except ValueError:
            given = np.asarray(actions, dtype=object)
        if given.shape != self.action_space.shape:
            raise InputError(f"actions need shape {self.action_space.shape}, not {given.shape}")
        return self._table.checked(given)

    def _info(self, described: list[int]) -> dict[str, Any]:
        info: dict[str, Any] = {}
        if self._table.masked:
            masks = np.zeros((self.num_envs, self._n_actions), dtype=np.bool_)
            self._table.mask(self._batch, EVERY, masks)
            info = {"action_mask": masks.view(np.int8), "_action_mask": np.ones(len(masks), bool)}
        for slot in described:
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
