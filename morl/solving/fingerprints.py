"""Notices that a user's solver or domain has been edited, which renews stored results."""

import argparse
import collections
import contextlib
import copy
import functools
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from morl.core import rules
from morl.core.compile.kernel import rules_of
from morl.core.compile.sources import array_digest, digest, imported_by, inner_code
from morl.core.instance import Instance
from morl.core.solver import Solver
from morl.envs.foreign import GymnasiumInstance
from morl.evaluation.returns.utility import CheckedUtility
from morl.solving import inputs
from morl.solving.contents import ATOMS, contents, holds_native_data, is_plumbing, shows_all
from morl.solving.user_code import files_imported_by, home_module, is_importable, is_local

Variable: TypeAlias = tuple[str, str]
"""A module, or a class as `module:name`, and the name of one of its variables."""

_PYTHONS = ("__", "_abc_")  # what Python itself keeps in a class
_LIBRARIES = {"numpy", "scipy", "pandas", "sklearn", "torch", "jax", "jaxlib", "flax", "optax"}


def fingerprint(thing: Any, by_repr: bool = False) -> str:
    """A digest of a function or object, and of the user's functions and constants that it names.

    It does not cover the rest of the file, so adding a solver there leaves the others' runs valid,
    unless one of those constants is a generator, a lock or the like, whose content does not count.
    Stored runs hold these digests, so a description may grow only where it left something out.

    `by_repr` knows libraries' objects only as they print, so a network stays the same as it learns.
    """
    return digest(_Description(thing, by_repr).whole())[:16]


def named_variables(thing: Any) -> dict[Variable, Any]:
    """The variables that a thing uses, of those modules and classes that a worker imports."""
    collections.deque((found := _Description(thing)).whole(), maxlen=0)
    return {
        (owner, name): value
        for (owner, name), value in found.variables.items()
        if is_importable(owner.partition(":")[0]) and "<locals>" not in owner
    }


def declare_inputs(*things: Any) -> None:
    """Tell the job in progress, if any, that it runs these solvers, instances and utilities."""
    if not inputs.is_watching():
        return
    inputs.depends_on([], [], opaque=False)
    for thing in {id(part): part for each in things for part in _users_parts(each)}.values():
        found = _Description(thing)
        collections.deque(found.whole(), maxlen=0)
        inputs.depends_on(found.paths(), found.code, found.is_opaque)


def _users_parts(thing: Any) -> list[Any]:
    if isinstance(thing, CheckedUtility):
        return [thing.function]
    if isinstance(thing, GymnasiumInstance):
        layers: list[Any] = [thing.spec, *thing.spec.additional_wrappers] if thing.spec else []
        makers = [_resolved(each.entry_point) for each in layers]
        makers += [each.maker for each in thing.wrappers]
        layers += thing.wrappers
        return [*filter(lambda m: is_local(home_module(m)), makers), *(e.kwargs for e in layers)]
    if isinstance(thing, Instance):
        return [] if _is_bundled(thing) else [*_rules(thing), thing.simulator.params]
    if isinstance(thing, Solver) and _is_bundled(thing):  # perhaps around a function or an agent
        return [value for _, value in thing if not isinstance(value, int | float | None)]
    return [thing]


def _is_bundled(thing: Any) -> bool:
    return type(thing).__module__.startswith("morl.")


def _rules(instance: Instance) -> list[Any]:
    module = rules_of(instance.simulator.params)
    return [type(instance), *(getattr(module, name, None) for name in rules.NAMES)]


def domain_fingerprints(instances: Iterable[Instance]) -> dict[str, str]:
    """By id, a digest of what the id leaves out: other people's rules, defaults and data.

    It is empty for a bundled domain, which raises its `rules_version` instead.
    """
    of_code = functools.cache(fingerprint)
    return {each.id: _domain_fingerprint(each, of_code) for each in instances}


def own_rules(instances: Iterable[Instance], rules: Mapping[str, str]) -> dict[str, str]:
    """Those of the domains' fingerprints that a run stands or falls with: of the user's own code.

    An installed environment may well have another version on the cluster than on the laptop.
    """
    return {
        each.id: rules[each.id]
        for each in instances
        if rules[each.id]
        and (
            not isinstance(each, GymnasiumInstance)
            or any(is_local(home_module(maker)) for maker in each.defined_by)
        )
    }


