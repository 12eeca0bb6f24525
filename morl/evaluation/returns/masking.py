"""A policy that keeps to the mask, even where it meets what it was never shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from morl.core.arrays import Array, Flags
from morl.core.policy import Act, Policy, act_spec, policy_from_arrays


@dataclass(frozen=True, eq=False)
class Masked(Policy):
    """Acts as a deterministic policy does, but for a forbidden action takes the first allowed."""

    kind: ClassVar[str] = "masked"
    deterministic: ClassVar[bool] = True

    policy: Policy

    def start(self, seed: int | None = None) -> Act:
        act = act_spec(self.policy.start(seed))

        def choose(observation: Any, reward: Any, mask: Flags) -> int:
            action = act.function(observation, **dict.fromkeys(act.signals, reward))
            return int(action if mask[action] else np.argmax(mask))

        return choose

    def to_arrays(self) -> dict[str, Array]:
        return {"inner_kind": np.array(self.policy.kind), **self.policy.to_arrays()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        inner = {name: array for name, array in arrays.items() if name != "inner_kind"}
        return cls(policy_from_arrays(str(arrays["inner_kind"]), inner))
