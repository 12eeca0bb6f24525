"""Lets one compiled loop step many different instances.

Numba has no fast container of named tuples, so each instance's `Params` is stored in its native
layout as a row of bytes. The rows point into the arrays of the originals, which the table keeps.
The single environment stores all its arguments so, since converting them is most of a call's cost.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload

from morl.core.compile.kernel import is_compiled, rules_kernel
from morl.errors import InputError


class ParamsTable:
    """`rows` goes to a kernel, which reads it with `params_at(example, rows, slot)`."""

    def __init__(self, example: Any, size: int) -> None:
        self.example = example
        self._kept = [example] * size
        self.rows: Any = self._kept
        if is_compiled(example):
            self._type = numba.typeof(example)
            context = cpu_target.target_context
            width = context.get_abi_sizeof(context.get_value_type(self._type))
            self.rows = np.zeros((size, width // 8 + 1), dtype=np.uint64)
            _store(example, self.rows, 0)
            self.rows[1:] = self.rows[0]

    def __setitem__(self, slot: int, params: Any) -> None:
        if params is self._kept[slot]:
            return
        if self.rows is not self._kept:
            if numba.typeof(params) != self._type:
                raise InputError(
                    "instances in one vector environment need parameters of the same types, "
                    f"not {self._type} and {numba.typeof(params)}"
                )
            _store(params, self.rows, slot)
        self._kept[slot] = params

    def __reduce__(self) -> tuple[Any, ...]:
        # Addresses mean nothing in a copy, so its rows are written anew.
        return ParamsTable, (self.example, len(self._kept)), None, None, enumerate(self._kept)


def direct_call(function: Any, stored: Any, argument: Any) -> Callable[[Any], Any]:
    """`function(example, rows, argument)` for a table that holds `stored` alone, as a function of
    the last argument. It skips Numba's dispatch, so that argument's type must never change."""
    table, bound = ParamsTable(stored, 1), function.bind(stored.params)
    if is_compiled(stored):
        given = numba.typeof(table.rows), numba.typeof(argument)
        bound = bound.compile((types.TypeRef(numba.typeof(stored)), *given))
    # A type's value is never read, so the table can stand there, which keeps its arrays alive.
    return functools.partial(bound, table, table.rows)


def params_at(example: Any, rows: Any, slot: int) -> Any:
    return rows[slot]


@overload(params_at, jit_options={"_nrt": False, "forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _compiled_params_at(example: Any, rows: Any, slot: Any) -> Any:
    return lambda example, rows, slot: _read(example, rows[slot])


@rules_kernel
def _store(params: Any, rows: Any, slot: int) -> None:
    _write(params, rows[slot])


def _address(context: Any, builder: Any, stored: Any, row_type: Any, row: Any) -> Any:
    data = context.make_array(row_type)(context, builder, row).data
    return builder.bitcast(data, context.get_value_type(stored).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def _write(typing_context: Any, params: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[0], _address(context, builder, params, row, arguments[1]))
        return context.get_dummy_value()

    return types.void(params, row), generate


@intrinsic  # type: ignore[untyped-decorator]
def _read(typing_context: Any, example: Any, row: Any) -> Any:
    stored = getattr(example, "instance_type", example)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, stored, row, arguments[1]))

    return stored(example, row), generate
