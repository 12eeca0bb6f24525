"""The arrays of PyTorch and JAX as NumPy's, without importing either."""

from typing import Any

import numpy as np

from morl.core.arrays import Array


def without_tensors(given: Any) -> Any:
    """Each tensor in it becomes an array, though it have a gradient, bfloat16 or another device."""
    if hasattr(given, "detach"):
        given = given.detach().cpu()
        return np.asarray(given.double() if given.is_floating_point() else given)
    if type(given) in (list, tuple):
        return type(given)(map(without_tensors, given))
    if type(given) is dict:
        return {key: without_tensors(each) for key, each in given.items()}
    return given


def plain_array(given: Any) -> Array:
    array = np.asarray(without_tensors(given))
    return array.astype(float) if array.dtype.name == "bfloat16" else array


def precision_of(given: Any) -> float:
    """The relative rounding error of numbers in half precision; 0 for any others."""
    name = str(getattr(given, "dtype", "")).removeprefix("torch.")
    return {"bfloat16": 2.0**-7, "float16": 2.0**-10}.get(name, 0.0)
