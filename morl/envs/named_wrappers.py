"""A user's Gymnasium wrappers. Each is known by a name and keywords, which an id can hold."""

import copy
import functools
import inspect
import json
import pkgutil
import sys
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
from pydantic import Field

from morl.core.settings import Settings
from morl.errors import InputError


class NamedWrapper(Settings):
    """`maker(env, **kwargs)` wraps an environment, and `name` is its `"module:name"`."""

    name: str
    kwargs: dict[str, Any] = Field(default_factory=dict)
    maker: Any = Field(exclude=True, repr=False)

    def around(self, env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
        try:
            wrapped = self.maker(env, **copy.deepcopy(self.kwargs))
        except (AssertionError, TypeError, ValueError) as error:
            raise InputError(f"the wrapper {self.name} fails: {error!r}") from error
        if not isinstance(wrapped, gymnasium.Env):
            raise InputError(f"the wrapper {self.name} gave {wrapped!r:.60}, not an environment")
        layer = wrapped
        while layer is not env and isinstance(layer, gymnasium.Wrapper):
            if getattr(layer, "update_running_mean", False):
                raise InputError(
                    f"{type(layer).__name__} keeps running statistics, which the environments that "
                    "evaluate a policy would not share: leave it out of `wrappers`, put it around "
                    "the environment that you train in, and let the policy normalise what it sees"
                )
            layer = layer.env
        return wrapped


def named_wrappers(
    given: Any, find: Callable[[str], Any] = pkgutil.resolve_name
) -> tuple[NamedWrapper, ...]:
    """Each is a class or a function, a `functools.partial` of one, a `"module:name"` for `find`,
    or a table of its `name` and its keywords.
    """
    if not isinstance(given, list | tuple):
        raise InputError(f'wrappers={given!r:.60} is not accepted: give a list, as ["module:Name"]')
    return tuple(each if isinstance(each, NamedWrapper) else _named(each, find) for each in given)


def _named(given: Any, find: Callable[[str], Any]) -> NamedWrapper:
    keywords: dict[str, Any] = {}
    if isinstance(given, Mapping) and "name" in given:
        keywords = dict(given)
        given = keywords.pop("name")
        if isinstance(keywords.get("kwargs"), Mapping):  # the stored form
            keywords |= keywords.pop("kwargs")
    elif isinstance(given, functools.partial) and not given.args:
        given, keywords = given.func, given.keywords
    try:
        maker = find(given) if isinstance(given, str) and ":" in given else given
    except (AttributeError, ImportError) as error:
        raise InputError(f"cannot import the wrapper {given!r}: {error}") from error
    if not (inspect.isclass(maker) or inspect.isfunction(maker)) or "<" in maker.__qualname__:
        raise InputError(
            f"the wrapper {given!r:.60} is not accepted: give a class or a function from the top "
            'level of a module or script, or its name as "module:Name". Keywords go in '
            'functools.partial, or in a table such as { name = "module:Name", skip = 4 }'
        )
    name = f"{maker.__module__}:{maker.__qualname__}"
    try:
        json.dumps(keywords, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError(
            f"the keywords of the wrapper {name} must be finite numbers, text or lists: for any "
            "others, write a function that takes the environment and wraps it"
        ) from None
    return NamedWrapper(name=name, kwargs=keywords, maker=maker)


def loaded_wrapper(name: str) -> Any:
    """A name in a file may stand only for a wrapper class that the program has imported."""
    module, _, path = name.partition(":")
    found = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    if not (inspect.isclass(found) and issubclass(found, gymnasium.Wrapper)):
        raise InputError(
            f"a file cannot import or call {name}: its wrappers must be subclasses of "
            f"gymnasium.Wrapper, so import {module} before you read it, or give the id and its "
            "wrappers in place of the file"
        )
    return found
