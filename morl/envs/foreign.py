"""Someone else's Gymnasium environment as an instance, so that our solvers run on it.

These rules are plain Python, so loops written with `rules_kernel` run uncompiled on them.
"""

import contextlib
import copy
import importlib
import math
import sys
import warnings
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id
from gymnasium.wrappers import TimeLimit
from pydantic import Field

from morl.core.arrays import Array, Flags, Floats, Stream
from morl.core.compile.kernel import rules_parameters
from morl.core.global_generators import global_generators_kept
from morl.core.instance import Instance
from morl.core.random import below
from morl.core.registry import TWINS
from morl.core.simulator import Simulator
from morl.envs.generators import GENERATORS, force_draws, with_global_ones
from morl.errors import InputError, UnsupportedError, from_extra

LONGEST_EPISODE = 100_000
"""Without a discount or a time limit, an episode that lasts so long is taken not to end."""

_TRIAL_STEPS = 1000
_HARMLESS = (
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
    steps: int = 0


@rules_parameters
class Params(NamedTuple):
    make: Callable[[], gymnasium.Env[Any, Any]]
    # Each state array stands for an environment of its own, so that the judge's episodes do not
    # disturb a solver's.
    by_state: dict[int, Playing]
    name: str
    must_end_by: int | None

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
    now.steps = 0


def step(params: Params, state: Array, action: Any, rng: Stream, reward: Floats) -> bool:
    now = params.playing(state)
    space: Any = now.env.action_space
    if isinstance(space, spaces.Discrete):
        action = int(action + space.start)
    else:
        action = np.clip(np.reshape(action, space.shape), space.low, space.high).astype(space.dtype)
    now.observation, paid, terminated, truncated, now.info = now.env.step(action)
    reward[:], now.ends = reward_parts(paid, len(reward)), (bool(terminated), bool(truncated))
    now.steps += 1
    if now.steps == params.must_end_by and not any(now.ends):
        raise endless_episode(params.name, f"has not ended after {now.steps:,} steps")
    return any(now.ends)


def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    now = params.playing(state)
    observation[:] = flat_observation(now.env.observation_space, now.observation)


def legal(params: Params, state: Array, mask: Flags) -> None:
    mask[:] = params.playing(state).info.get("action_mask", True)


def reward_parts(paid: Any, count: int) -> Floats:
    if len(parts := np.asarray(paid, dtype=float).ravel()) != count:
        raise InputError(
            f"the environment's first reward had {count} number{'s' * (count != 1)}, but then it "
            f"paid {paid!r:.60}: every step must pay one for each objective"
        )
    return parts


def endless_episode(env_id: str, how: str) -> InputError:
    return InputError(
        f"{env_id} has no time limit and an episode {how}, so with gamma=1 it has no value: "
        "give a horizon, or a gamma below 1"
    )


def layers_of(env: gymnasium.Env[Any, Any]) -> list[Any]:
    """The wrappers from the outside in, and then the environment itself."""
    return [env, *layers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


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
    with global_generators_kept(), contextlib.closing(make()) as env:
        info, acts = env.reset(seed=0)[1], copy.deepcopy(env.action_space)
        mask = np.asarray(info.get("action_mask", ()))
        masked = isinstance(acts, spaces.Discrete) and mask.shape == (acts.n,)
        acts.seed(0)
        outcome: Any = env.step(acts.sample(mask.astype(np.int8)) if masked else acts.sample())
        paid, has_info = outcome[1], bool(info or outcome[-1])
        declared = getattr(env.unwrapped, "reward_space", None)
        fits = declared is not None and np.size(declared.low) == np.size(paid)
        rewards: Any = declared if fits else spaces.Box(-np.inf, np.inf, (int(np.size(paid)),))
        own = all(map(_keeps_returns, layers_of(env)[:-1])) and (fits or declared is None)
        scalar = np.ndim(paid) == 0
        seen = env.observation_space
        return Trial(seen, acts, rewards, scalar and not fits, masked, has_info, own)


def _keeps_returns(wrapper: gymnasium.Wrapper[Any, Any, Any, Any]) -> bool:
    """Any other `step` might change a reward, however rarely, and any other `reset` the start."""
    return all(
        method.__module__.startswith(("gymnasium.", "mo_gymnasium."))
        and method.__qualname__.partition(".")[0] in _HARMLESS
        for method in (type(wrapper).step, type(wrapper).reset)
    )


def _forced_play(instance: "GymnasiumInstance", high: bool) -> list[Any]:
    """What the same random actions show and earn, when every draw is low or every draw is high."""
    shown: list[Any] = []
    paid: Any
    with global_generators_kept(), contextlib.closing(instance.make()) as env:
        info, acts = env.reset(seed=int(high))[1], copy.deepcopy(env.action_space)
        acts.seed(0)
        clock, ended = 0, True
        for _ in range(_TRIAL_STEPS):
            held = (value for layer in layers_of(env) for value in vars(layer).values())
            force_draws(with_global_ones(v for v in held if isinstance(v, GENERATORS)), high)
            if ended:
                (seen, info), paid, ends, clock = env.reset(), 0.0, [False], 0
            else:
                mask = np.asarray(info["action_mask"], np.int8) if instance.trial.masked else None
                seen, paid, *ends, info = env.step(acts.sample(mask))
                clock += 1
            ended = any(ends) or clock == instance.horizon
            flat = flat_observation(env.observation_space, seen)
            shown.append((flat.tobytes(), np.asarray(paid, float).tobytes(), ended))
    return shown


def _simulator(params: Params, trial: Trial, deterministic: bool) -> Simulator:
    """Tuples and dictionaries of observations are flattened. A truncation counts as the end."""
    seen, acts, rewards = trial[:3]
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
        Nothing in it is random, so that one episode gives a policy's value. That is tested.
    horizon
        Takes the place of the environment's registered time limit, which is its default.
    must_end
        An episode that reaches the horizon is an error. It is set where there is neither a time
        limit nor a discount.
    """

    domain: ClassVar[str] = "gymnasium"

    env_id: str
    kwargs: dict[str, Any] = Field(default_factory=dict)
    deterministic: bool = False
    must_end: bool = False

    def __init__(self, /, **values: Any) -> None:
        _register_mo_gymnasium()
        name = str(values.get("env_id"))
        if "horizon" not in values and (module := name.rpartition(":")[0]):
            with contextlib.suppress(ImportError):  # `make` reports it
                importlib.import_module(module)
        registered = spec.max_episode_steps if (spec := _spec(name)) else None
        horizon = values.setdefault("horizon", registered)
        if horizon is None and registered is None and values.get("gamma", 1) == 1:
            values |= {"horizon": LONGEST_EPISODE, "must_end": True}
        super().__init__(**values)

    def replace(self, **changes: Any) -> Self:
        if self.must_end and changes.keys() & {"gamma", "horizon"}:
            changes = {"horizon": None, "must_end": False, **changes}
        return super().replace(**changes)

    @property
    def time_limit(self) -> int | None:
        """The step at which an episode is cut short."""
        return None if self.must_end else self.horizon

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
        """The environment's own `pareto_front(gamma)`, unless it is for other episodes than these.

        A wrapper may alter the rewards, and a shorter time limit may put points out of reach.
        """
        with contextlib.closing(self.make()) as env:
            declare = getattr(env.unwrapped, "pareto_front", None)
            if declare is None or not self.trial.pays_its_own:
                return None
            inner = [each._max_episode_steps for each in layers_of(env) if type(each) is TimeLimit]
            registered = self.spec.max_episode_steps if self.spec else None
            usual = min(filter(None, [*inner, registered]), default=math.inf)
            if (steps := min([*inner, self.time_limit or math.inf])) < usual:
                return None
            points = np.array(declare(gamma=self.gamma), dtype=float)
        # The registered limit, too, may be shorter than the one that the author had in mind.
        return points if math.isinf(steps) or self._can_pay(points, int(steps)) else None

    @property
    def no_declared_front(self) -> str:
        return (
            f"{self.env_id} declares no Pareto front that holds for this horizon and its wrappers"
        )

    def _can_pay(self, points: Floats, steps: int) -> bool:
        rewards, length = self.trial.reward_space, self.replace(horizon=steps).discounted_length
        low, high = rewards.low.clip(max=0), rewards.high.clip(min=0)
        means = points / (length * (1 + 1e-5))  # beyond single precision
        return bool(((low <= means) & (means <= high)).all())

    def build_simulator(self) -> Simulator:
        params = Params(self.make, {}, self.env_id, self.horizon if self.must_end else None)
        simulator = _simulator(params, self.trial, self.deterministic)
        if self.deterministic and _forced_play(self, False) != _forced_play(self, True):
            raise InputError(
                f"{self.env_id} is random, since the same actions gave other results under other "
                "draws: leave out deterministic = true"
            )
        return simulator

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
