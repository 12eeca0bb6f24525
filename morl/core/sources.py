"""A digest of a module's source and of all that it imports from its own project."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path


@functools.cache
def source_digest(module_name: str) -> str | None:
    """Hash the sources that compiled code in this module can depend on; None if it has no file.

    Imports at the top of a module are followed, except into installed third-party packages.
    """
    if module_name == "__main__" or _source_file(module_name) is None:
        return None
    found, pending = {module_name}, [module_name]
    while pending:
        for name in _scan(pending.pop())[1]:
            if name not in found and _is_followed(name, module_name):
                found.add(name)
                pending.append(name)
    digest = hashlib.sha256(module_name.encode())
    for name in sorted(found):
        digest.update(_scan(name)[0])
    return digest.hexdigest()[:12]


def _source_file(module_name: str) -> Path | None:
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return Path(file) if file and file.endswith(".py") and Path(file).is_file() else None


def _is_followed(name: str, importer: str) -> bool:
    file, project = _source_file(name), name.partition(".")[0]
    if file is None or project in sys.stdlib_module_names:
        return False
    if project in ("morl", importer.partition(".")[0]):
        return True
    return not {"site-packages", "dist-packages"} & set(file.parts)


@functools.cache
def _scan(module_name: str) -> tuple[bytes, tuple[str, ...]]:
    file = _source_file(module_name)
    source = file.read_bytes() if file else b""
    package = sys.modules[module_name].__package__
    return hashlib.sha256(source).digest(), tuple(_imports(ast.parse(source).body, package))


def _imports(statements: list[ast.stmt], package: str | None) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Try):
            yield from _imports(node.body, package)
