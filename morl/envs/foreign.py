"""Someone else's Gymnasium environment as an instance, so that our solvers run on it.

These rules are plain Python, so loops written with `rules_kernel` run uncompiled on them.
"""

import contextlib
import importlib
import sys
import weakref
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from pydantic import Field

from morl.core.arrays import Array, Floats, Stream
from morl.core.instance import Instance
from morl.core.kernel import rules_parameters
from morl.core.random import below
from morl.core.simulator import Simulator
from morl.errors import InputError, UnsupportedError


@rules_parameters
class Params(NamedTuple):
    make: Callable[[], gymnasium.Env[Any, Any]]
    # Each state array stands for an environment of its own, so that the judge's episodes do not
    # disturb a solver's. An entry holds the environment and its latest observation.
    playing: dict[int, list[Any]]


def reset(params: Params, state: Array, rng: Stream) -> None:
    if id(state) not in params.playing:
        params.playing[id(state)] = [params.make(), None]
        weakref.finalize(state, _close, params.playing, id(state))
    entry = params.playing[id(state)]
    entry[1] = entry[0].reset(seed=int(below(rng, 2**31)))[0]


def _close(playing: dict[int, list[Any]], key: int) -> None:
    playing.pop(key)[0].close()


def step(params: Params, state: Array, action: Any, rng: Stream, reward: Floats) -> bool:
    entry = params.playing[id(state)]
    space = entry[0].action_space
    if isinstance(space, spaces.Discrete):
        action = int(action + space.start)
    else:
        action = np.clip(np.reshape(action, space.shape), space.low, space.high).astype(space.dtype)
    entry[1], reward[:], terminated, truncated, _ = entry[0].step(action)
    return bool(terminated or truncated)


def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    env, latest = params.playing[id(state)]
    observation[:] = _flatten(env.observation_space, latest)


def _flatten(space: spaces.Space[Any], observation: Any) -> Array:
    """Unlike Gymnasium's, this keeps a discrete value as one number."""
    if isinstance(space, spaces.Tuple):
        return np.concatenate([_flatten(*pair) for pair in zip(space, observation, strict=True)])
    if isinstance(space, spaces.Dict):
        return np.concatenate([_flatten(space[key], observation[key]) for key in space])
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


def foreign_simulator(
    make: Callable[[], gymnasium.Env[Any, Any]], deterministic: bool = False
) -> Simulator:
    """A simulator over the environments that `make` returns.

    Tuples and dictionaries of observations are flattened. A truncation counts as the end.
    """
    with contextlib.closing(make()) as env:
        seen, acts = env.observation_space, env.action_space
        rewards = getattr(env.unwrapped, "reward_space", spaces.Box(-np.inf, np.inf, (1,)))
    if isinstance(acts, spaces.Discrete):
        acts = spaces.Discrete(int(acts.n))
    elif isinstance(acts, spaces.Box):
        acts = spaces.Box(acts.low.ravel(), acts.high.ravel(), dtype=np.float64)
    else:
        raise UnsupportedError(f"actions must be Discrete or a Box, not {acts}")
    return Simulator(
        params=Params(make, {}),
        state_size=0,
        observation_space=seen
        if isinstance(seen, spaces.Box | spaces.Discrete)
        else _flat_space(seen),
        action_space=acts,
        reward_low=rewards.low,
        reward_high=rewards.high,
        deterministic=deterministic,
        copyable=False,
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
    def defined_by(self) -> list[Any]:
        """The module that registers the environment and its entry point, for workers to import."""
        module, spec = self.env_id.rpartition(":")[0], _spec(self.env_id)
        entry = spec.entry_point if spec else None
        names = [module, entry.partition(":")[0] if isinstance(entry, str) else ""]
        return [entry, *(sys.modules[name] for name in names if name in sys.modules)]

    def __getstate__(self) -> dict[str, Any]:
        # A worker has not run the script that registered the environment.
        return {**super().__getstate__(), "spec": _spec(self.env_id)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        _register_mo_gymnasium()
        if state["spec"] and ":" not in self.env_id:
            gymnasium.registry.setdefault(self.env_id, state["spec"])

    def make(self) -> gymnasium.Env[Any, Any]:
        """A new copy of the environment, without its time limit."""
        _register_mo_gymnasium()
        options: dict[str, Any] = {"disable_env_checker": True, "max_episode_steps": -1}
        try:
            return gymnasium.make(self.env_id, **options, **self.kwargs)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise InputError(f"cannot make the environment {self.env_id!r}: {error}") from error

    def declared_front(self) -> Floats | None:
        """What the environment's own `pareto_front(gamma)` returns, if it has one."""
        with contextlib.closing(self.make()) as env:
            declare = getattr(env.unwrapped, "pareto_front", None)
            return None if declare is None else np.array(declare(gamma=self.gamma), dtype=float)

    def build_simulator(self) -> Simulator:
        return foreign_simulator(self.make, self.deterministic)

    @property
    def objectives(self) -> tuple[str, ...]:
        count = self.simulator.n_objectives
        return ("reward",) if self.is_scalar else tuple(f"objective {i}" for i in range(count))

    @cached_property
    def is_scalar(self) -> bool:
        with contextlib.closing(self.make()) as env:
            return not hasattr(env.unwrapped, "reward_space")


def _spec(env_id: str) -> EnvSpec | None:
    return gymnasium.registry.get(env_id.rpartition(":")[2])


def _register_mo_gymnasium() -> None:
    with contextlib.suppress(ImportError):
        importlib.import_module("mo_gymnasium")
