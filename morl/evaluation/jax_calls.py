"""Calls a user's JAX code so that it is traced only a few times. Only the user imports JAX."""

import functools
import sys
import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from morl.core.arrays import Array
from morl.core.policy import Act, act_spec
from morl.errors import InputError
from morl.evaluation.object_graph import reachable_objects
from morl.evaluation.sampling import signature_asking_for

_LARGEST_BATCH, _LEAST_OF_THE_LARGEST, _CELLS_PER_BATCH = 8192, 64, 2**23
_PACKAGES = {"jax", "jaxlib", "flax"}


def bound(act: Act, params: Any) -> Act:
    """The function with its parameters, if it has any. It has the signature that is left."""
    linen, nnx = sys.modules.get("flax.linen"), sys.modules.get("flax.nnx")
    module = getattr(act, "__self__", None) if getattr(act, "__name__", "") == "apply" else act
    if linen and isinstance(module, linen.Module):
        if not isinstance(params, Mapping):
            raise InputError(
                f"the {type(module).__name__} needs `params`, as its `init` gives them or a "
                f"TrainState holds them, not {params!r:.60}"
            )
        return functools.update_wrapper(
            functools.partial(_call_linen, module, params), module.__call__
        )
    if nnx and isinstance(act, nnx.Module):
        if params is not None:
            raise InputError(f"the {type(act).__name__} holds its parameters: leave out `params`")
        return functools.update_wrapper(functools.partial(_call_nnx, act), act.__call__)
    return act if params is None or not callable(act) else functools.partial(act, params)


def _call_linen(module: Any, params: Any, *inputs: Any, **signals: Any) -> Any:
    variables = params if "params" in params else {"params": params}
    return _jitted_linen()(_Static(module), variables, inputs, signals)


def _call_nnx(module: Any, *inputs: Any, **signals: Any) -> Any:
    """The module is split at each call, since training changes it in place."""
    return _jitted_nnx()(*sys.modules["flax.nnx"].split(module), inputs, signals)


@functools.cache
def _jitted_linen() -> Any:
    """There is one for all agents, and parameters are its arguments, so new ones need no trace."""

    def apply(static: _Static, variables: Any, inputs: Any, signals: Any) -> Any:
        return static.module.apply(variables, *inputs, **signals)

    return sys.modules["jax"].jit(apply, static_argnums=0)


@functools.cache
def _jitted_nnx() -> Any:
    def apply(graph: Any, state: Any, inputs: Any, signals: Any) -> Any:
        copy = sys.modules["flax.nnx"].merge(graph, state, copy=True)
        copy.eval()
        return copy(*inputs, **signals)

    return sys.modules["jax"].jit(apply, static_argnums=0)


class _Static:
    """A module as a static argument. Flax cannot hash one that has a list among its fields."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def __hash__(self) -> int:
        return hash(type(self.module))

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, _Static) and bool(self.module == other.module)
        except ValueError:  # its fields hold arrays
            return False


def uses_jax(act: Any) -> bool:
    return "jax" in sys.modules and any(map(_is_of_jax, reachable_objects(act)))


def _is_of_jax(thing: Any) -> bool:
    if type(thing) is types.ModuleType:
        name = thing.__name__
    else:
        name = (thing if issubclass(type(thing), type) else type(thing)).__module__
    return str(name).partition(".")[0] in _PACKAGES


class Padded:
    """The same function of batches, which is given only three sizes of batch.

    JAX traces and compiles anew for each size. The sizes depend on the observation's size alone.
    """

    in_batches = True

    def __init__(self, act: Act) -> None:
        self._act = act
        self.__signature__ = signature_asking_for(act_spec(act).signals)

    def __call__(self, *inputs: Array, **signals: Array | None) -> Any:
        inputs = tuple(map(np.asarray, inputs))
        count, first, pieces = len(inputs[0]), 0, []
        while first < count:
            size = _batch_size(count - first, np.size(inputs[0][0]))
            rows = np.arange(first, first + size).clip(max=count - 1)
            named = {name: None if each is None else each[rows] for name, each in signals.items()}
            given = self._act(*(each[rows] for each in inputs), **named)
            is_array = isinstance(given, np.ndarray | sys.modules["jax"].Array)
            if not is_array or given.shape[:1] != (size,):  # it cannot be cut to size
                return self._act(*inputs, **signals)
            pieces.append(given)
            first += size
        return np.concatenate([np.asarray(each) for each in pieces])[:count]


def _batch_size(rows: int, observation_size: int) -> int:
    largest = _CELLS_PER_BATCH // max(1, observation_size)
    largest = min(max(largest, _LEAST_OF_THE_LARGEST), _LARGEST_BATCH)
    # Three smaller calls cost less than one of eight times their size.
    return next((size for size in (largest // 64, largest // 8) if rows <= 3 * size), largest)
