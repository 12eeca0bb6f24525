"""What a solver returns: a way to act, which can be stored as plain arrays."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np

from morl.core.arrays import Array
from morl.core.registry import POLICIES
from morl.errors import InputError

if TYPE_CHECKING:
    from morl.core.controller import Controller
    from morl.core.world import World

Act: TypeAlias = Callable[[Any], Any]


class Policy(ABC):
    """A way to act, perhaps with memory.

    A subclass that is a dataclass of arrays and numbers, and whose `kind` is registered in
    `POLICIES`, can be stored.
    """

    kind: ClassVar[str] = ""
    deterministic: ClassVar[bool] = False
    """True promises that the actions follow from the observations, whatever the seed."""
    memoryless: ClassVar[bool] = False
    """True promises that each action follows from the latest observation alone."""

    @abstractmethod
    def start(self, seed: int | None = None) -> Act:
        """Begin one episode; the function returned maps each observation in turn to an action."""

    def compiled(self, world: "World", seed: int = 0) -> Callable[[], bool] | None:
        """A compiled loop for the episode that has just begun, which acts as `start(seed)` would.

        Each call plays on while the world is `counting`, for a chunk that is short enough for
        Ctrl-C, and says whether there may be more to play. The judge prefers it to `start`.
        """
        return None

    def as_controller(self) -> "Controller | None":
        """The same behaviour as a finite graph, which the judge can evaluate exactly."""
        return None

    def to_arrays(self) -> dict[str, Array]:
        if not self.kind or not dataclasses.is_dataclass(self):
            raise InputError(f"a {type(self).__name__} cannot be stored as arrays")
        return {key.name: np.asarray(getattr(self, key.name)) for key in dataclasses.fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(**{key: array if array.ndim else array.item() for key, array in arrays.items()})


def policy_from_arrays(kind: str, arrays: Mapping[str, Array]) -> Policy:
    """Rebuild a stored policy from its `kind` and its `to_arrays()`."""
    return POLICIES[kind].from_arrays(arrays)


@dataclasses.dataclass(frozen=True, eq=False)
class FunctionPolicy(Policy):
    """Wraps a user's function from an observation to an action. It may draw random numbers."""

    function: Act

    def start(self, seed: int | None = None) -> Act:
        return self.function


@dataclasses.dataclass(frozen=True, eq=False)
class _StartablePolicy(Policy):
    inner: Any

    def start(self, seed: int | None = None) -> Act:
        act: Act = self.inner.start(seed=seed)
        return act


def as_policy(given: Any) -> Policy | None:
    """Take a `Policy`, any object with its `start`, or a function; None for anything else."""
    if isinstance(given, Policy):
        return given
    if callable(getattr(given, "start", None)):
        return _StartablePolicy(given)
    return FunctionPolicy(given) if callable(given) else None
