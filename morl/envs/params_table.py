"""Lets one compiled loop step many different instances.

Numba has no fast container of named tuples, so each instance's `Params` is stored in its native
layout as a row of bytes. The rows point into the arrays of the originals, which the table keeps.
"""

from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, is_jitted, overload

from morl.core.kernel import rules_kernel, rules_of
from morl.errors import InputError


class ParamsTable:
    """`rows` goes to a kernel, which reads it with `params_at(example, rows, slot)`."""

    def __init__(self, example: Any, size: int) -> None:
        self.example = example
        self._kept = [example] * size
        self.rows: Any = self._kept
        if is_jitted(rules_of(example).observe):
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


def params_at(example: Any, rows: Any, slot: int) -> Any:
    return rows[slot]


@overload(params_at, jit_options={"_nrt": False, "forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _compiled_params_at(example: Any, rows: Any, slot: Any) -> Any:
    return lambda example, rows, slot: _read(example, rows[slot])


@rules_kernel
def _store(params: Any, rows: Any, slot: int) -> None:
    _write(params, rows[slot])


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = context.make_array(signature.args[1])(context, builder, arguments[1])
    return builder.bitcast(row.data, arguments[0].type.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def _write(typing_context: Any, params: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[0], _address(context, builder, signature, arguments))
        return context.get_dummy_value()

    return types.void(params, row), generate


@intrinsic  # type: ignore[untyped-decorator]
def _read(typing_context: Any, example: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments))

    return example(example, row), generate
