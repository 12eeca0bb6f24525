"""Someone else's Gymnasium environment as an instance, so that our solvers run on it.

These rules are plain Python, so loops written with `rules_kernel` run uncompiled on them.
"""

import contextlib
import copy
import importlib
import sys
import warnings
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id
from pydantic import Field

from morl.core.arrays import Array, Flags, Floats, Stream
from morl.core.compile.kernel import rules_parameters
from morl.core.instance import Instance
from morl.core.random import below
from morl.core.registry import TWINS
from morl.core.simulator import Simulator
from morl.errors import InputError, UnsupportedError, from_extra

_HARMLESS_STEPS = (
    *("Wrapper", "ObservationWrapper", "OrderEnforcing", "PassiveEnvChecker", "TimeLimit"),
    *("RecordEpisodeStatistics", "MORecordEpisodeStatistics"),
)


@dataclass
class Playing:
    """An environment, with what it last gave."""

    env: gymnasium.Env[Any, Any]
    observation: Any = None
    info: dict[str, Any] = field(default_factory=dict)
    ends: tuple[bool, bool] = (False, False)  # terminated, truncated


@rules_parameters
class Params(NamedTuple):
    make: Callable[[], gymnasium.Env[Any, Any]]
    # Each state array stands for an environment of its own, so that the judge's episodes do not
    # disturb a solver's.
    by_state: dict[int, Playing]

    def playing(self, state: Array) -> Playing:
        if id(state) not in self.by_state:
            self.by_state[id(state)] = Playing(self.make())
            weakref.finalize(state, _close, self.by_state, id(state))
        return self.by_state[id(state)]


def _close(by_state: dict[int, Playing], key: int) -> None:
    by_state.pop(key).env.close()


def reset(params: Params, state: Array, rng: Stream) -> None:
    now = params.playing(state)
    now.observation, now.info = now.env.reset(seed=int(below(rng, 2**31)))


def step(params: Params, state: Array, action: Any, rng: Stream, reward: Floats) -> bool:
    now = params.playing(state)
    space: Any = now.env.action_space
    if isinstance(space, spaces.Discrete):
        action = int(action + space.start)
    else:
        action = np.clip(np.reshape(action, space.shape), space.low, space.high).astype(space.dtype)
    now.observation, paid, terminated, truncated, now.info = now.env.step(action)
    if (parts := np.ravel(np.asarray(paid))).shape != reward.shape:
        raise InputError(f"the environment has {len(reward)} objectives, but paid {paid!r:.60}")
    reward[:], now.ends = parts, (bool(terminated), bool(truncated))
    return any(now.ends)


def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    now = params.playing(state)
    observation[:] = flat_observation(now.env.observation_space, now.observation)


def legal(params: Params, state: Array, mask: Flags) -> None:
    mask[:] = params.playing(state).info.get("action_mask", True)


def flat_observation(space: spaces.Space[Any], observation: Any) -> Array:
    """Unlike Gymnasium's, this keeps a discrete value as one number."""
    if isinstance(space, spaces.Tuple):
        return np.concatenate(
            [flat_observation(*pair) for pair in zip(space, observation, strict=True)]
        )
    if isinstance(space, spaces.Dict):
        return np.concatenate([flat_observation(space[key], observation[key]) for key in space])
    return np.ravel(observation)


def _flat_space(space: spaces.Space[Any]) -> spaces.Box:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        members = space.values() if isinstance(space, spaces.Dict) else space
        boxes = [_flat_space(member) for member in members]
        low, high = (
            np.concatenate([getattr(box, end) for box in boxes]) for end in ("low", "high")
        )
    elif isinstance(space, spaces.Box):
        low, high = space.low.ravel(), space.high.ravel()
    elif isinstance(space, spaces.Discrete):
        low, high = np.ravel(space.start), np.ravel(space.start + space.n - 1)
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = np.ravel(space.start), np.ravel(space.start + space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape, int).ravel(), np.ones(space.shape, int).ravel()
    else:
        raise UnsupportedError(f"observations in {space} are not arrays of numbers")
    return spaces.Box(low, high, dtype=low.dtype.type)


