"""Observations that users see as dictionaries. Kernels, models and agents keep them flat."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from morl.core.arrays import Array


def flattened(observation: Any) -> Any:
    """A dictionary's or a tuple's members as one array; anything else as is.

    The keys of a plain dictionary are taken in alphabetical order.
    """
    if isinstance(observation, dict):
        keys = observation if isinstance(observation, Fields) else sorted(observation)
        observation = tuple(observation[key] for key in keys)
    if not isinstance(observation, tuple):
        return observation
    return np.concatenate([np.ravel(flattened(member)) for member in observation])


class _Flat:
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(flattened(self), dtype)


class Fields(_Flat, dict[str, Any]):
    """A dictionary observation that NumPy takes for the flat one."""


class Members(_Flat, tuple[Any, ...]):
    """A tuple observation that NumPy takes for the flat one."""


class Layout:
    """Where each field lies in a flat observation. A field is a number, or a list of them."""

    space: Any

    def __init__(self, fields: Mapping[str, spaces.Space[Any]]) -> None:
        self.space = spaces.Dict(dict(sorted(fields.items())))
        self._places: list[tuple[str, int | slice]] = []
        end = 0
        for key, space in self.space.items():
            first, end = end, end + (sum(space.shape or ()) or 1)
            self._places.append((key, slice(first, end) if space.shape else first))

    def one(self, flat: Array) -> Any:
        values = flat.tolist()
        return Fields({key: values[place] for key, place in self._places})

    def many(self, rows: Array) -> Any:
        return {key: rows[:, place].astype(self.space[key].dtype) for key, place in self._places}
