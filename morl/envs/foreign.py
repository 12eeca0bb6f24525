"""Someone else's Gymnasium environment as an instance, so that our solvers run on it."""

import contextlib
import copy
import dataclasses
import hashlib
import importlib
import math
import pickle
import sys
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import cloudpickle
import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id
from gymnasium.wrappers import TimeLimit
from pydantic import Field, field_serializer
from pydantic_core import to_jsonable_python

from morl.core.arrays import Floats
from morl.core.instance import Instance
from morl.core.own_spaces import Coding, OwnLayout, flat_space
from morl.core.registry import TWINS
from morl.core.simulator import Simulator
from morl.core.solutions import FrontKind, SolutionSet
from morl.envs import trials
from morl.envs.foreign_rules import Params
from morl.envs.named_wrappers import NamedWrapper, loaded_wrapper, named_wrappers
from morl.errors import InputError, TooLargeError, UnsupportedError, from_extra

LONGEST_EPISODE = 100_000
"""Without a discount or a time limit, an episode that lasts so long is taken not to end."""

_OBJECT = "python object"


class GymnasiumInstance(Instance):
    """A registered Gymnasium or MO-Gymnasium environment.

    It is not among `morl.domains()`, since it has no family.

    Attributes
    ----------
    env_id, kwargs
        As for `gymnasium.make`.
    wrappers
        They go around it in this order, and see its time limit.
    kept_objectives
        The parts of the wrapped environment's reward that count, in this order; by default all.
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
    wrappers: tuple[NamedWrapper, ...] = ()
    kept_objectives: Annotated[tuple[int, ...], Field(min_length=1)] | None = None

    def __init__(self, /, **values: Any) -> None:
        _register_mo_gymnasium()
        name = str(values.get("env_id"))
        if module := name.rpartition(":")[0]:
            with contextlib.suppress(ImportError):  # `make` reports it
                importlib.import_module(module)
        if "wrappers" in values:
            values["wrappers"] = named_wrappers(values["wrappers"])
        if isinstance(values.get("kwargs"), Mapping):
            keywords = values["kwargs"] = dict(values["kwargs"])
            keywords.pop("disable_env_checker", None)
            if (limit := keywords.pop("max_episode_steps", None)) is not None:
                values.setdefault("horizon", None if limit == -1 else limit)
        else:
            limit = None
        registered = spec.max_episode_steps if limit != -1 and (spec := _spec(name)) else None
        horizon = values.setdefault("horizon", registered)
        if horizon is None and registered is None and values.get("gamma", 1) == 1:
            values |= {"horizon": LONGEST_EPISODE, "must_end": True}
        super().__init__(**values)

    @field_serializer("kwargs", when_used="json")
    def _keywords_as_data(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """An object that JSON cannot hold, such as a map, stands as a digest of its content."""

        def stand_in(value: Any) -> dict[str, str]:
            try:
                content = cloudpickle.dumps(value)
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(
                    f"the keyword {value!r:.60} of {self.env_id} cannot be copied ({error}): "
                    "register an id whose entry point makes it"
                ) from error
            return {_OBJECT: f"{type(value).__name__}#{hashlib.sha256(content).hexdigest()[:16]}"}

        return dict(to_jsonable_python(keywords, fallback=stand_in))

    def _identity(self) -> dict[str, Any]:
        # pydantic does not leave out a default that has a serializer.
        return {key: value for key, value in super()._identity().items() if value != {}}

    def replace(self, **changes: Any) -> Self:
        if (limit := dict(changes.get("kwargs") or {}).get("max_episode_steps")) is not None:
            changes = {"horizon": None if limit == -1 else limit, **changes}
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
        """What registers, makes and wraps the environment, for workers to import."""
        module, spec = self.env_id.rpartition(":")[0], self.spec
        entry = spec.entry_point if spec else None
        names = [module, entry.partition(":")[0] if isinstance(entry, str) else ""]
        names += [w.entry_point.partition(":")[0] for w in spec.additional_wrappers] if spec else []
        modules = [sys.modules[name] for name in names if name in sys.modules]
        return [entry, *modules, *(each.maker for each in self.wrappers)]

    def __getstate__(self) -> dict[str, Any]:
        # A worker has not run the script that registered the environment.
        return {**super().__getstate__(), "spec": self.spec, "id": self.id}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self)["id"] = state["id"]  # a copy of an object may have another digest
        _register_mo_gymnasium()
        if state["spec"] and ":" not in self.env_id:
            gymnasium.registry.setdefault(state["spec"].id, state["spec"])

    def make(self) -> gymnasium.Env[Any, Any]:
        """A new copy of the environment, with its wrappers.

        Our own clock stands for its time limit, unless a wrapper may count steps otherwise.
        """
        wrapped = self.wrappers or (self.spec and self.spec.additional_wrappers)
        env = self._made(self.time_limit if wrapped else None)
        for wrapper in self.wrappers:
            env = wrapper.around(env)
        if wrapped and self.time_limit:
            layers = trials.layers_of(env)
            place = next((n for n, each in enumerate(layers) if type(each) is TimeLimit), 0)
            ours = place and layers[place]._max_episode_steps == self.time_limit
            if ours and all(map(trials.keeps_the_clock, layers[:place])):
                layers[place - 1].env = layers[place + 1]
        return env

    def _made(self, time_limit: int | None) -> gymnasium.Env[Any, Any]:
        registered = _register_mo_gymnasium()
        options: dict[str, Any] = {"max_episode_steps": time_limit or -1}
        # An environment may change its keywords, such as a map, as it plays.
        options |= {
            key: copy.deepcopy(value) if isinstance(value, list | dict | np.ndarray) else value
            for key, value in self.kwargs.items()
        }
        try:
            with warnings.catch_warnings():
                # Most of MO-Gymnasium says this of its own spaces, and a user can do nothing.
                warnings.filterwarnings("ignore", ".*precision lowered by casting")
                if "trial" in vars(self):  # the first copy has given each warning
                    warnings.simplefilter("ignore")
                return gymnasium.make(self.env_id, disable_env_checker=True, **options)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            unknown = isinstance(error, gymnasium.error.NameNotFound) and not registered
            hint = f" MO-Gymnasium's ids come {from_extra('standard')}" * unknown
            hint += f" MuJoCo comes {from_extra('mujoco')}" * ("MuJoCo is not" in str(error))
            raise InputError(
                f"cannot make the environment {self.env_id!r}: {error}{hint}"
            ) from error

    @cached_property
    def modelled(self) -> Instance:
        with contextlib.suppress(UnsupportedError, TooLargeError):
            twin: Instance = TWINS["gymnasium"](self)
            return twin
        return self

    @cached_property
    def plain(self) -> Instance:
        if not (self.simulator.coding or self.simulator.layout):
            return self
        plain = _Plain(**{key: getattr(self, key) for key in type(self).model_fields})
        # With the same `params`, both know the environment that a state stands for.
        vars(plain)["simulator"] = dataclasses.replace(self.simulator, layout=None, coding=None)
        return plain

    @cached_property
    def plays_side_by_side(self) -> bool:
        return trials.copies_are_independent(self.make, self.horizon)

    def fast_front(self, kind: FrontKind, tolerance: float | None) -> SolutionSet:
        """Its twin's, in the objectives that are kept."""
        from morl.reference import reference_front
        from morl.reference.selection import front_rows

        try:
            twin = TWINS["gymnasium"](self.replace(kept_objectives=None))
        except UnsupportedError as error:
            raise UnsupportedError(f"{self.env_id} has no true front: {error}") from error
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the caller warns
            front = reference_front(twin, kind, tolerance=tolerance)
        rows = front_rows(front.values[:, self._kept], kind)
        sampled = {
            name: getattr(front, name)[rows][:, self._kept]
            for name in ("values", "standard_errors", "selection")
            if getattr(front, name) is not None
        }
        return dataclasses.replace(
            front, policies=tuple(front.policies[n] for n in rows), **sampled
        )

    @property
    def _kept(self) -> slice | list[int]:
        if self.kept_objectives is None:
            return slice(None)
        kept, count = list(self.kept_objectives), self.trial.reward_space.low.size
        if len(set(kept)) < len(kept) or not all(0 <= each < count for each in kept):
            raise InputError(
                f"objectives={kept} is not accepted: {self.env_id} pays {count}, so give distinct "
                f"numbers from 0 to {count - 1}"
            )
        return kept

    def declared_front(self) -> Floats | None:
        """The environment's own `pareto_front(gamma)`, unless it is for other episodes than these.

        A wrapper may alter the rewards, and a shorter time limit may put points out of reach.
        """
        with contextlib.closing(self.make()) as env:
            declare = getattr(env.unwrapped, "pareto_front", None)
            if declare is None or not self.trial.pays_its_own:
                return None
            layers = trials.layers_of(env)
            inner = [each._max_episode_steps for each in layers if type(each) is TimeLimit]
            registered = self.spec.max_episode_steps if self.spec else None
            usual = min(filter(None, [*inner, registered]), default=math.inf)
            if (steps := min([*inner, self.time_limit or math.inf])) < usual:
                return None
            points = np.array(declare(gamma=self.gamma), dtype=float)
        # The registered limit, too, may be shorter than the one that the author had in mind.
        holds = math.isinf(steps) or self._can_pay(points, int(steps))
        return points[:, self._kept] if holds else None

    @property
    def no_declared_front(self) -> str:
        return (
            f"{self.env_id} has no true front, and declares none that holds for this horizon and "
            "its wrappers"
        )

    def _can_pay(self, points: Floats, steps: int) -> bool:
        rewards, length = self.trial.reward_space, self.replace(horizon=steps).discounted_length
        low, high = rewards.low.clip(max=0), rewards.high.clip(min=0)
        means = points / (length * (1 + 1e-5))  # beyond single precision
        return bool(((low <= means) & (means <= high)).all())

    def build_simulator(self) -> Simulator:
        """A truncation counts as the end."""
        if self.deterministic and not trials.ignores_its_draws(self.make, self.horizon):
            raise InputError(
                f"{self.env_id} is random, since the same actions gave other results under other "
                "draws: leave out deterministic = true"
            )
        trial, kept = self.trial, self._kept
        seen, coding = trial.observation_space, Coding(trial.action_space)
        low, high = trial.reward_space.low.ravel(), trial.reward_space.high.ravel()
        if self.wrappers and not trial.pays_its_own:
            low, high = np.full(len(low), -np.inf), np.full(len(low), np.inf)
        params = Params(
            make=self.make,
            by_state={},
            name=self.env_id,
            must_end_by=self.horizon if self.must_end else None,
            observation_space=seen,
            coding=coding,
            masked=trial.masked,
            n_paid=len(low),
            kept=kept,
        )
        is_flat = isinstance(seen, spaces.Box | spaces.Discrete)
        return Simulator(
            params=params,
            state_size=0,
            observation_space=seen if is_flat else flat_space(seen),
            layout=None if is_flat else OwnLayout(seen),
            action_space=coding.plain_space,
            coding=coding if coding.is_needed else None,
            reward_low=low[kept],
            reward_high=high[kept],
            deterministic=self.deterministic,
            copyable=False,
            masked=trial.masked,
            info=lambda state: dict(params.playing(state).info),
        )

    @cached_property
    def trial(self) -> trials.Trial:
        try:
            return trials.try_out(self.make)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.env_id} fails in its first step: {error!r}") from error

    @property
    def objectives(self) -> tuple[str, ...]:
        count = self.simulator.n_objectives
        numbers = self.kept_objectives or range(count)
        return ("reward",) if self.is_scalar else tuple(f"objective {i}" for i in numbers)

    @property
    def is_scalar(self) -> bool:
        return self.trial.scalar


class _Plain(GymnasiumInstance):
    """It shows flat observations, and takes the actions of kernels."""

    def build_simulator(self) -> Simulator:
        return dataclasses.replace(super().build_simulator(), layout=None, coding=None)


def instance_from_keys(keys: Mapping[str, Any]) -> GymnasiumInstance:
    """From the keys in a file, which must not be able to import a module by naming it."""
    module = str(keys.get("env_id")).rpartition(":")[0]
    if module and module not in sys.modules:
        raise InputError(
            f"a file cannot import the module of {keys['env_id']}: import {module} before you "
            "read it, or give the id in place of the file"
        )
    if repr(_OBJECT) in repr(keys.get("kwargs")):
        raise InputError(
            f"the keywords of {keys.get('env_id')} were Python objects, which a file cannot hold: "
            "make the instance with instance_from_gymnasium"
        )
    _register_mo_gymnasium()
    wrappers = named_wrappers(keys.get("wrappers", ()), loaded_wrapper)
    return GymnasiumInstance(**{**keys, "wrappers": wrappers})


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
