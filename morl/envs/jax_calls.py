"""Lets a JAX program call a function that fills NumPy arrays on the host."""

import ctypes
import math
import threading
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from morl.core.arrays import Array

# Under any nesting of `vmap`, a call gets every array with the same leading axes.
_VMAP_METHOD = "broadcast_all"


class _KeptThreadState(threading.local):
    """Python makes and frees a state for JAX's thread in every call, at a third of a call's cost.

    One hold on it that is never released prevents that. Any use of this object takes that hold,
    once in each thread.
    """

    def __init__(self) -> None:
        self.hold = ctypes.pythonapi.PyGILState_Ensure()


_THREAD = _KeptThreadState()


def call_host(
    function: Callable[..., None], changed: Any, written: Any, *read: jax.Array
) -> tuple[Any, Any]:
    """Run `function(changed, written, *read)` once for a whole batch, and return the first two.

    `changed` is a named tuple of arrays, which keep their values in the program: the function gets
    copies, unless JAX has no further use for them. `written` is a named tuple of the shapes of
    arrays to be filled, or of None. The function gets every array with one axis for the batch.
    The compiled program keeps the function alive.
    """
    shapes = type(changed)(*map(_shape_of, changed)), written
    calls = _Calls(function, shapes, [each.shape for each in read])
    result: tuple[Any, Any] = jax.lax.platform_dependent(
        *changed, *read, cpu=calls.in_place, default=calls.with_copies
    )
    return result


def _shape_of(array: jax.Array) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(array.shape, array.dtype)


class _Calls:
    def __init__(
        self, function: Callable[..., None], shapes: tuple[Any, Any], read: list[tuple[int, ...]]
    ) -> None:
        self._function, self._shapes, self._n_changed = function, shapes, len(shapes[0])
        self._outputs, self._tree = jax.tree.flatten(shapes)
        self._rows = [each.shape for each in self._outputs] + read

    def in_place(self, *inputs: jax.Array) -> Any:
        """On the processor, the function works in JAX's own buffers."""
        same = {index: index for index in range(self._n_changed)}
        call = buffer_callback(
            self._fill, self._outputs, vmap_method=_VMAP_METHOD, input_output_aliases=same
        )
        return self._tree.unflatten(call(*inputs))

    def with_copies(self, *inputs: jax.Array) -> Any:
        """From any other device, JAX brings the arrays to the host and takes the results back."""
        filled = jax.pure_callback(self._copy, self._outputs, *inputs, vmap_method=_VMAP_METHOD)
        return self._tree.unflatten(filled)

    def _copy(self, *inputs: Any) -> list[Array]:
        leading = inputs[0].shape[:-1]
        outputs = [np.array(each, order="C") for each in inputs[: self._n_changed]]
        outputs += [
            np.zeros(leading + each.shape, each.dtype) for each in self._outputs[self._n_changed :]
        ]
        self._fill(None, outputs, *inputs)
        return outputs

    def _fill(self, context: Any, outputs: list[Any], *inputs: Any) -> None:
        _ = _THREAD.hold
        arrays = list(map(np.asarray, (*outputs, *inputs[self._n_changed :])))
        if len(leading := arrays[0].shape[:-1]) != 1:
            count = math.prod(leading)
            arrays = [
                each.reshape(count, *row) for each, row in zip(arrays, self._rows, strict=True)
            ]
        self._function(*self._tree.unflatten(arrays[: len(outputs)]), *arrays[len(outputs) :])
