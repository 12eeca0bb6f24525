"""What keeps the interpreter quick to compile: bare pointers, fixed signatures and one copy.

Numba links a callee into each caller and optimises it again there. An `entry_point` is instead
compiled once and called by name, so that a generic loop over this domain compiles as quickly as
one over a toy. With `NUMBA_DISABLE_JIT=1` all of this is plain Python on arrays.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, cast, get_type_hints

import llvmlite.binding
import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from morl.benchmarks.vgdl import layout
from morl.core.arrays import Stream
from morl.core.compile.kernel import INTERPRETED, kernel

types: Any = numba.core.types

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

Words: TypeAlias = Annotated[NDArray[np.int32], types.int32[::1]]
Bytes: TypeAlias = Annotated[NDArray[np.uint8], types.uint8[::1]]
Reward: TypeAlias = Annotated[NDArray[np.float64], types.float64[::1]]
Random: TypeAlias = Annotated[Stream, types.uint64[::1]]


class Game(NamedTuple):
    """A program and a state; each field is made by `pointer`."""

    code: Any
    state: Any
    rng: Any
    reward: Any


_ITEMS = types.int32, types.int32, types.uint64, types.float64
_TYPES: dict[Any, Any] = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    type(None): types.none,
    range: types.range_state64_type,
    tuple[float, float]: types.UniTuple(types.float64, 2),
    Game: types.NamedTuple([types.CPointer(item) for item in _ITEMS], Game),
}


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "__metadata__"):
        return hint.__metadata__[0]
    return _TYPES[hint] if hint in _TYPES else numba.from_dtype(layout.dtype_of(hint))


def _signature(function: Callable[..., Any]) -> Any:
    *arguments, result = map(_numba_type, get_type_hints(function, include_extras=True).values())
    return result(*arguments)


class _Routine:
    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        self._function, self._inline = function, inline

    @functools.cached_property
    def _numba_type_(self) -> Any:
        options: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
        options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        compile_as = numba.njit(_signature(self._function), forceinline=self._inline, **options)
        self._compiled = compile_as(self._function)
        return numba.typeof(self._compiled)


def routine(function: F) -> F:
    """A part of an entry point: compiled for its annotated types only, and cached with that."""
    return function if INTERPRETED else cast(F, _Routine(function, inline=False))


def inlined(function: F) -> F:
    """A routine that is forced into its callers."""
    return function if INTERPRETED else cast(F, _Routine(function, inline=True))


def entry_point(function: F) -> F:
    """Compile or load a function now, for kernels to call without taking a copy of it."""
    compiled: Any = kernel(function)
    if INTERPRETED:
        return cast(F, compiled)
    wanted = _signature(function)
    result = compiled.get_compile_result(wanted)
    symbol = f"{function.__module__}.{compiled.__qualname__}"
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    llvmlite.binding.add_symbol(symbol, address)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, given = context.call_conv, cgutils.unpack_tuple(builder, arguments[0])
        shape = convention.get_function_type(wanted.return_type, wanted.args)
        callee = cgutils.get_or_insert_function(builder.module, shape, symbol)
        status, value = convention.call_function(
            builder, callee, wanted.return_type, wanted.args, given
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    def call(typing_context: Any, *arguments: Any) -> Any:
        return wanted.return_type(types.StarArgTuple.from_types(wanted.args)), generate

    caller = intrinsic(call)
    caller.keeps_loaded = compiled
    return cast(F, caller)


def _pointer(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


pointer: Callable[[Any], Any] = (lambda array: array) if INTERPRETED else intrinsic(_pointer)
"""An array's entries without its shape: one word to pass, where an array is seven."""


def _reader(record: type[T]) -> Callable[[Any, int], T]:
    dtype, size = layout.dtype_of(cast(type, record)), layout.words_of(record)

    def read(typing_context: Any, words: Any, handle: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = builder.gep(arguments[0], [arguments[1]])
            return builder.bitcast(address, context.get_value_type(signature.return_type))

        return numba.from_dtype(dtype)(words, types.int64), generate

    if INTERPRETED:
        return lambda words, handle: cast(T, words[handle : handle + size].view(dtype)[0])
    return cast(Callable[[Any, int], T], intrinsic(read))


plan_at = _reader(layout.Plan)
kind_at = _reader(layout.Kind)
rule_at = _reader(layout.Rule)
ending_at = _reader(layout.Ending)
head_at = _reader(layout.Head)
roster_at = _reader(layout.Roster)
sprite_at = _reader(layout.Sprite)