def _domain_fingerprint(instance: Instance, of_code: Callable[[Any], str]) -> str:
    if isinstance(instance, GymnasiumInstance):
        if (spec := instance.spec) is None:
            return ""
        layers: list[Any] = [spec, *spec.additional_wrappers]
        parts = [(of_code(_resolved(each.entry_point)), each.kwargs) for each in layers]
        return fingerprint(parts + [(of_code(w.maker), w.kwargs) for w in instance.wrappers])
    if _is_bundled(instance):
        return ""
    code = [of_code(each) for each in _rules(instance)]
    return fingerprint([code, instance.to_dict(), tuple(instance.simulator.params)])


def _resolved(entry_point: Any) -> Any:
    return pkgutil.resolve_name(entry_point) if isinstance(entry_point, str) else entry_point


class _Description:
    """Walks over a thing and all of the user's that it names.

    Attributes
    ----------
    code
        Names what it could share with another thing: functions, classes and mutable globals.
    is_opaque
        Whether it holds something whose content cannot be read.
    """

    def __init__(self, thing: Any, by_repr: bool = False) -> None:
        self._thing, self._by_repr = thing, by_repr
        self._project = home_module(thing).partition(".")[0]
        is_data = self._project in _LIBRARIES and hasattr(thing, "__dict__")
        if is_data or (is_plumbing(thing) and not by_repr):
            self._project = ""  # a network counts, but not all of PyTorch
        self._seen: dict[int, Any] = {}
        self._homes: set[str] = set()
        self._strings: set[str] = set()
        self._needs_files = self._reads_environment = False
        self.code: set[str] = set()
        self.variables: dict[Variable, Any] = {}
        self.is_opaque = False

    def whole(self) -> Iterator[str]:
        try:
            yield from self.of(self._thing)
        except RecursionError:
            self.is_opaque = self._needs_files = True
        for module in (sys.modules[name] for name in sorted(self._homes) if self._needs_files):
            names = module.__name__, Path(getattr(module, "__file__", None) or "").stem
            yield from map(repr, files_imported_by(module, names).values())
        if self._reads_environment and not self._by_repr:
            starts = tuple(each for each in self._strings if len(each) > 2 and each[-1] == "_")
            named = (k for k in sorted(os.environ) if k in self._strings or k.startswith(starts))
            yield from (f"{k}={os.environ[k]}" for k in named)

    def paths(self) -> set[str]:
        """Its strings that may name a file: alone, beside its modules, or in a folder it names."""
        names = [each for each in self._strings if os.path.splitext(each)[1] and len(each) < 500]
        modules = [getattr(sys.modules[name], "__file__", None) or "" for name in self._homes]
        folders = {"", *map(os.path.dirname, modules), *filter(os.path.isdir, self._strings)}
        return {os.path.join(folder, name) for folder in folders - {"/"} for name in names}

    def _follows(self, thing: Any) -> bool:
        home = home_module(thing)
        return is_local(home) or home.partition(".")[0] == self._project != "morl"

    def of(self, thing: Any) -> Iterator[str]:
        if isinstance(thing, str | Path):
            self._strings.add(str(thing))
        if isinstance(thing, ATOMS):
            yield repr(thing)
        elif isinstance(thing, np.ndarray) and thing.dtype != object:
            yield array_digest(thing)
        elif isinstance(thing, set | frozenset):
            yield from sorted(map(self._member, thing))
        elif id(thing) not in self._seen:
            if not isinstance(thing, tuple):  # whether equal tuples are one object is an accident
                self._seen[id(thing)] = thing
            yield type(thing).__name__
            for part in self._parts(thing):
                yield from self.of(part)

    def _member(self, thing: Any) -> str:
        """A set has no order, so what another member has shown is shown again."""
        apart = copy.copy(self)
        apart._seen, apart._homes = {}, set()
        text = "".join(apart.of(thing))
        self.is_opaque |= apart.is_opaque
        return text

    def _parts(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, list | tuple):
            return *thing, *self._own_class(thing)
        if thing is os.environ and not self._by_repr:
            self._reads_environment = True
            return []
        if isinstance(thing, Mapping):
            return *thing.items(), *self._own_class(thing)
        if isinstance(thing, functools.partial):
            return thing.func, thing.args, thing.keywords
        if inspect.ismethod(thing):
            return thing.__func__, thing.__self__
        if isinstance(thing, ModuleType):
            return [thing.__name__]
        if inspect.isfunction(thing) and self._follows(thing):
            return self._function_parts(thing)
        if inspect.isclass(thing) and self._follows(thing):
            self.code.add(owner := f"{thing.__module__}:{thing.__qualname__}")
            members = vars(thing).items()
            constants = {k: v for k, v in members if isinstance(v, (*ATOMS, list, tuple))}
            self.variables |= {(owner, k): v for k, v in constants.items() if k[0] != "_"}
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
            if holds_native_data(thing) and not self._by_repr:
                held += self._library_parts(thing)
            return type(thing), getattr(thing, "__dict__", None), *held
        return self._library_parts(thing)

    def _own_class(self, container: Any) -> list[type]:
        """A named tuple's or a dict's, if the user has given it methods."""
        kind = type(container)
        if kind in (list, tuple, dict) or not is_local(kind.__module__):
            return []
        members = (getattr(each, "fget", each) for each in vars(kind).values())
        own = (each for each in members if inspect.isfunction(each) and is_local(each.__module__))
        return [kind] if any(own) else []

    def _library_parts(self, thing: Any) -> list[Any]:
        text, seed = repr(thing), []
        if isinstance(thing, argparse.Namespace | SimpleNamespace):
            self._strings |= {str(v) for v in vars(thing).values() if isinstance(v, str | Path)}
        if isinstance(thing, np.random.Generator) and not self._by_repr:
            entropy = getattr(thing.bit_generator.seed_seq, "entropy", None)
            seed = [entropy] if isinstance(entropy, int) and entropy < 2**64 else []  # else drawn
        elif not self._by_repr and not is_plumbing(thing):
            try:
                if not shows_all(thing):
                    return [getattr(thing, "__qualname__", ""), *contents(thing)]
            except Exception:  # whatever a library raises for what it cannot pickle
                self.is_opaque = self._needs_files = True
                return []
        if not callable(thing) or not hasattr(thing, "__qualname__"):
            self._needs_files |= " at 0x" in text or ".." in text
        return [getattr(thing, "__qualname__", "") if " at 0x" in text else text, *seed]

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
        names = sorted({name for code in codes for name in code.co_names if name[:2] != "__"})
        self.code.add(f"{(home := function.__module__)}:{function.__qualname__}")
        if is_local(home):
            self._homes.add(home)
            package = sys.modules[home].__package__
            imported = [name for code in codes for name in imported_by(code, package)]
            if files := files_imported_by(sys.modules[home], imported):
                self.code.add(inputs.ANY_CODE)
            yield from files.values()
            self._reads_environment |= bool({"environ", "getenv"} & {*names})
            for constant in (each for code in codes for each in code.co_consts):
                group = constant if isinstance(constant, tuple | frozenset) else [constant]
                self._strings.update(each for each in group if isinstance(each, str))
            if not self._by_repr:  # such as `solve.seeks`
                yield from (pair for pair in vars(function).items() if pair[0][:2] != "__")
        for used in self._named(function.__globals__, names):
            yield used
            if isinstance(used, ModuleType) and self._follows(used):
                yield (members := self._named(vars(used), names))
                if not self._by_repr:
                    yield from self._within(used, members, names, {used})

    def _within(
        self, module: ModuleType, members: list[Any], names: list[str], outer: set[ModuleType]
    ) -> Iterator[Any]:
        """What is used of the modules within a module, as in `package.config.RATE`."""
        if not members and is_local(module.__name__):  # it is used whole, as by `getattr`
            self.code.add(inputs.ANY_CODE)
            yield from files_imported_by(module, [module.__name__]).values()
        for inner in members:
            if isinstance(inner, ModuleType) and inner not in outer and is_local(inner.__name__):
                yield (its := self._named(vars(inner), names))
                yield from self._within(inner, its, names, outer | {inner})

    def _named(self, scope: dict[str, Any], names: list[str]) -> list[Any]:
        used = {name: scope[name] for name in names if name in scope}
        for name, value in used.items():
            if not isinstance(value, ModuleType) and getattr(value, "__name__", None) != name:
                self.variables[str(scope.get("__name__")), name] = value
            if not (callable(value) or isinstance(value, ModuleType)):
                self.code.add(f"{scope.get('__name__')}:{name}")
            if isinstance(value, list | dict):  # another module may know it by another name
                self.code.add(str(id(value)))
        return list(used.values())


def _source(thing: Any) -> str:
    try:
        return inspect.getsource(getattr(thing, "__code__", thing))
    except (OSError, TypeError):
        return ""
