"""The Gymnasium environment of any instance or family."""

import copy
import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from morl.core.arrays import Array, Floats, Stream
from morl.core.compile.kernel import rules_kernel
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.registry import GYMNASIUM_IDS
from morl.core.seeds import derive_seed, new_stream, whole_number
from morl.core.world import (
    NOT_BEGUN,
    STATUS,
    TERMINATED,
    TRUNCATED,
    World,
    act,
    action_mask,
    begin,
    new_world,
    running,
)
from morl.envs.params_table import direct_call, params_at
from morl.envs.sequence import InstanceSequence, family_reward_space
from morl.errors import InputError

_INTEGERS = (int, np.int64, np.int32)
_SPEC_KEYS = [key for key in dataclasses.fields(EnvSpec) if key.init]


class ResetNeededError(InputError, gymnasium.error.ResetNeeded):
    """There is no episode under way."""


def checked_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
    return render_mode


def peeked_seed(generator: np.random.Generator) -> int:
    """A seed that follows from a generator, without drawing from it."""
    return derive_seed(int(copy.deepcopy(generator).integers(2**63)), "assigned")


def spec_of(domain: str, source: Instance | Family[Any], render_mode: str | None) -> EnvSpec:
    """Other libraries read `env.spec.id`, and some rebuild the environment from `env.spec`."""
    keys = {"family" if isinstance(source, Family) else "instance": source}
    if domain not in GYMNASIUM_IDS:
        return EnvSpec(f"morl/{domain}-v0", "morl.envs.making:make_env", kwargs={"source": source})
    spec = gymnasium.spec(GYMNASIUM_IDS[domain])
    return dataclasses.replace(spec, kwargs={"domain": domain, "render_mode": render_mode, **keys})


class _Spec(EnvSpec):
    """Its keywords may hold an instance or a family, which JSON gets as their keys."""

    def to_json(self) -> str:
        def plain(given: Any) -> Any:
            if isinstance(given, Family):
                return given.model_dump(mode="json", exclude_unset=True)
            return given.to_dict() if isinstance(given, Instance) else given

        keywords = {key: plain(given) for key, given in self.kwargs.items()}
        return EnvSpec.to_json(dataclasses.replace(self, kwargs=keywords))


@rules_kernel
def _step(example: Any, rows: Any, action: Any) -> int:
    world = params_at(example, rows, 0)
    return act(world, action) if running(world) else NOT_BEGUN


