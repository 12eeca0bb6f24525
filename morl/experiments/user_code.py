"""A researcher's own code: finding it, noticing that it has changed, and sending it to workers."""

import contextlib
import functools
import hashlib
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from morl.errors import InputError

_imported_from: dict[str, tuple[str, bytes]] = {}


def import_named(name: str, folder: Path) -> Any:
    """The object `"module:attribute"`, looked for in `folder`, the working folder and the path."""
    near = [str(folder.resolve()), str(Path.cwd())]
    importlib.invalidate_caches()
    sys.path[:0] = near
    try:
        with _renewed(name.partition(":")[0].partition(".")[0], near):
            return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {name!r}: {type(error).__name__}: {error}") from error
    finally:
        for entry in near:
            sys.path.remove(entry)


@contextlib.contextmanager
def _renewed(top: str, near: list[str]) -> Iterator[None]:
    """Forget a module that an earlier experiment imported, if its name now means other code."""
    spec = PathFinder.find_spec(top, near) if top and top != "morl" else None
    now = (spec.origin, Path(spec.origin).read_bytes()) if spec and spec.origin else None
    ours = top not in sys.modules or top in _imported_from
    if now and _imported_from.get(top, now) != now:
        for stale in [name for name in sys.modules if name.partition(".")[0] == top]:
            del sys.modules[stale]
    yield
    if now and ours:
        _imported_from[top] = now


def _is_local(module_name: object) -> bool:
    """Whether a module is the user's own: not Python's, not ours and not installed."""
    top = str(module_name).partition(".")[0]
    if top == "__main__":
        return True
    file = getattr(sys.modules.get(str(module_name)), "__file__", None)
    if not isinstance(file, str) or top == "morl" or top in sys.stdlib_module_names:
        return False
    return not {"site-packages", "dist-packages"} & set(Path(file).parts)


def _home(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    inner = thing.func if isinstance(thing, functools.partial) else thing
    named = inspect.isroutine(inner) or inspect.isclass(inner)
    return str(inner.__module__ if named else type(inner).__module__)


def local_modules(things: Iterable[Any]) -> list[ModuleType]:
    """The user's modules that define these things, and those that they import in turn."""
    found: dict[str, ModuleType] = {}
    pending = {_home(thing) for thing in things}
    while pending:
        if (name := pending.pop()) not in found and _is_local(name):
            found[name] = sys.modules[name]
            for member in list(vars(found[name]).values()):
                with contextlib.suppress(AttributeError):
                    pending.add(_home(member))
    return [found[name] for name in sorted(found) if name != "__main__"]


def import_root(module: ModuleType) -> Path | None:
    """The folder from which another process can import the module, if there is one."""
    file, parts = Path(module.__file__ or "").absolute(), tuple(module.__name__.split("."))
    place = file.parent if file.stem == "__init__" else file.with_suffix("")
    return place.parents[len(parts) - 1] if place.parts[-len(parts) :] == parts else None


def source_files(modules: Iterable[ModuleType]) -> dict[str, bytes]:
    """The Python files of the modules and their packages, by their paths from the import root."""
    files: dict[str, bytes] = {}
    tops = {(import_root(module), module.__name__.partition(".")[0]) for module in modules}
    for root, top in tops:
        if root is not None:
            for file in (*root.glob(f"{top}.py"), *root.glob(f"{top}/**/*.py")):
                files[file.relative_to(root).as_posix()] = file.read_bytes()
    return files


def pack(thing: Any, modules: Iterable[ModuleType] = ()) -> bytes:
    """Serialise for our own workers. Code that they could not import travels whole."""
    whole = [module for module in modules if import_root(module) is None]
    for module in whole:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(thing))
    except Exception as error:
        raise InputError(
            f"it cannot be sent to a worker process ({error}): "
            "open files, locks and connections inside the solver, not around it"
        ) from error
    finally:
        for module in whole:
            cloudpickle.unregister_pickle_by_value(module)


def fingerprint(thing: Any) -> str:
    """A digest of a function or object, and of the user's functions and constants that it names.

    It does not cover the rest of the file, so adding a solver there leaves the others' runs valid.
    """
    digest = hashlib.sha256()
    for text in _Description(_home(thing).partition(".")[0]).of(thing):
        digest.update(text.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:16]


class _Description:
    def __init__(self, project: str) -> None:
        self._project = project
        self._seen: dict[int, Any] = {}

    def _follows(self, thing: Any) -> bool:
        home = _home(thing)
        return _is_local(home) or home.partition(".")[0] == self._project != "morl"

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


def _source(thing: Any) -> str:
    try:
        return inspect.getsource(getattr(thing, "__code__", thing))
    except (OSError, TypeError):
        return ""
