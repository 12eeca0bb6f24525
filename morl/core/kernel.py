"""Decorators for compiled code, with a disk cache that cannot go stale.

Numba drops a cached function only when the function's own file changes, so a loop that calls
rules from another file would silently run the old rules. Here a digest of every source involved
goes into the name under which the function is cached.
"""

import functools
import hashlib
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, Generic, ParamSpec, TypeVar, cast, overload

import numba
import numpy as np
from numba.core.caching import IndexDataCacheFile
from numba.extending import is_jitted, register_jitable

from morl.core.sources import source_digest

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T", bound=type)

INTERPRETED = bool(numba.config.DISABLE_JIT)


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, allocates: bool = False, inline: bool = False) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, allocates: bool = False, inline: bool = False) -> Any:
    """Compile a function on first use, and cache it on disk.

    Kernels do not check bounds, and division by zero follows NumPy. By default they run without
    reference counting, which is several times faster across calls, and so cannot create arrays
    (array expressions and `a[:] = b` included); `allocates=True` lifts that. `inline=True` forces
    a hot helper into its callers.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, inline=inline)
    return _compile(function, source_digest(function.__module__), allocates, inline)


def inner_kernel(function: F) -> F:
    """Compile a function into the kernels that call it. Python calls the plain function.

    It has no entry point of its own, so it compiles far faster when it takes a large tuple.
    """
    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    return cast(F, register_jitable(**options)(function))


def rules_parameters(cls: T) -> T:
    """Mark the `Params` named tuple of a rules module; its type is how kernels find the rules."""
    # Numba builds machine symbols from a tuple's name and field types. Two domains that agreed in
    # both could be linked to each other's cached code.
    cls.__name__ = f"{cls.__module__}.{cls.__name__}"
    return cls


def rules_of(params: object) -> ModuleType:
    """The module of rules that these parameters belong to."""
    return sys.modules[type(params).__module__]


def is_compiled(holder: object) -> bool:
    """Whether the rules of these parameters, or of a tuple that holds them, are kernels."""
    return bool(is_jitted(rules_of(getattr(holder, "params", holder)).observe))


class RulesKernel(Generic[P, R]):
    """A function written once for all domains; see `rules_kernel`."""

    def __init__(self, function: Callable[P, R], allocates: bool, inline: bool) -> None:
        functools.update_wrapper(self, function)
        self._function, self._options = function, (allocates, inline)
        self._by_rules: dict[type, Callable[P, R]] = {}

    @functools.cached_property
    def _nested(self) -> Any:
        return _compile(self._function, None, *self._options, nested=True)

    @property
    def _numba_type_(self) -> Any:
        """What other kernels see: a plain compiled function, cached as part of its caller."""
        return numba.typeof(self._nested)

    def bind(self, params: object) -> Callable[P, R]:
        """The form of this function for one domain's rules."""
        if type(params) not in self._by_rules:
            self._by_rules[type(params)] = self._specialise(params)
        return self._by_rules[type(params)]

    def _specialise(self, params: object) -> Callable[P, R]:
        if not is_compiled(params):
            return _interpret(self._function)
        own = source_digest(self._function.__module__)
        theirs = source_digest(rules_of(params).__name__)
        tag = f"{own}_{theirs}" if own and theirs else None
        return cast(Callable[P, R], _compile(self._function, tag, *self._options))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.bind(getattr(args[0], "params", args[0]))(*args, **kwargs)


@overload
def rules_kernel(function: Callable[P, R], /) -> RulesKernel[P, R]: ...
@overload
def rules_kernel(
    *, allocates: bool = False, inline: bool = False
) -> Callable[[Callable[P, R]], RulesKernel[P, R]]: ...
def rules_kernel(function: Any = None, /, *, allocates: bool = False, inline: bool = False) -> Any:
    """Like `kernel`, for a function that reaches a domain through `morl.core.rules` or a world.

    The first argument is the domain's `Params`, or a named tuple that holds them as `params`.
    The function is compiled and cached once per domain. Where the rules are plain Python, as for
    someone else's Gymnasium environment, it runs as plain Python too.
    """
    if function is None:
        return functools.partial(rules_kernel, allocates=allocates, inline=inline)
    return RulesKernel(function, allocates, inline)


class _CacheFile(IndexDataCacheFile):  # type: ignore[misc]
    """Names each data file after its signature.

    Numba numbers them, so two workers that compile different signatures at once can both take the
    same number, and the index then points at the wrong machine code.
    """

    def save(self, key: Any, data: Any) -> None:
        overloads = self._load_index()
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        overloads[key] = self._data_name(int(digest[:12], 16))
        self._save_data(overloads[key], data)
        self._save_index(overloads)


def _compile(
    function: Any, tag: str | None, allocates: bool, inline: bool, nested: bool = False
) -> Any:
    if INTERPRETED:
        return _interpret(function)
    named = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    named.__qualname__ = f"{function.__qualname__}_{tag}" if tag else function.__qualname__
    # Entry points unpack every array of every tuple, which costs more to compile than most bodies.
    entries = {"no_cfunc_wrapper": True, "no_cpython_wrapper": nested}
    compiled = numba.njit(named, _nrt=allocates, forceinline=inline, error_model="numpy", **entries)
    if tag:
        try:
            compiled.enable_caching()
        except RuntimeError:  # no folder is writable
            return compiled
        compiled._cache._cache_file.__class__ = _CacheFile
    return compiled


def _interpret(function: F) -> F:
    # Hashes and random streams rely on integers that wrap around, as they do when compiled.
    return np.errstate(over="ignore")(function) if INTERPRETED else function