class Trial(NamedTuple):
    """What one step of an environment shows. A wrapper may pay other than `reward_space` says."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    reward_space: spaces.Box
    scalar: bool
    masked: bool
    has_info: bool
    pays_its_own: bool


def _try_out(make: Callable[[], gymnasium.Env[Any, Any]]) -> Trial:
    with contextlib.closing(make()) as env:
        info, acts = env.reset(seed=0)[1], copy.deepcopy(env.action_space)
        mask = np.asarray(info.get("action_mask", ()))
        masked = isinstance(acts, spaces.Discrete) and mask.shape == (acts.n,)
        acts.seed(0)
        outcome: Any = env.step(acts.sample(mask.astype(np.int8)) if masked else acts.sample())
        paid, has_info = outcome[1], bool(info or outcome[-1])
        declared = getattr(env.unwrapped, "reward_space", None)
        fits = declared is not None and np.size(declared.low) == np.size(paid)
        rewards: Any = declared if fits else spaces.Box(-np.inf, np.inf, (int(np.size(paid)),))
        layer: Any = env
        while isinstance(layer, gymnasium.Wrapper) and _keeps_returns(layer):
            layer = layer.env
        own, scalar = layer is env.unwrapped and (fits or declared is None), np.ndim(paid) == 0
        seen = env.observation_space
        return Trial(seen, acts, rewards, scalar and not fits, masked, has_info, own)


def _keeps_returns(wrapper: gymnasium.Wrapper[Any, Any, Any, Any]) -> bool:
    """Any other `step` might change a reward, however rarely."""
    step = type(wrapper).step
    theirs = step.__module__.startswith(("gymnasium.", "mo_gymnasium."))
    return theirs and step.__qualname__.removesuffix(".step") in _HARMLESS_STEPS


def _simulator(
    make: Callable[[], gymnasium.Env[Any, Any]], trial: Trial, deterministic: bool
) -> Simulator:
    """Tuples and dictionaries of observations are flattened. A truncation counts as the end."""
    seen, acts, rewards = trial[:3]
    params = Params(make, {})
    if isinstance(acts, spaces.Discrete):
        acts = spaces.Discrete(int(acts.n))
    elif isinstance(acts, spaces.Box):
        acts = spaces.Box(
            acts.low.ravel().astype(float), acts.high.ravel().astype(float), dtype=np.float64
        )
    else:
        raise UnsupportedError(f"actions must be Discrete or a Box, not {acts}")
    return Simulator(
        params=params,
        state_size=0,
        observation_space=seen
        if isinstance(seen, spaces.Box | spaces.Discrete)
        else _flat_space(seen),
        action_space=acts,
        reward_low=rewards.low,
        reward_high=rewards.high,
        deterministic=deterministic,
        copyable=False,
        masked=trial.masked,
        info=lambda state: dict(params.playing(state).info),
    )


class GymnasiumInstance(Instance):
    """A registered Gymnasium or MO-Gymnasium environment.

    It is not among `morl.domains()`: an id can name a module to import, which an instance file
    must not be able to do.

    Attributes
    ----------
    env_id, kwargs
        As for `gymnasium.make`.
    deterministic
        Your word that nothing in it is random, so that one episode gives a policy's value.
    horizon
        Takes the place of the environment's registered time limit, which is its default.
    """

    domain: ClassVar[str] = "gymnasium"

    env_id: str
    kwargs: dict[str, Any] = Field(default_factory=dict)
    deterministic: bool = False

    def __init__(self, /, **values: Any) -> None:
        _register_mo_gymnasium()
        spec = _spec(str(values.get("env_id")))
        if spec and spec.max_episode_steps:
            values.setdefault("horizon", spec.max_episode_steps)
        super().__init__(**values)

    @property
    def spec(self) -> EnvSpec | None:
        return _spec(self.env_id)

    @property
    def defined_by(self) -> list[Any]:
        """The modules that register, make and wrap the environment, for workers to import."""
        module, spec = self.env_id.rpartition(":")[0], self.spec
        entry = spec.entry_point if spec else None
        names = [module, entry.partition(":")[0] if isinstance(entry, str) else ""]
        names += [w.entry_point.partition(":")[0] for w in spec.additional_wrappers] if spec else []
        return [entry, *(sys.modules[name] for name in names if name in sys.modules)]

    def __getstate__(self) -> dict[str, Any]:
        # A worker has not run the script that registered the environment.
        return {**super().__getstate__(), "spec": self.spec}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        _register_mo_gymnasium()
        if state["spec"] and ":" not in self.env_id:
            gymnasium.registry.setdefault(state["spec"].id, state["spec"])

    def make(self) -> gymnasium.Env[Any, Any]:
        """A new copy of the environment, without its time limit."""
        registered = _register_mo_gymnasium()
        options: dict[str, Any] = {"disable_env_checker": True, "max_episode_steps": -1}
        try:
            with warnings.catch_warnings():
                # Most of MO-Gymnasium says this of its own spaces, and a user can do nothing.
                warnings.filterwarnings("ignore", ".*precision lowered by casting")
                return gymnasium.make(self.env_id, **options, **self.kwargs)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            unknown = isinstance(error, gymnasium.error.NameNotFound) and not registered
            hint = f" MO-Gymnasium's ids come {from_extra('standard')}" * unknown
            raise InputError(
                f"cannot make the environment {self.env_id!r}: {error}{hint}"
            ) from error

    @property
    def modelled(self) -> Instance:
        twin: Instance = TWINS["gymnasium"](self)
        return twin

    def declared_front(self) -> Floats | None:
        """The environment's own `pareto_front(gamma)`, unless a wrapper alters the reward."""
        with contextlib.closing(self.make()) as env:
            declare = getattr(env.unwrapped, "pareto_front", None)
            if declare is None or not self.trial.pays_its_own:
                return None
            return np.array(declare(gamma=self.gamma), dtype=float)

    def build_simulator(self) -> Simulator:
        return _simulator(self.make, self.trial, self.deterministic)

    @cached_property
    def trial(self) -> Trial:
        try:
            return _try_out(self.make)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.env_id} fails in its first step: {error!r}") from error

    @property
    def objectives(self) -> tuple[str, ...]:
        count = self.simulator.n_objectives
        return ("reward",) if self.is_scalar else tuple(f"objective {i}" for i in range(count))

    @property
    def is_scalar(self) -> bool:
        return self.trial.scalar


def _spec(env_id: str) -> EnvSpec | None:
    """An id without a version stands for the latest, as in `gymnasium.make`."""
    name = env_id.rpartition(":")[2]
    with contextlib.suppress(gymnasium.error.Error):
        space, bare, version = parse_env_id(name)
        if version is None and (latest := find_highest_version(space, bare)) is not None:
            name = f"{name}-v{latest}"
    return gymnasium.registry.get(name)


def _register_mo_gymnasium() -> bool:
    with contextlib.suppress(ImportError):
        importlib.import_module("mo_gymnasium")
        return True
    return False
