"""Notices that a user's solver has been edited, so that its stored runs are not used again."""

import contextlib
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from morl.experiments.user_code import files_imported_by, home_module, is_local


def fingerprint(thing: Any) -> str:
    """A digest of a function or object, and of the user's functions and constants that it names.

    It does not cover the rest of the file, so adding a solver there leaves the others' runs valid.
    """
    digest = hashlib.sha256()
    for text in _Description(home_module(thing).partition(".")[0]).of(thing):
        digest.update(text.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:16]


class _Description:
    def __init__(self, project: str) -> None:
        self._project = project
        self._seen: dict[int, Any] = {}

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
            public = [v for k, v in members if inspect.isfunction(v) or not k.startswith("_")]
            return _source(thing), thing.__bases__, public
        if isinstance(thing, property):
            return [thing.fget]
        if (wrapped := getattr(thing, "__wrapped__", None)) is not None:
            return [wrapped]
        if self._follows(thing):
            return type(thing), getattr(thing, "__dict__", None)
        text = repr(thing)
        return [getattr(thing, "__qualname__", "") if " at 0x" in text else text]

    def _function_parts(self, function: Any) -> Iterator[Any]:
        codes = list(_codes(function.__code__))
        yield _source(function) or [
            (code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)])
            for code in codes
        ]
        yield function.__defaults__, function.__kwdefaults__
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                yield cell.cell_contents
        if is_local(home := function.__module__):
            imported = [name or home for code in codes for name in _imports(code)]
            yield from files_imported_by(sys.modules[home], imported).values()
        names = sorted({name for code in codes for name in code.co_names if name[:2] != "__"})
        for used in [function.__globals__[name] for name in names if name in function.__globals__]:
            yield used
            if isinstance(used, ModuleType) and self._follows(used):
                yield [vars(used)[name] for name in names if name in vars(used)]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _imports(code: CodeType) -> Iterator[str]:
    """The modules that it imports as it runs; a relative import gives an empty name."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield "" if level.argval else step.argval


def _source(thing: Any) -> str:
    try:
        return inspect.getsource(getattr(thing, "__code__", thing))
    except (OSError, TypeError):
        return ""
