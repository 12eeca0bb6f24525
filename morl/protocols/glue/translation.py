"""Between Gymnasium's spaces and the glue's values. Whole numbers travel as ints."""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from morl.core.agent import Spaces
from morl.errors import ProtocolError, UnsupportedError
from morl.protocols.glue import task_spec
from morl.protocols.glue.codec import Value

_INT_LIMITS = -(2**31), 2**31 - 1


def describe(problem: Spaces, vector: bool, rewards: task_spec.Range) -> task_spec.TaskSpec:
    if not vector and problem.n_objectives > 1:
        raise UnsupportedError(f"{problem.n_objectives} objectives need MORL-Glue, not RL-Glue")
    seen, acts = _described(problem.observation_space), _described(problem.action_space)
    count = problem.n_objectives if vector else None
    return task_spec.TaskSpec(seen, acts, rewards, float(problem.gamma), count)


def _described(space: Space[Any]) -> task_spec.Space:
    if isinstance(space, spaces.Discrete):
        return task_spec.Space(ints=((int(space.start), int(space.start + space.n - 1)),))
    assert isinstance(space, spaces.Box)
    ranges = tuple(zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True))
    return (
        task_spec.Space(doubles=ranges) if space.low.dtype.kind == "f" else task_spec.Space(ranges)
    )


def to_value(item: Any) -> Value:
    flat = np.ravel(item)
    numbers = tuple(flat.tolist())
    return Value(doubles=numbers) if flat.dtype.kind == "f" else Value(ints=numbers)


def checked_action(space: Space[Any], value: Value) -> Any:
    """Real actions may pass their bounds, as in the competitions, whose domains clip them."""
    if isinstance(space, spaces.Discrete):
        if len(value.ints) == 1 and space.start <= value.ints[0] < space.start + space.n:
            return value.ints[0]
        wanted = f"one int from {space.start} to {space.start + space.n - 1}"
    else:
        size = math.prod(space.shape or ())
        if len(value.doubles) == size and np.isfinite(value.doubles).all():
            return np.array(value.doubles)
        wanted = f"{size} finite doubles"
    raise ProtocolError(f"the action {value!r:.100} is outside its space: send {wanted}")


class ForeignTask:
    """Someone else's task as our agents take it.

    An observation is its ints, doubles and chars in one array. Several int actions become one
    number, with the last counting fastest.
    """

    def __init__(self, spec: task_spec.TaskSpec) -> None:
        seen, acts = spec.observations, spec.actions
        ints = np.clip(np.reshape(seen.ints, (-1, 2)), *_INT_LIMITS)
        low, high = np.array([*ints, *seen.doubles, *[(0, 255)] * seen.chars]).reshape(-1, 2).T
        self._dtype: Any = np.float64 if seen.doubles else np.int64
        self._counts, self._int_actions = (len(ints), len(seen.doubles), seen.chars), acts.ints
        self._sizes = [high - low + 1 for low, high in acts.ints]
        if any(low < _INT_LIMITS[0] or high > _INT_LIMITS[1] for low, high in acts.ints):
            raise UnsupportedError("the range of an int action must be finite, and fit 32 bits")
        if acts.doubles and not acts.ints and not acts.chars:
            actions: Space[Any] = spaces.Box(*np.array(acts.doubles).T, dtype=np.float64)
        elif acts.ints and not (acts.doubles or acts.chars) and math.prod(self._sizes) <= 10**5:
            actions = spaces.Discrete(math.prod(map(int, self._sizes)))
        else:
            raise UnsupportedError("our agents' actions are all doubles, or up to 100,000 of ints")
        observations = spaces.Box(
            low.astype(self._dtype), high.astype(self._dtype), dtype=self._dtype
        )
        self.spaces = Spaces(observations, actions, spec.objectives or 1, spec.gamma)

    def observation(self, value: Value) -> Any:
        if (found := tuple(map(len, value))) != self._counts:
            raise ProtocolError(
                f"an observation has {found} ints, doubles and chars, not {self._counts}"
            )
        return np.array([*value.ints, *value.doubles, *value.chars], self._dtype)

    def action(self, chosen: Any) -> Value:
        if not self._int_actions:
            return to_value(np.asarray(chosen, dtype=float))
        places = np.unravel_index(int(chosen), [int(size) for size in self._sizes])
        pairs = zip(places, self._int_actions, strict=True)
        return Value(ints=tuple(int(place + low) for place, (low, _) in pairs))
