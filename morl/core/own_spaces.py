"""Between the spaces of someone else's environment and the flat ones of kernels and solvers.

Users' policies and solvers meet the environment's own observations and actions. Ours work on
`instance.plain`, and `in_own_spaces` turns what they find into policies for the original.
"""

import functools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from morl.core.arrays import Array
from morl.core.fields import Fields, Layout, Members
from morl.core.instance import Instance
from morl.core.policy import Act, Policy, act_spec, policy_from_arrays
from morl.errors import InputError, UnsupportedError

MOST_COMBINATIONS = 4096
"""Discrete choices with more combinations than this are a vector to our solvers."""

_GROUPS = spaces.Tuple, spaces.Dict


def flat_member(space: spaces.Space[Any], member: Any) -> Array:
    """Unlike Gymnasium's `flatten`, this keeps a discrete value as one number."""
    if isinstance(space, spaces.Tuple):
        return np.concatenate([flat_member(*pair) for pair in zip(space, member, strict=True)])
    if isinstance(space, spaces.Dict):
        return np.concatenate([flat_member(space[key], member[key]) for key in space])
    return np.ravel(member)


def flat_space(space: spaces.Space[Any]) -> spaces.Box:
    low, high = map(np.concatenate, zip(*map(_bounds, _leaves(space)), strict=True))
    return spaces.Box(low, high, dtype=low.dtype.type)


def _leaves(space: spaces.Space[Any]) -> Iterator[Any]:
    if isinstance(space, _GROUPS):
        for member in space.values() if isinstance(space, spaces.Dict) else space:
            yield from _leaves(member)
    else:
        yield space


def _bounds(space: spaces.Space[Any]) -> tuple[Array, Array]:
    if isinstance(space, spaces.Box):
        return space.low.ravel(), space.high.ravel()
    if isinstance(space, spaces.Discrete):
        return np.ravel(space.start), np.ravel(space.start + space.n - 1)
    if isinstance(space, spaces.MultiDiscrete):
        return np.ravel(space.start), np.ravel(space.start + space.nvec - 1)
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, int).ravel(), np.ones(space.shape, int).ravel()
    raise UnsupportedError(
        f"a {type(space).__name__} space does not hold arrays of numbers: give `wrappers` that "
        "leave it out or turn it into numbers, such as gymnasium.wrappers.FilterObservation"
    )


def _member(space: Any, flat: Array, first: int = 0) -> tuple[Any, int]:
    """The member whose numbers begin at `first`, and where they end."""
    if isinstance(space, _GROUPS):
        members = []
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            member, first = _member(part, flat, first)
            members.append(member)
        named = isinstance(space, spaces.Dict)
        return Fields(zip(space, members, strict=True)) if named else Members(members), first
    end = first + math.prod(space.shape)
    if isinstance(space, spaces.Discrete):
        return int(flat[first]), end
    return flat[first:end].astype(space.dtype).reshape(space.shape), end


class OwnLayout(Layout):
    """Gives observations the structure of any space."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space

    def one(self, flat: Array) -> Any:
        return _member(self.space, flat)[0]

    def many(self, rows: Array) -> Any:
        return _batch(self.space, [self.one(row) for row in rows])


def _batch(space: spaces.Space[Any], members: list[Any]) -> Any:
    empty: Any = create_empty_array(space, len(members))
    return concatenate(space, members, empty)


class Coding:
    """An environment's own actions, as the number of a combination or as a flat vector.

    Attributes
    ----------
    space, plain_space
        The environment's, and that of kernels.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space, box, leaves = space, flat_space(space), list(_leaves(space))
        self._low, self._high = box.low.astype(float), box.high.astype(float)
        sizes = [math.prod(each.shape) for each in leaves]
        self._is_choice = np.repeat([not isinstance(each, spaces.Box) for each in leaves], sizes)
        self._is_whole = np.repeat([each.dtype.kind != "f" for each in leaves], sizes)
        self._is_reals = isinstance(space, spaces.Box) and not self._is_whole.any()
        counts = (self._high - self._low + 1)[self._is_choice].astype(int).tolist()
        few = len(counts) == 1 or math.prod(counts) <= MOST_COMBINATIONS
        self._counts = counts if self._is_choice.all() and few else []
        self.plain_space: spaces.Space[Any] = (
            spaces.Discrete(math.prod(counts))
            if self._counts
            else spaces.Box(self._low, self._high, dtype=np.float64)
        )

    @property
    def is_needed(self) -> bool:
        if isinstance(self.space, spaces.Discrete):
            return bool(self.space.start)
        return not (self._is_reals and len(self.space.shape or ()) == 1)

    def encode(self, action: Any) -> Any:
        try:
            flat = flat_member(self.space, action)
        except (LookupError, TypeError, ValueError):
            flat = np.zeros(0)
        if flat.shape == self._low.shape and flat.dtype.kind in "biuf" and np.isfinite(flat).all():
            inside = (self._low <= flat) & (flat <= self._high)
            if inside[self._is_choice].all() and not np.mod(flat[self._is_whole], 1).any():
                if not self._counts:
                    return flat.astype(float)
                return int(np.ravel_multi_index((flat - self._low).astype(int), self._counts))
        raise InputError(
            f"action {action!r} is outside the action space: give a member of {self.space}"
        )

    def encode_batch(self, actions: Any, count: int) -> Array:
        """They are batched as in Gymnasium's vector environments."""
        try:
            members = list(iterate(batch_space(self.space, count), actions))
        except (LookupError, TypeError, ValueError):
            members = []
        if len(members) != count:
            raise InputError(
                f"give actions for {count} environments, as a member of "
                f"{batch_space(self.space, count)}, not {actions!r:.60}"
            )
        return np.array([self.encode(each) for each in members])

    def decode(self, action: Any) -> Any:
        """Nothing in a box is clipped. A number that stands for a choice takes the nearest."""
        if isinstance(self.space, spaces.Discrete):
            return int(action + self.space.start)
        if self._counts:
            action = self._low + np.unravel_index(action, self._counts)
        elif not self._is_reals:
            action = np.where(self._is_whole, np.rint(action), action)
            action = np.where(self._is_choice, action.clip(self._low, self._high), action)
        return _member(self.space, np.ravel(action))[0]


