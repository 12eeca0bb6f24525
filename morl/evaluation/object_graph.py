"""The objects that a user's function can reach, found without running any of its code."""

import collections
import contextlib
import functools
import itertools
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium
import numpy as np

from morl.core.instance import Instance
from morl.core.simulator import Simulator
from morl.core.solver import Task

_MOST_OBJECTS, _MOST_MEMBERS = 50_000, 1000
"""A learner may hold a replay buffer of millions."""

_DATA = (str, bytes, int, float, np.ndarray, np.generic, types.NoneType)
_PROBLEMS = (Instance, Simulator, Task, gymnasium.Env)
_LIBRARIES = {
    *sys.stdlib_module_names,
    *("flax", "gymnasium", "jax", "jaxlib", "morl", "numpy", "optax", "scipy", "torch"),
}


def reachable_objects(root: Any) -> list[Any]:
    """Through closures, the globals that code names, attributes and containers; nearest first."""
    found, known = [root], {id(root)}
    for holder in found:
        for each in _held_by(holder):
            if id(each) not in known and not issubclass(type(each), _DATA + _PROBLEMS):
                known.add(id(each))
                found.append(each)
        if len(found) > _MOST_OBJECTS:
            break
    return found


def _held_by(holder: Any) -> Iterator[Any]:
    kind = type(holder)
    if kind is types.FunctionType:
        yield from _used_by(holder)
    elif kind is types.MethodType:
        yield from (holder.__self__, holder.__func__)
    elif issubclass(kind, functools.partial):
        yield from (holder.func, holder.args, holder.keywords)
    elif issubclass(kind, dict):
        yield from itertools.islice(dict.values(holder), _MOST_MEMBERS)
    elif issubclass(kind, list | tuple | set | collections.deque):
        yield from itertools.islice(holder, _MOST_MEMBERS)
    elif kind in (staticmethod, classmethod):
        yield holder.__func__
    elif kind is property:
        yield holder.fget
    elif issubclass(kind, type):
        if not _in_library(holder.__module__):
            yield from (*holder.__bases__, *vars(holder).values())
    elif not issubclass(kind, types.ModuleType):
        yield kind
        for name in ("__dict__", *getattr(kind, "__slots__", ())):
            with contextlib.suppress(AttributeError, TypeError):  # JAX lists slots that it lacks
                yield object.__getattribute__(holder, name)


def _used_by(function: types.FunctionType) -> Iterator[Any]:
    used: list[Any] = [function.__defaults__, function.__kwdefaults__, vars(function)]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is empty
            used.append(cell.cell_contents)
    if not _in_library(function.__globals__.get("__name__")):
        names = set(_names(function.__code__))
        used += _named(function.__globals__, names)
        for each in used:  # as in `models.actor`
            if type(each) is types.ModuleType and not _in_library(each.__name__):
                used += [new for new in _named(vars(each), names) if id(new) not in map(id, used)]
    yield from used


def _named(namespace: dict[str, Any], names: Iterable[str]) -> list[Any]:
    return [namespace[name] for name in sorted(names) if name in namespace]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _in_library(module: Any) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES
