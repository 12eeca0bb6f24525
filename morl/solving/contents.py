"""What a library's object holds, where its `repr` leaves that out."""

import argparse
import collections
import copyreg
import dataclasses
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import BaseModel

ATOMS = type(None), str, bytes, int, float

_FULL_REPR = "gymnasium.spaces.", "numba.core.types.", "numpy.dtypes.", "enum.", "typing._Final."
_PLUMBING = (
    *("_thread.", "threading.", "queue.", "multiprocessing.", "concurrent.", "_io.", "logging."),
    *("loguru.", "tqdm.", "rich.", "wandb.", "tensorboardX.", "torch.utils.tensorboard."),
    *("random.", "numpy.random.", "torch._C.Generator.", "builtins.generator.", "_abc."),
    *("morl.recording.", "weakref."),
)
_NATIVE = "numpy.random._generator.", "torch.dtype.", "torch.device.", "pyarrow.", "h5py."
_NUMBER = re.compile(r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf)")


def _is_of(thing: Any, families: tuple[str, ...]) -> bool:
    names = (f"{kind.__module__}.{kind.__name__}." for kind in type(thing).__mro__)
    return any(name.startswith(families) for name in names)


def is_plumbing(thing: Any) -> bool:
    """A logger, a lock, a generator or the like. Its state changes by use, and is no setting."""
    return _is_of(thing, _PLUMBING)


def holds_native_data(thing: Any) -> bool:
    """Whether its attributes are not all there is to it."""
    if isinstance(thing, range | complex | slice | bytearray | collections.deque | np.dtype):
        return True
    return hasattr(type(thing), "__dlpack__") or _is_of(thing, _NATIVE)


def shows_all(thing: Any) -> bool:
    """Whether the `repr` tells it from every other object of its class."""
    if isinstance(thing, ATOMS) or inspect.isclass(thing) or _is_of(thing, _FULL_REPR):
        return True
    if inspect.isroutine(thing):
        return not contents(thing)
    if _is_table(thing):
        return False
    if _is_of(thing, ("torch.nn.modules.module.Module.",)):  # true of an activation function
        bundled = all(each.__module__.startswith("torch.nn.") for each in thing.modules())
        return bundled and not thing.state_dict()
    if (array := _as_array(thing)) is not None:
        if array.size > 1000 or array.dtype.kind not in "biuf":
            return array.size <= 1000 and array.dtype.kind in "SU"
        printed = np.array(_NUMBER.findall(repr(thing)), dtype=float)
        exact = array.dtype.kind != "f" or np.isin(array, printed.astype(array.dtype)).all()
        return bool(exact)
    if isinstance(thing, Mapping):
        return all(map(shows_all, thing.items()))
    if isinstance(thing, list | tuple | set | frozenset | collections.deque):
        return all(map(shows_all, thing))
    if isinstance(thing, argparse.Namespace | SimpleNamespace):
        return shows_all(vars(thing))
    if isinstance(thing, BaseModel) or dataclasses.is_dataclass(thing):
        names = getattr(type(thing), "model_fields", None) or [
            field.name for field in dataclasses.fields(thing)
        ]
        text = repr(thing)
        return all(f"{name}=" in text and shows_all(getattr(thing, name)) for name in names)
    _, arguments, *state = (*_reduced(thing), (), ())
    if any(state) or len(repr(arguments)) > 200:
        return False
    if " at 0x" in repr(thing):  # then it shows nothing, which suffices only for a sentinel
        return arguments in ((), (type(thing),))
    return shows_all(arguments)


def contents(thing: Any) -> list[Any]:
    """The parts of an object, the same in every process. It raises if they cannot be read."""
    if inspect.isroutine(thing):
        return _held_by(thing)
    if _is_table(thing):
        table = sys.modules["pandas"].DataFrame(thing)
        columns = [column.to_numpy() for _, column in table.items()]
        return [table.columns.tolist(), table.index.to_numpy(), *columns]
    if (array := _as_array(thing)) is not None:
        return [array.tolist() if array.dtype.hasobject else array]
    return [list(part) if isinstance(part, Iterator) else part for part in _reduced(thing)]


def _held_by(routine: Any) -> list[Any]:
    """The object of a built-in method, or the arguments from which a library made a function."""
    owner = getattr(routine, "__self__", None)
    if not (owner is None or inspect.ismodule(owner) or inspect.isclass(owner)):
        return [] if is_plumbing(owner) else [owner]
    home = str(getattr(routine, "__module__", "")).partition(".")[0]
    if "<locals>" in getattr(routine, "__qualname__", "") and home not in sys.stdlib_module_names:
        return list(inspect.getclosurevars(routine).nonlocals.values())
    return []


def _reduced(thing: Any) -> tuple[Any, ...]:
    """What pickle would store."""
    own = copyreg.dispatch_table.get(type(thing))
    parts = own(thing) if own else thing.__reduce_ex__(4)
    return (parts,) if isinstance(parts, str) else tuple(parts)


def _is_table(thing: Any) -> bool:
    return _is_of(thing, ("pandas.core.generic.NDFrame.",))


def _as_array(thing: Any) -> Any:
    """NumPy's, PyTorch's, JAX's and others' arrays, on any device; None for anything else."""
    if _is_of(thing, ("torch.Tensor.",)):
        tensor = thing.detach().cpu().to_dense()
        return (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy(force=True)
    if isinstance(thing, np.ndarray) or hasattr(type(thing), "__dlpack__"):
        return np.asarray(thing)
    return None
