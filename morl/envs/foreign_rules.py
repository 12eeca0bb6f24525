"""The rules that play someone else's Gymnasium environment.

They are plain Python, so loops written with `rules_kernel` run uncompiled on them.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from morl.core.arrays import Array, Flags, Floats, Stream
from morl.core.compile.kernel import rules_parameters
from morl.core.own_spaces import Coding, flat_member
from morl.core.random import below
from morl.errors import InputError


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
    # Each state array stands for an environment of its own, so that the evaluator's episodes do
    # not disturb a solver's.
    by_state: dict[int, Playing]
    name: str
    must_end_by: int | None
    observation_space: gymnasium.Space[Any]
    coding: Coding
    masked: bool
    n_paid: int
    kept: slice | list[int]  # of the reward's parts

    def playing(self, state: Array) -> Playing:
        if id(state) not in self.by_state:
            self.by_state[id(state)] = Playing(self.make())
            weakref.finalize(state, _close, self.by_state, id(state))
        return self.by_state[id(state)]

    def rewards(self, paid: Any) -> Floats:
        if len(parts := np.asarray(paid, dtype=float).ravel()) != (count := self.n_paid):
            raise InputError(
                f"the environment's first reward had {count} number{'s' * (count != 1)}, but then "
                f"it paid {paid!r:.60}: every step must pay one for each objective"
            )
        return parts[self.kept]

    def allowed(self, info: dict[str, Any]) -> Any:
        """The mask, or True for all actions."""
        return info.get("action_mask", True) if self.masked else True


def _close(by_state: dict[int, Playing], key: int) -> None:
    by_state.pop(key).env.close()


def reset(params: Params, state: Array, rng: Stream) -> None:
    now = params.playing(state)
    now.observation, now.info = now.env.reset(seed=int(below(rng, 2**31)))
    now.steps = 0


def step(params: Params, state: Array, action: Any, rng: Stream, reward: Floats) -> bool:
    now = params.playing(state)
    own = params.coding.decode(action)
    now.observation, paid, terminated, truncated, now.info = now.env.step(own)
    reward[:], now.ends = params.rewards(paid), (bool(terminated), bool(truncated))
    now.steps += 1
    if now.steps == params.must_end_by and not any(now.ends):
        raise endless_episode(params.name, f"has not ended after {now.steps:,} steps")
    return any(now.ends)


def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    observation[:] = flat_member(params.observation_space, params.playing(state).observation)


def legal(params: Params, state: Array, mask: Flags) -> None:
    mask[:] = params.allowed(params.playing(state).info)


def endless_episode(env_id: str, how: str) -> InputError:
    return InputError(
        f"{env_id} has no time limit and an episode {how}, so with gamma=1 it has no value: "
        "give a horizon, or a gamma below 1"
    )
