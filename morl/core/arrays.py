"""The array types that recur in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Stream: TypeAlias = NDArray[np.uint64]


def record(**fields: float) -> Any:
    """Named numbers, which Python and kernels both read and assign as attributes."""
    dtype = np.dtype([(name, type(value)) for name, value in fields.items()], align=True)
    return np.rec.array([tuple(fields.values())], dtype=dtype)[0]
