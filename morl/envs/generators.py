"""The random generators of someone else's environment: whether it draws, and whether it matters."""

import operator
import random
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)

_TWISTER_ONES = 0x12DD9BB3  # the word of a Mersenne twister's state that comes out as 32 ones
_FORCED_WORDS = 16
_PCG_MULTIPLIER, _PCG_MODULUS = 0x2360ED051FC65DA44385DF649FCCF645, 2**128


def with_global_ones(generators: Iterable[Any]) -> list[Any]:
    """Python's and NumPy's are held by the methods that those modules export."""
    drawers: list[Any] = [random.random, np.random.random]
    return [*generators, *(each.__self__ for each in drawers)]


def positions(generators: Iterable[Any]) -> list[Any]:
    """Something that changes whenever one of these draws, or PyTorch's does."""
    found = [_position(each) for each in generators]
    if torch := sys.modules.get("torch"):
        found.append(torch.get_rng_state().numpy().tobytes())
    return found


def _position(generator: Any) -> Any:
    if isinstance(generator, random.SystemRandom):
        return object()  # it keeps no state, so it may always have drawn
    if isinstance(generator, random.Random):
        return generator.getstate()
    state = _numpy_state(generator)
    parts = *state.pop("state").values(), *state.values()
    return [each.tobytes() if isinstance(each, np.ndarray) else each for each in parts]


def _numpy_state(generator: Any) -> dict[str, Any]:
    if isinstance(generator, np.random.RandomState):
        return dict(generator.get_state(legacy=False))
    return dict(generator.bit_generator.state)


def force_draws(generators: Iterable[Any], high: bool) -> None:
    """Put the next few draws at one end of their range, which is where rare events lie."""
    words = [_TWISTER_ONES * high] * _FORCED_WORDS
    for generator in generators:
        if isinstance(generator, random.SystemRandom):
            continue
        if isinstance(generator, random.Random):
            version, key, _ = generator.getstate()
            generator.setstate((version, (*words, *key[_FORCED_WORDS:-1], 0), None))
            continue
        state = _numpy_state(generator)
        if state["bit_generator"] == "MT19937":
            state["state"]["key"][:_FORCED_WORDS], state["state"]["pos"] = words, 0
        elif state["bit_generator"] == "PCG64":
            state |= {"state": _pcg_before(high), "has_uint32": 0}
        if isinstance(generator, np.random.RandomState):
            generator.set_state(state)
        else:
            generator.bit_generator.state = state


def _pcg_before(high: bool) -> dict[str, int]:
    """PCG64 puts out the exclusive or of its state's halves, so two outputs can be chosen."""
    output = 2**64 - 1 if high else 2**32 + 1  # `integers` would reject a half that is zero
    first, second = output, (1 << 64) | (output ^ 1)
    increment = (second - first * _PCG_MULTIPLIER) % _PCG_MODULUS
    state = (first - increment) * pow(_PCG_MULTIPLIER, -1, _PCG_MODULUS) % _PCG_MODULUS
    return {"state": state, "inc": increment}


class UndecidedError(Exception):
    """The answer depends on the draw."""


class SureGenerator:
    """Stands in for `np_random`, and answers only what every draw would answer alike.

    So a step that succeeds with it is not random, though it asks whether `random() < 0`.
    """

    def random(self) -> "_AnyDraw":
        return _AnyDraw(0.0, 1.0)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> "_AnyDraw":
        return _AnyDraw(low, high)

    def integers(self, low: int, high: int | None = None) -> Any:
        return self.choice(range(low) if high is None else range(low, high))

    def choice(self, a: Any, p: Any = None) -> Any:
        options = np.arange(a) if np.ndim(a) == 0 else np.asarray(a)
        if len(possible := options if p is None else options[np.asarray(p) > 0]) != 1:
            raise UndecidedError
        return possible[0]


class _AnyDraw:
    __array_ufunc__ = None  # so that an array leaves a comparison to this class

    def __init__(self, low: float, high: float) -> None:
        self._ends = np.nextafter(low, high), np.nextafter(high, low)

    def _compared(self, compare: Callable[[Any, Any], Any], other: Any) -> Any:
        first, last = (compare(end, other) for end in self._ends)
        if np.any(first != last):
            raise UndecidedError
        return first

    def __lt__(self, other: Any) -> Any:
        return self._compared(operator.lt, other)

    def __le__(self, other: Any) -> Any:
        return self._compared(operator.le, other)

    def __gt__(self, other: Any) -> Any:
        return self._compared(operator.gt, other)

    def __ge__(self, other: Any) -> Any:
        return self._compared(operator.ge, other)
