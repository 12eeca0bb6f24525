"""A researcher's own code: finding it, and sending it to workers."""

import contextlib
import functools
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import cloudpickle

from morl.core.compile.sources import code_of, imported_by, inner_code, is_installed, reached
from morl.errors import InputError
from morl.solving.inputs import Files, depends_on, files_read, is_watching, unchanged

_imported_from: dict[str, tuple[Path, dict[str, bytes]]] = {}
_read_on_import: dict[str, Files] = {}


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
    """Forget modules that an earlier experiment imported, if their code or data have changed."""
    spec = PathFinder.find_spec(top, near) if top and top != "morl" else None
    now = None
    if spec and spec.origin:
        root = Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]
        now = root, _files_reached(root, {top})
    ours = top not in sys.modules or top in _imported_from
    data = _read_on_import.get(top, {})
    if now and (_imported_from.get(top, now) != now or not unchanged(data)):
        data = {}
        tops = {name.partition("/")[0].removesuffix(".py") for name in now[1]}
        for stale in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[stale]
    if not (now and ours):
        yield
        return
    read: Files = {}
    if is_watching():  # a job's own block must hear the import
        yield
    else:
        with files_read() as read:
            depends_on([], [], opaque=False)
            yield
    _imported_from[top], _read_on_import[top] = now, data | read


def is_local(module_name: object) -> bool:
    """Whether a module is the user's own: not Python's, not ours and not installed."""
    top = str(module_name).partition(".")[0]
    if top == "__main__":
        return True
    file = getattr(sys.modules.get(str(module_name)), "__file__", None)
    if not isinstance(file, str) or top == "morl" or top in sys.stdlib_module_names:
        return False
    return not is_installed(Path(file))


def home_module(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    inner = thing.func if isinstance(thing, functools.partial) else thing
    named = inspect.isroutine(inner) or inspect.isclass(inner)
    return str(getattr(inner if named else type(inner), "__module__", None))


def local_modules(things: Iterable[Any]) -> list[ModuleType]:
    """The user's modules that define these things, and those that they import in turn."""

    def imports(name: str) -> Iterator[str]:
        for member in list(vars(sys.modules[name]).values()):
            with contextlib.suppress(AttributeError):
                yield from filter(is_local, [home_module(member)])

    found = reached(filter(is_local, map(home_module, things)), imports)
    return [sys.modules[name] for name in sorted(found) if name != "__main__"]


def _import_root(module: ModuleType) -> Path | None:
    """The folder from which another process can import the module, if there is one."""
    file, parts = Path(module.__file__ or "").absolute(), tuple(module.__name__.split("."))
    place = file.parent if file.stem == "__init__" else file.with_suffix("")
    return place.parents[len(parts) - 1] if place.parts[-len(parts) :] == parts else None


def is_importable(module_name: str) -> bool:
    """Whether a worker imports this module of the user's, in place of being sent its code."""
    own = is_local(module_name) and module_name != "__main__"
    return own and _import_root(sys.modules[module_name]) is not None


def files_imported_by(module: ModuleType, names: Iterable[str]) -> dict[str, bytes]:
    """The user's files that importing these names in `module` may run. Nothing is imported."""
    root = Path.cwd()
    if file := getattr(module, "__file__", None):
        root = _import_root(module) or Path(file).absolute().parent
    return _files_reached(root, _lying_in(root, names))


def _files_reached(root: Path, tops: set[str]) -> dict[str, bytes]:
    """The files of these modules and packages, and of those beside them that they import."""
    files = {}

    def imports(top: str) -> Iterator[str]:
        for file in (*root.glob(f"{top}.py"), *sorted(root.glob(f"{top}/**/*.py"))):
            files[file.relative_to(root).as_posix()] = content = file.read_bytes()
            yield from _lying_in(root, _imported_in(content))

    reached(tops, imports)
    return files


@functools.lru_cache(4096)  # every experiment and fingerprint would scan a whole package again
def _imported_in(source: bytes) -> frozenset[str]:
    return frozenset(name for code in inner_code(code_of(source)) for name in imported_by(code))


def _lying_in(root: Path, names: Iterable[str]) -> set[str]:
    tops = {name.partition(".")[0] for name in names} - {"morl", ""}
    return {t for t in tops if (root / f"{t}.py").is_file() or (root / t / "__init__.py").is_file()}


@dataclass(frozen=True)
class UserCode:
    """The user's modules as they were when the experiment was read.

    Attributes
    ----------
    files
        The Python files of the modules, their packages and what those import from beside them,
        by their paths from the import root.
    roots
        Each file's import root.
    """

    modules: tuple[str, ...]
    files: dict[str, bytes]
    roots: dict[str, str]

    @classmethod
    def of(cls, modules: Iterable[ModuleType]) -> Self:
        importable = {each.__name__: root for each in modules if (root := _import_root(each))}
        files, roots = {}, {}
        for top, root in {
            name.partition(".")[0]: root for name, root in importable.items()
        }.items():
            for name, content in _files_reached(root, {top}).items():
                files[name], roots[name] = content, str(root)
        return cls(tuple(importable), files, roots)

    def in_place(self) -> bool:
        """False on another machine, and once a file has been edited."""
        try:
            return all(Path(self.roots[n], n).read_bytes() == old for n, old in self.files.items())
        except OSError:
            return False


def pack(thing: Any, modules: Iterable[ModuleType] = ()) -> bytes:
    """Serialise for our own workers. Code that they could not import travels whole."""
    whole = [module for module in modules if _import_root(module) is None]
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
