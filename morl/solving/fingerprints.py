"""Notices that a user's solver or domain has been edited, which renews stored results."""

import contextlib
import functools
import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from morl.core import rules
from morl.core.compile.kernel import rules_of
from morl.core.compile.sources import imported_by, inner_code
from morl.core.instance import Instance
from morl.envs.foreign import GymnasiumInstance
from morl.solving.user_code import files_imported_by, home_module, is_local

_PYTHONS = ("__", "_abc_")  # what Python itself keeps in a class


def fingerprint(thing: Any) -> str:
    """A digest of a function or object, and of the user's functions and constants that it names.

    It does not cover the rest of the file, so adding a solver there leaves the others' runs valid,
    unless one of those constants is a library's object whose content does not show.
    """
    digest = hashlib.sha256()
    for text in description(thing):
        digest.update(text.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:16]


def description(thing: Any) -> Iterator[str]:
    """The pieces of text that a fingerprint stands for."""
    described = _Description(home_module(thing).partition(".")[0])
    yield from described.of(thing)
    if described.is_incomplete:
        for module in (sys.modules[name] for name in sorted(described.homes)):
            names = module.__name__, Path(getattr(module, "__file__", None) or "").stem
            yield from map(repr, files_imported_by(module, names).values())


def domain_fingerprints(instances: Iterable[Instance]) -> dict[str, str]:
    """By id, a digest of what the id leaves out: other people's rules, defaults and data.

    It is empty for a bundled domain, which raises its `rules_version` instead.
    """
    of_code = functools.cache(fingerprint)
    return {each.id: _domain_fingerprint(each, of_code) for each in instances}


def _domain_fingerprint(instance: Instance, of_code: Callable[[Any], str]) -> str:
    if isinstance(instance, GymnasiumInstance):
        if (spec := instance.spec) is None:
            return ""
        layers: list[Any] = [spec, *spec.additional_wrappers]
        return fingerprint([(of_code(_resolved(each.entry_point)), each.kwargs) for each in layers])
    if type(instance).__module__.startswith("morl."):
        return ""
    params = instance.simulator.params
    code = [type(instance), *(getattr(rules_of(params), name, None) for name in rules.NAMES)]
    return fingerprint([[of_code(each) for each in code], instance.to_dict(), tuple(params)])


def _resolved(entry_point: Any) -> Any:
    return pkgutil.resolve_name(entry_point) if isinstance(entry_point, str) else entry_point


class _Description:
    def __init__(self, project: str) -> None:
        self._project = project
        self._seen: dict[int, Any] = {}
        self.homes: set[str] = set()
        self.is_incomplete = False

    def _follows(self, thing: Any) -> bool:
        home = home_module(thing)
        return is_local(home) or home.partition(".")[0] == self._project != "morl"

    def of(self, thing: Any) -> Iterator[str]:
        if thing is None or isinstance(thing, str | bytes | int | float):
            yield repr(thing)
        elif isinstance(thing, np.ndarray) and thing.dtype != object:
            yield f"{thing.dtype}{thing.shape}{hashlib.sha256(thing.tobytes()).hexdigest()}"
        elif isinstance(thing, set | frozenset):
            yield from sorted("".join(_Description(self._project).of(each)) for each in thing)
        elif id(thing) not in self._seen:
            if not isinstance(thing, tuple):  # whether equal tuples are one object is an accident
                self._seen[id(thing)] = thing
            yield type(thing).__name__
            for part in self._parts(thing):
                yield from self.of(part)

    def _parts(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, list | tuple):
            return thing
        if isinstance(thing, Mapping):
            return list(thing.items())
        if isinstance(thing, functools.partial):
            return thing.func, thing.args, thing.keywords
        if inspect.ismethod(thing):
            return thing.__func__, thing.__self__
        if isinstance(thing, ModuleType):
            return [thing.__name__]
        if inspect.isfunction(thing) and self._follows(thing):
            return self._function_parts(thing)
        if inspect.isclass(thing) and self._follows(thing):
            members = vars(thing).items()
            own = [v for k, v in members if inspect.isfunction(v) or not k.startswith(_PYTHONS)]
            return _source(thing), thing.__bases__, own
        if isinstance(thing, np.vectorize):
            return [thing.pyfunc]
        if isinstance(thing, property):
            return [thing.fget]
        if isinstance(thing, functools.cached_property):
            return [thing.func]
        if (wrapped := getattr(thing, "__wrapped__", None)) is not None:
            return [wrapped]
        if self._follows(thing):
            slots = [
                name for each in type(thing).__mro__ for name in vars(each).get("__slots__", ())
            ]
            held = [getattr(thing, name, None) for name in slots if not name.startswith("__")]
            return type(thing), getattr(thing, "__dict__", None), *held
        text = repr(thing)
        if not callable(thing) or not hasattr(thing, "__qualname__"):
            self.is_incomplete |= " at 0x" in text or ".." in text
        return [getattr(thing, "__qualname__", "") if " at 0x" in text else text]

    def _function_parts(self, function: Any) -> Iterator[Any]:
        codes = list(inner_code(function.__code__))
        yield _source(function) or [
            (code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)])
            for code in codes
        ]
        yield function.__defaults__, function.__kwdefaults__
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                yield cell.cell_contents
        if is_local(home := function.__module__):
            self.homes.add(home)
            package = sys.modules[home].__package__
            imported = [name for code in codes for name in imported_by(code, package)]
            yield from files_imported_by(sys.modules[home], imported).values()
        names = sorted({name for code in codes for name in code.co_names if name[:2] != "__"})
        for used in [function.__globals__[name] for name in names if name in function.__globals__]:
            yield used
            if isinstance(used, ModuleType) and self._follows(used):
                yield [vars(used)[name] for name in names if name in vars(used)]


def _source(thing: Any) -> str:
    try:
        return inspect.getsource(getattr(thing, "__code__", thing))
    except (OSError, TypeError):
        return ""
