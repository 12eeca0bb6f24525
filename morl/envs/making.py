"""The ways to get an environment: `make_env`, `make_vector_env` and `gymnasium.make`."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium
from gymnasium.envs.registration import EnvSpec

from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.instance_files import as_instance
from morl.core.registry import DOMAINS, GYMNASIUM_IDS
from morl.core.seeds import whole_number
from morl.envs.single import Environment
from morl.envs.vector import VectorEnvironment
from morl.errors import InputError

Source: TypeAlias = Instance | Family[Any] | Mapping[str, Any]


def make_env(source: Source, *, render_mode: str | None = None, **changes: Any) -> Environment:
    """The Gymnasium environment of an instance; of a family, one that draws anew at each reset.

    Further keywords change the instance's or the family's settings, as in `vector_reward=True`.
    """
    changed = _changed(source, changes)
    env = Environment(changed, render_mode)
    env.spec = _spec(env.instance.domain, changed, render_mode)
    return env


def make_vector_env(
    source: Source | Sequence[Source],
    num_envs: int | None = None,
    *,
    render_mode: str | None = None,
    **changes: Any,
) -> VectorEnvironment:
    """`num_envs` environments that step together.

    `source` is an instance, a family, or a list of instances with equal spaces, which are dealt out
    in turn. `num_envs` defaults to the length of that list.
    """
    given = [source] if isinstance(source, Instance | Family | Mapping | str) else list(source)
    sources = [_changed(each, changes) for each in given]
    count = whole_number("num_envs", len(sources) if num_envs is None else num_envs, minimum=1)
    if not 0 < len(sources) <= count:
        raise InputError(f"{count} environments need 1 to {count} instances, not {len(sources)}")
    if len(sources) == 1 and isinstance(family := sources[0], Family):
        return VectorEnvironment([family.instance(0)] * count, family, render_mode)
    instances = [as_instance(each) for each in sources]  # type: ignore[arg-type]
    dealt = [instances[slot % len(instances)] for slot in range(count)]
    return VectorEnvironment(dealt, None, render_mode)


def registered_env(domain: str, render_mode: str | None = None, **keys: Any) -> Environment:
    """The entry point of every Gymnasium id; `_from_keywords` explains the keywords."""
    # `gymnasium.make` keeps this keyword to itself, and its wrapper could only shorten episodes.
    caller = sys._getframe(1)
    if caller.f_code is gymnasium.make.__code__:
        keys["max_episode_steps"] = caller.f_locals["max_episode_steps"]
    return make_env(_from_keywords(domain, keys), render_mode=render_mode)


# `gymnasium.make` reads this to add its wrappers for "human" and "rgb_array_list".
vars(registered_env)["metadata"] = Environment.metadata


def registered_vector_env(
    domain: str, num_envs: int = 1, render_mode: str | None = None, **keys: Any
) -> VectorEnvironment:
    return make_vector_env(_from_keywords(domain, keys), num_envs, render_mode=render_mode)


def _from_keywords(domain: str, keys: dict[str, Any]) -> Instance | Family[Any]:
    """Take `instance=`, `family=`, an instance's keys, or a family's with an `instance_seed`."""
    if (limit := keys.pop("max_episode_steps", None)) not in (None, -1):
        keys["horizon"] = limit
    family_type = DOMAINS[domain]
    if isinstance(keys.get("family"), Mapping) and "domain" not in keys["family"]:
        keys["family"] = family_type(**keys["family"])
    instance_type = family_type.instance_type
    for name in ("instance", "family"):
        if name in keys:
            source = _changed(keys.pop(name), keys)
            if not isinstance(source, family_type | instance_type):
                raise InputError(f"this id is for the domain {domain!r}: use morl.make_env")
            return source
    if "instance_seed" in keys or set(keys) - set(instance_type.model_fields):
        seed = keys.pop("instance_seed", 0)
        drawn: Instance = family_type(**keys).instance(0, seed)
        return drawn
    return instance_type(**keys)


def _changed(source: Source, changes: Mapping[str, Any]) -> Instance | Family[Any]:
    given = source if isinstance(source, Family) else as_instance(source)
    if changes.get("vector_reward") is True and "vector_reward" not in given.accepted_keys():
        changes = {key: value for key, value in changes.items() if key != "vector_reward"}
    return given.replace(**changes) if changes else given


def _spec(domain: str, source: Instance | Family[Any], render_mode: str | None) -> EnvSpec:
    """Other libraries read `env.spec.id`, and some rebuild the environment from `env.spec`."""
    keys = {"family" if isinstance(source, Family) else "instance": source}
    if domain not in GYMNASIUM_IDS:
        return EnvSpec(f"morl/{domain}-v0", f"{__name__}:make_env", kwargs={"source": source})
    spec = gymnasium.spec(GYMNASIUM_IDS[domain])
    return dataclasses.replace(spec, kwargs={"domain": domain, "render_mode": render_mode, **keys})
