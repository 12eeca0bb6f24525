"""Reads the state of someone else's environment from the attributes that its steps use.

Pickling only serves to turn values into bytes here. Nothing is ever unpickled.
"""

import contextlib
import functools
import hashlib
import io
import logging
import pickle
import sys
import sysconfig
import types
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from morl.envs.generators import GENERATORS, SureGenerator
from morl.envs.trials import layers_of

_ONLY_WATCHING = (
    *("OrderEnforcing", "PassiveEnvChecker"),
    *("RecordEpisodeStatistics", "MORecordEpisodeStatistics"),
)
_NEW_RANDOMNESS = {"default_rng", "RandomState", "Random", "SystemRandom", "urandom", "secrets"}
_INSTALLED = tuple(sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib"))
_HEAP_TYPE, _NO_CONSTRUCTOR = 1 << 9, 1 << 7  # of CPython's type flags
_UNREADABLE = pickle.PicklingError, TypeError, ValueError, RuntimeError
# Work is counted in bytes of a pickled list. A large constant must not make the search quadratic.
_LARGE, _MOST_WORK, _OBJECT_WORK, _ARRAY_SPEED = 20_000, 500_000_000, 100, 20


class _NewGeneratorError(pickle.PicklingError):
    """A function makes a random generator, which nobody can watch."""


class Attribute(NamedTuple):
    layer: int
    name: str


class Attributes:
    """What an environment and its wrappers remember. An attribute that no step reads is no state.

    Attributes
    ----------
    used
        Those that make up a state. It grows as steps are `watching`.
    left_out
        Those that steps use, but that are not read, each with the reason.
    generators
        The random generators that the last `read` came across.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self._layers = [each for each in layers_of(env) if not _only_watches(type(each))]
        self._packages = {_package(type(each)) for each in self._layers} - {"gymnasium"}
        self.used = [Attribute(layer, "__class__") for layer in range(len(self._layers))]
        self.left_out: dict[Attribute, str] = {}
        self.generators: list[Any] = []
        self._first: dict[Attribute, bytes] = {}
        self._changed: set[Attribute] = set()
        self._work: Counter[Attribute] = Counter()

    @contextlib.contextmanager
    def watching(self) -> Iterator[set[Attribute]]:
        """Gives the attributes that are looked up inside the block."""
        seen: set[Attribute] = set()
        numbers = {id(layer): number for number, layer in enumerate(self._layers)}
        kinds: dict[Any, Any] = {type(each): type(each).__getattribute__ for each in self._layers}

        def spy(original: Any) -> Any:
            def look_up(owner: Any, name: str) -> Any:
                if id(owner) in numbers:
                    seen.add(Attribute(numbers[id(owner)], name))
                return original(owner, name)

            return look_up

        with contextlib.ExitStack() as afterwards:
            for kind, original in kinds.items():
                if "__getattribute__" in vars(kind):
                    afterwards.callback(setattr, kind, "__getattribute__", original)
                else:
                    afterwards.callback(delattr, kind, "__getattribute__")
                kind.__getattribute__ = spy(original)
            yield seen

    def add(self, seen: set[Attribute]) -> bool:
        """Whether any is new, so that states must be told apart anew."""
        new = sorted(seen.difference(self.used, self.left_out))
        self.used += new
        return bool(new)

    def leave_out(self, attribute: Attribute, reason: str) -> None:
        self.used.remove(attribute)
        self.left_out[attribute] = reason

    def describe(self, attribute: Attribute) -> str:
        owner = type(self._layers[attribute.layer]).__name__
        return owner if attribute.name == "__class__" else f"{owner}.{attribute.name}"

    def generators_in(self, attributes: set[Attribute]) -> tuple[list[Any], bool]:
        """Those that these attributes lead to, and whether they may make others."""
        found, makes_more = list[Any](), False
        for attribute in attributes:
            reader = _Reader(self._layers, self._packages, found)
            try:
                reader.dump(self._values(attribute))
            except _UNREADABLE as error:
                makes_more |= isinstance(error, _NewGeneratorError)
        return found, makes_more

    def read(self) -> tuple[bytes, ...]:
        """A digest of each attribute in `used`."""
        self.generators = []
        return tuple(map(self._digest, self.used))

    def _digest(self, attribute: Attribute) -> bytes:
        if attribute in self.left_out:
            return self._first.get(attribute, b"")
        reader = _Reader(self._layers, self._packages, self.generators)
        try:
            found = reader.digest(self._values(attribute))
        except _UNREADABLE:
            self.left_out[attribute] = "cannot be read"
            return self._first.get(attribute, b"")
        if self._first.setdefault(attribute, found) != found:
            self._changed.add(attribute)
        unchanged = attribute not in self._changed
        self._work[attribute] += reader.work
        if self._work[attribute] > _MOST_WORK and reader.work > _LARGE and unchanged:
            self.left_out[attribute] = "is too large to read at every step"
        return found

    def _values(self, attribute: Attribute) -> list[Any]:
        """All that the name stands for, since a method may call the one that it overrides."""
        layer, name = self._layers[attribute.layer], attribute.name
        if name in ("__class__", "__dict__"):
            return [getattr(layer, name)]
        found = [each[name] for each in map(vars, (layer, *type(layer).__mro__)) if name in each]
        is_slot = any(isinstance(each, types.MemberDescriptorType) for each in found)
        return [getattr(layer, name, None)] if is_slot else found


class _Reader(pickle.Pickler):
    """Writes objects by their attributes, and functions by the variables that they can reach."""

    def __init__(self, layers: list[Any], packages: set[str], generators: list[Any]) -> None:
        self._text, self._digest, self.work = io.BytesIO(), hashlib.sha256(), 0
        super().__init__(self._text, protocol=5)
        self.fast = True  # equal values give equal bytes, whether or not they are one object
        self._packages, self._generators = packages, generators
        self._met = {id(layer): (number, layer) for number, layer in enumerate(layers)}

    def digest(self, value: Any) -> bytes:
        self.dump(value)
        self.work += self._text.tell()
        self._digest.update(self._text.getvalue())
        return self._digest.digest()[:16]

    def reducer_override(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        self.work += _OBJECT_WORK
        if isinstance(value, np.number | np.bool_):
            return tuple, (value.tobytes(), value.dtype.char)
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            self._digest.update(np.ascontiguousarray(value).data)
            self.work += value.nbytes // _ARRAY_SPEED
            return tuple, (value.shape, value.dtype.char)
        if id(value) in self._met:
            return tuple, (self._met[id(value)][0],)
        if (contents := self._contents(value)) is NotImplemented:
            return NotImplemented
        self._met[id(value)] = len(self._met), value
        return tuple, (contents,)

    def _contents(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return NotImplemented
        if isinstance(value, GENERATORS):
            self._generators.append(value)
        if isinstance(value, (*GENERATORS, SureGenerator, logging.Logger)):
            return None
        if isinstance(value, gymnasium.Space):
            self._generators.append(value.np_random)
            return None
        if isinstance(value, types.ModuleType):
            return value.__name__
        if isinstance(value, type | types.FunctionType):
            own = _package(value) in self._packages or not _is_installed(value.__module__)
            variables = _of_class if isinstance(value, type) else _of_function
            return value.__qualname__, own and variables(value)
        if isinstance(value, types.MethodType):
            return value.__self__, value.__func__
        if isinstance(value, property | functools.cached_property | staticmethod | classmethod):
            return [getattr(value, name, None) for name in ("fget", "func", "__func__")]
        if isinstance(value, types.MemberDescriptorType | types.GetSetDescriptorType):
            return None
        if _is_plain(type(value)):  # its own way to be pickled may drop its state
            return type(value), object.__getstate__(value)
        if hasattr(value, "__array__"):
            return np.asarray(value)
        return NotImplemented


def _is_plain(kind: Any) -> bool:
    """Whether it is written in Python throughout, so that its attributes are all that it holds."""
    flags = kind.__flags__ & (_HEAP_TYPE | _NO_CONSTRUCTOR)
    return bool(flags == _HEAP_TYPE and kind.__new__ is object.__new__)


def _of_class(kind: Any) -> list[Any]:
    """An environment's methods count only once a step has used them."""
    methods = (types.FunctionType, property, functools.cached_property, staticmethod, classmethod)
    is_env = issubclass(kind, gymnasium.Env)
    return [
        kind.__bases__,
        *(
            value
            for name, value in vars(kind).items()
            if (name == "__call__" or not name.startswith(("__", "_abc_")))
            and not (is_env and isinstance(value, methods))
        ),
    ]


def _of_function(function: Any) -> list[Any]:
    names = _names(function.__code__)
    if not _NEW_RANDOMNESS.isdisjoint(names):
        raise _NewGeneratorError
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [each for each in values if isinstance(each, types.ModuleType)]
    for module in (each for each in modules if not _is_installed(each.__name__)):
        values += [vars(module)[name] for name in names if name in vars(module)]
    return [values, function.__defaults__, function.__kwdefaults__, vars(function)]


@functools.lru_cache(maxsize=1024)
def _names(code: types.CodeType) -> tuple[str, ...]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return (*code.co_names, *(name for each in inner for name in _names(each)))


@functools.lru_cache(maxsize=1024)
def _is_installed(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return str(module).partition(".")[0] in sys.stdlib_module_names or file.startswith(_INSTALLED)


def _package(code: Any) -> str:
    return str(code.__module__).partition(".")[0]


def _only_watches(kind: type) -> bool:
    return _package(kind) in ("gymnasium", "mo_gymnasium") and kind.__name__ in _ONLY_WATCHING
