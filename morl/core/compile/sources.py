"""What code imports, and a digest of a module's source with all that it reaches."""

import contextlib
import dis
import hashlib
import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar

from morl.core.arrays import Array

T = TypeVar("T")


def digest(pieces: Iterable[str]) -> str:
    found = hashlib.sha256()
    for text in pieces:
        found.update(text.encode(errors="backslashreplace") + b"\0")
    return found.hexdigest()


def array_digest(array: Array) -> str:
    return f"{array.dtype}{array.shape}{hashlib.sha256(array.tobytes()).hexdigest()}"


def reached(names: Iterable[str], imports: Callable[[str], Iterable[str]]) -> list[str]:
    """These modules and all that they lead to, in an order that repeats."""
    found, pending = list[str](), set(names)
    while pending:
        found.append(name := min(pending))
        pending = pending.union(imports(name)).difference(found)
    return found


def imported_by(code: CodeType, package: str | None = None) -> Iterator[str]:
    """The names in the code's import statements: `from a import b` gives `a` and `a.b`.

    Relative imports need the `package`. Inner functions have code of their own; see `inner_code`.
    """
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (package or not level.argval):
            with contextlib.suppress(ImportError):
                yield (
                    base := importlib.util.resolve_name("." * level.argval + step.argval, package)
                )
                yield from (f"{base}.{member}" for member in members.argval or ())


def inner_code(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions and classes in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from inner_code(constant)


def code_of(source: bytes) -> CodeType:
    """A file's code; empty if it has a fault, which its own import reports."""
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return compile(source, "<scanned>", "exec", dont_inherit=True)
    return code_of(b"")


def is_installed(file: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(file.parts))


def _once_per_import(function: Callable[[str], T]) -> Callable[[str], T]:
    """A module that is reloaded gets a new `__spec__`, and is then read again."""
    known: dict[str, tuple[Any, T]] = {}

    def remembering(name: str) -> T:
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if name not in known or known[name][0] is not spec:
            known[name] = spec, function(name)
        return known[name][1]

    return remembering


@_once_per_import
def source_digest(module_name: str) -> str | None:
    """Hash the sources that code in this module can depend on; None if it has no file."""
    if module_name == "__main__" or _source_file(module_name) is None:
        return None
    return digest([module_name, *(_scan(name)[0] for name in modules_reached(module_name))])[:12]


@_once_per_import
def modules_reached(module_name: str) -> list[str]:
    """Imports outside functions are followed, except into other installed packages."""
    projects = "morl", module_name.partition(".")[0]

    def imports(importer: str) -> Iterator[str]:
        for name in _scan(importer)[1]:
            file = _source_file(name)
            if file and (name.partition(".")[0] in projects or not is_installed(file)):
                yield name

    return reached([module_name], imports)


@_once_per_import
def _source_file(name: str) -> Path | None:
    """A package's modules are found whether or not they are loaded, so that digests repeat."""
    parent, _, last = name.rpartition(".")
    if name.partition(".")[0] in sys.stdlib_module_names:
        return None
    candidates = [Path(getattr(sys.modules.get(name), "__file__", None) or "")]
    if parent and (package := _source_file(parent)) and package.stem == "__init__":
        candidates += [package.with_name(f"{last}.py"), package.parent / last / package.name]
    return next((each for each in candidates if each.suffix == ".py" and each.is_file()), None)


@_once_per_import
def _scan(name: str) -> tuple[str, tuple[str, ...]]:
    file = _source_file(name)
    assert file
    source, package = (
        file.read_bytes(),
        name if file.stem == "__init__" else name.rpartition(".")[0],
    )
    return hashlib.sha256(source).hexdigest(), tuple(imported_by(code_of(source), package))