class Environment(gymnasium.Env[Any, Any]):
    """Plays an instance, or a new instance of a family in each episode.

    It follows MO-Gymnasium: the reward is a fresh array each step, described by `reward_space` and
    `reward_dim`. A scalar domain gives a float. Rewards are never discounted.

    Attributes
    ----------
    instance
        The instance being played.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012
    _spec: EnvSpec | None = None

    def __init__(self, source: Instance | Family[Any], render_mode: str | None = None) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._family = source if isinstance(source, Family) else None
        self._sequence: InstanceSequence | None = None
        self._seeded = False
        self._load(source.instance(0) if isinstance(source, Family) else source, new_stream(0))
        simulator = self._simulator
        # A space holds a generator, which environments of one instance must not share.
        self.observation_space = copy.deepcopy(simulator.public_observation_space)
        self.action_space = copy.deepcopy(simulator.public_action_space)
        self.reward_dim = simulator.n_objectives
        self.reward_space = (
            family_reward_space(self.reward_dim) if self._family else simulator.reward_space
        )
        numbered = simulator.discrete_actions and not simulator.coding
        self._n_actions = simulator.n_actions if numbered else 0
        self._is_array = bool(simulator.observation_space.shape) and not simulator.layout
        self._convert: Any = simulator.layout.one if simulator.layout else np.ndarray.item
        self._scalar = self.instance.is_scalar

    def _load(self, instance: Instance, rng: Stream) -> None:
        self.instance = instance
        simulator = self._simulator = instance.simulator
        self._has_info = simulator.masked or simulator.info is not None
        self._play_in(new_world(simulator, instance.horizon, instance.gamma, rng))

    def _play_in(self, world: World) -> None:
        self._world, self._reward = world, world.reward
        self._shaped = world.observation.reshape(self._simulator.observation_space.shape or 1)
        self._advance: Callable[[Any], Any] = self._first_step

    def _first_step(self, action: Any) -> Any:
        """Compiling waits until here, since many environments are made only for their spaces."""
        self._advance = direct_call(_step, self._world, action)
        return self._advance(action)

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Wrappers look here for the time limit. A family that draws horizons has no one limit."""
        given = "horizon" in self.instance.model_fields_set
        drawn = self._family is not None and given and "horizon" not in self._family.fixed
        keys = {key.name: getattr(spec, key.name, None) for key in _SPEC_KEYS}
        keys["max_episode_steps"] = None if drawn else self.instance.horizon
        self._spec = spec and _Spec(**keys)  # type: ignore[arg-type]

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        """The rules have a stream of their own, which follows this now and from the next reset."""
        self._np_random, self._np_random_seed, self._seeded = generator, -1, False
        self._world.rng[:] = self._stream(peeked_seed(generator))

    @property
    def state(self) -> Array:
        """The simulator's state. Assigning a copy restores it, but not the episode's clock."""
        return self._world.state

    @state.setter
    def state(self, state: Array) -> None:
        if np.shape(state) != self.state.shape:
            raise InputError(f"a state has shape {self.state.shape}, not {np.shape(state)}")
        self.state[:] = state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=None if seed is None else whole_number("seed", seed))
        if seed is not None or not self._seeded:
            seed = int(self.np_random.integers(2**63)) if seed is None else seed
            self._world.rng[:], self._seeded = self._stream(seed), True
            self._world.state[:] = 0
            if self._family:
                self._sequence = InstanceSequence(self._family, self.instance, seed)
        self._draw_instance()
        begin(self._world)
        return self._simulator.public_observation(self._world.observation), self._info()

    def _draw_instance(self) -> None:
        if self._sequence:
            self._load(next(self._sequence), self._world.rng)

    def _stream(self, seed: int) -> Stream:
        return new_stream(seed)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if type(action) in _INTEGERS and 0 <= (whole := int(action)) < self._n_actions:
            status = self._advance(whole)
        else:
            status = self._advance(self._simulator.checked_action(action))
        if status == NOT_BEGUN:
            begun = self._world.counters[STATUS] != NOT_BEGUN
            when = "after the episode ended" if begun else "before the first reset"
            raise ResetNeededError(f"step was called {when}: call reset first")
        return (
            self._shaped.copy() if self._is_array else self._convert(self._shaped),
            self._reward.item(0) if self._scalar else self._reward.copy(),
            status == TERMINATED,
            status == TRUNCATED,
            self._info() if self._has_info else {},
        )

    def _info(self) -> dict[str, Any]:
        simulator = self._simulator
        info = simulator.info(self._world.state) if simulator.info else {}
        if simulator.masked:
            # The type that `Discrete.sample` takes.
            info["action_mask"] = action_mask(self._world).view(np.int8)
        return info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._world.counters[STATUS] == NOT_BEGUN:
            raise ResetNeededError("render was called before the first reset: call reset first")
        return self.instance.render(self._world.state)

    def pareto_front(self, gamma: float | None = None) -> list[Floats]:
        """The instance's Pareto front under this discount, or under its own.

        It warns if the front is an approximation; `morl.reference_front` gives the error.
        """
        from morl.reference import reference_front

        instance = self.instance if gamma is None else self.instance.replace(gamma=gamma)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            front = reference_front(instance, kind="pareto")
        if front.error > 0:
            bound = f"ε ≤ {front.error:.3g}" if np.isfinite(front.error) else "nothing is proven"
            warnings.warn(f"this front is approximate: {bound}", stacklevel=2)
        return list(front.values.copy())

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "_advance"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        world = self._world  # a copy's reward is no longer a view of its parts
        self._play_in(world._replace(reward=world.parts[: self.reward_dim]))


def source_of(env: Environment) -> Instance | Family[Any]:
    """What the environment was made from."""
    return env._family or env.instance