def described(space: Any) -> str:
    """JSON that holds its structure and its choices, though not a box's bounds."""

    def parts(space: Any) -> list[Any]:
        if isinstance(space, spaces.Dict):
            return ["dict", [[key, parts(member)] for key, member in space.items()]]
        if isinstance(space, spaces.Tuple):
            return ["tuple", list(map(parts, space))]
        if isinstance(space, spaces.Box):
            return ["box", space.shape, space.dtype.name]
        low, high = (np.reshape(each, space.shape) for each in _bounds(space))
        return ["choices", low.tolist(), (high - low + 1).tolist(), space.dtype.name]

    return json.dumps(parts(space))


def space_described(text: str) -> spaces.Space[Any]:
    def built(kind: str, first: Any, *rest: Any) -> spaces.Space[Any]:
        if kind == "dict":
            return spaces.Dict([(key, built(*member)) for key, member in first])
        if kind == "tuple":
            return spaces.Tuple(built(*member) for member in first)
        if kind == "box":
            return spaces.Box(0, 1, tuple(first), np.dtype(rest[0]).type)
        if isinstance(first, int):
            return spaces.Discrete(rest[0], start=first)
        return spaces.MultiDiscrete(rest[0], rest[1], start=first)

    try:
        return built(*json.loads(text))
    except (AssertionError, LookupError, TypeError, ValueError):
        raise InputError(f"{text!r:.60} does not describe a space") from None


@dataclass(frozen=True, eq=False)
class InOwnSpaces(Policy):
    """A policy for `instance.plain`, as one for the instance. Its spaces are `described`."""

    kind: ClassVar[str] = "in-own-spaces"

    policy: Policy
    observations: str
    actions: str

    deterministic: ClassVar[Any] = property(lambda self: self.policy.deterministic)
    memoryless: ClassVar[Any] = property(lambda self: self.policy.memoryless)

    @property
    def parts(self) -> list[Policy]:
        return [self.policy]

    @functools.cached_property
    def _spaces(self) -> tuple[spaces.Space[Any], Coding]:
        return space_described(self.observations), Coding(space_described(self.actions))

    def start(self, seed: int | None = None) -> Act:
        act, (seen, coding) = self.policy.start(seed=seed), self._spaces
        in_batches = act_spec(act).in_batches

        @functools.wraps(act)
        def own(*given: Any, **signals: Any) -> Any:  # so that it asks for the same signals
            observation, *in_order = given
            if in_batches:
                chosen = np.asarray(act(observation, *in_order, **signals))
                return _batch(coding.space, [coding.decode(each) for each in chosen])
            flat = flat_member(seen, observation) if isinstance(seen, _GROUPS) else observation
            return coding.decode(act(flat, *in_order, **signals))

        vars(own)["in_batches"] = in_batches
        return own

    def to_arrays(self) -> dict[str, Array]:
        named = {f"policy.{key}": array for key, array in self.policy.to_arrays().items()}
        texts = {"kind": self.policy.kind, "seen": self.observations, "acts": self.actions}
        return named | {key: np.asarray(text) for key, text in texts.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        own = {k.removeprefix("policy."): a for k, a in arrays.items() if k.startswith("policy.")}
        kind, seen, acts = (str(arrays[key]) for key in ("kind", "seen", "acts"))
        return cls(policy_from_arrays(kind, own), seen, acts)


def in_own_spaces(instance: Instance, policies: Sequence[Policy]) -> tuple[Policy, ...]:
    """Policies for `instance.plain`, as policies for the instance."""
    if instance.plain is instance:
        return tuple(policies)
    simulator = instance.simulator
    texts = described(simulator.public_observation_space), described(simulator.public_action_space)
    return tuple(InOwnSpaces(policy, *texts) for policy in policies)
