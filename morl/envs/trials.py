"""What a little play shows of someone else's environment."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from morl.core.global_generators import global_generators_kept, seeded_global_generators
from morl.core.own_spaces import flat_member, flat_space
from morl.envs.generators import GENERATORS, force_draws, with_global_ones
from morl.errors import InputError

Make: TypeAlias = Callable[[], gymnasium.Env[Any, Any]]

_FORCED_STEPS, _COMPARED_STEPS = 1000, 40
_HARMLESS = (
    *("Wrapper", "ObservationWrapper", "OrderEnforcing", "PassiveEnvChecker", "TimeLimit"),
    *("RecordEpisodeStatistics", "MORecordEpisodeStatistics"),
)
_STEP_FOR_STEP = (*_HARMLESS, "ActionWrapper", "RewardWrapper")


def layers_of(env: gymnasium.Env[Any, Any]) -> list[Any]:
    """The wrappers from the outside in, and then the environment itself."""
    return [env, *layers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def keeps_the_clock(wrapper: gymnasium.Wrapper[Any, Any, Any, Any]) -> bool:
    """Whether each of its steps is surely one step of what it wraps, and its reset none."""
    return _has_methods_of(wrapper, _STEP_FOR_STEP)


def _has_methods_of(wrapper: gymnasium.Wrapper[Any, Any, Any, Any], names: tuple[str, ...]) -> bool:
    return all(
        method.__module__.startswith(("gymnasium.", "mo_gymnasium."))
        and method.__qualname__.partition(".")[0] in names
        for method in (type(wrapper).step, type(wrapper).reset)
    )


class Trial(NamedTuple):
    """What one step of an environment shows. A wrapper may pay other than `reward_space` says."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    reward_space: spaces.Box
    scalar: bool
    masked: bool
    pays_its_own: bool


def try_out(make: Make) -> Trial:
    with global_generators_kept(), contextlib.closing(make()) as env:
        (first, info), acts = env.reset(seed=0), copy.deepcopy(env.action_space)
        acts.seed(0)
        outcome: Any = env.step(acts.sample(_mask(acts, info)))
        paid, masked = outcome[1], any(_mask(acts, i) is not None for i in (info, outcome[4]))
        declared = getattr(env.unwrapped, "reward_space", None)
        fits = isinstance(declared, spaces.Box) and np.size(declared.low) == np.size(paid)
        rewards: Any = declared if fits else spaces.Box(-np.inf, np.inf, (int(np.size(paid)),))
        # Any other `step` might change a reward, however rarely, and any other `reset` the start.
        own = all(_has_methods_of(each, _HARMLESS) for each in layers_of(env)[:-1])
        seen = _space_that_holds(env.observation_space, [first, outcome[0]])
        scalar = np.ndim(paid) == 0 and not fits
        return Trial(seen, acts, rewards, scalar, masked, own and (fits or declared is None))


def _mask(acts: spaces.Space[Any], info: dict[str, Any]) -> Any:
    mask = np.asarray(info.get("action_mask", ()))
    fits = isinstance(acts, spaces.Discrete) and mask.shape == (acts.n,)
    return (mask != 0).astype(np.int8) if fits else None


def _space_that_holds(space: spaces.Space[Any], shown: list[Any]) -> spaces.Space[Any]:
    """Gymnasium only warns of observations that do not fit their space, so many do not."""
    if isinstance(space, spaces.Box):
        arrays = [np.asarray(each) for each in shown]
        fractions = space.dtype.kind != "f" and any(each.dtype.kind == "f" for each in arrays)
        dtype: Any = np.float64 if fractions else space.dtype
        if arrays[0].size != space.low.size:
            return spaces.Box(-np.inf, np.inf, arrays[0].shape, np.float64)
        return spaces.Box(space.low, space.high, dtype=dtype) if fractions else space
    if isinstance(space, spaces.Dict):
        parts = [(k, _space_that_holds(s, [each[k] for each in shown])) for k, s in space.items()]
        return spaces.Dict(parts)
    if isinstance(space, spaces.Tuple):
        by_place = map(list, zip(*shown, strict=True))
        return spaces.Tuple(map(_space_that_holds, space, by_place))
    if flat_space(space).low.size != np.size(shown[0]) or np.any(np.mod(shown[0], 1)):
        raise InputError(
            f"the environment showed {shown[0]!r:.60}, which is not in its observation_space "
            f"{space}: correct the space, in the environment or in a wrapper"
        )
    return space


def _random_play(
    env: gymnasium.Env[Any, Any], seed: int, actions_seed: int, horizon: int | None
) -> Iterator[Any]:
    """What each reset and each random action shows and earns, after a first reset."""
    info, acts = env.reset(seed=seed)[1], copy.deepcopy(env.action_space)
    acts.seed(actions_seed)
    yield None
    clock, ended = 0, True
    paid: Any
    while True:
        if ended:
            (seen, info), paid, ends, clock = env.reset(), 0.0, [False], 0
        else:
            seen, paid, *ends, info = env.step(acts.sample(_mask(acts, info)))
            clock += 1
        ended = any(ends) or clock == horizon
        flat = flat_member(env.observation_space, seen)
        yield flat.tobytes(), np.asarray(paid, float).tobytes(), ended


def ignores_its_draws(make: Make, horizon: int | None) -> bool:
    """Whether the same random actions give the same when every draw is low and when it is high."""

    def forced(high: bool) -> list[Any]:
        with global_generators_kept(), contextlib.closing(make()) as env:
            shown = [next(play := _random_play(env, int(high), 0, horizon))]
            for _ in range(_FORCED_STEPS):
                held = (value for layer in layers_of(env) for value in vars(layer).values())
                force_draws(with_global_ones(v for v in held if isinstance(v, GENERATORS)), high)
                shown.append(next(play))
            return shown

    return forced(False) == forced(True)


def copies_are_independent(make: Make, horizon: int | None) -> bool:
    """Whether new copies, side by side, play the episodes that one would play in turn.

    They do not if they share a variable, or if an episode depends on those before it, as with a
    generator that was seeded once and ignores the seed of `reset`.
    """

    def shown(env: gymnasium.Env[Any, Any], beside: Iterator[Any] | None = None) -> list[Any]:
        found, play = [], _random_play(env, 0, 0, horizon)
        for _ in range(_COMPARED_STEPS):
            found.append(next(play))
            if beside:
                with global_generators_kept():
                    next(beside)
        return found

    with contextlib.ExitStack() as opened:
        with seeded_global_generators(0):
            alone = shown(first := opened.enter_context(contextlib.closing(make())))
        with seeded_global_generators(0):
            if shown(second := opened.enter_context(contextlib.closing(make()))) != alone:
                return True  # its draws follow no seed, so copies do not repeat one another
        with seeded_global_generators(0):
            return shown(first, _random_play(second, 1, 1, horizon)) == alone
