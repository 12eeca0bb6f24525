"""A policy that draws one of several others before each episode."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from morl.core import policy_arrays
from morl.core.arrays import Array, Floats
from morl.core.policy import Act, Policy
from morl.core.seeds import Draws, derive_seed
from morl.core.tensors import plain_array, precision_of
from morl.core.world import World
from morl.errors import InputError
from morl.evaluation.adapters import as_policy, check_acts_alone, takes_preference
from morl.evaluation.sampling import ROUNDING, ZERO, seed_or_fresh
from morl.metrics.arrays import as_vector


@dataclass(frozen=True, eq=False, init=False)
class Mixture(Policy):
    """One of several policies is drawn before each episode, and plays all of it.

    Its value and its returns are exact if those of its policies are. It is stored if they are.

    Parameters
    ----------
    policies
        Each is anything that `evaluate` takes. For a `Conditioned`, give `agent.at(weights)`.
    probabilities : (n,)
        One for each policy. They sum to 1.

    Examples
    --------
    >>> import morl
    >>> near, far = morl.extend.Plan([1]), morl.extend.Plan([3, 1, 1])
    >>> instance = {"domain": "deep-sea-treasure", "gamma": 1}
    >>> morl.evaluate(instance, Mixture([near, far], [0.2, 0.8])).value.round(3).tolist()
    [6.7, -2.6]
    """

    kind: ClassVar[str] = "mixture"
    deterministic: ClassVar[Any] = property(
        lambda self: len(self.parts) == 1 and self.parts[0].deterministic
    )

    policies: tuple[Policy, ...]
    probabilities: Floats

    def __init__(self, policies: Iterable[Policy | Act], probabilities: ArrayLike) -> None:
        if not isinstance(policies, Iterable):
            raise InputError(f"a mixture takes a list of policies, not {policies!r:.60}")
        members = tuple(map(_checked_member, policies))
        shares = as_vector(plain_array(probabilities), "probabilities")
        tolerance = ROUNDING + precision_of(probabilities)
        if len(shares) != len(members) or shares.min() < -ZERO or abs(shares.sum() - 1) > tolerance:
            raise InputError(
                f"a mixture of {len(members)} policies needs as many probabilities, which are not "
                f"negative and sum to 1, not {shares.tolist()}"
            )
        shares = shares.clip(min=0)
        object.__setattr__(self, "policies", members)
        # Those that were scaled once are read back bit for bit.
        scaled = shares if abs(shares.sum() - 1) < 1e-14 else shares / shares.sum()
        object.__setattr__(self, "probabilities", scaled)

    @property
    def parts(self) -> list[Policy]:
        """The policies that can be drawn."""
        return [self.policies[number] for number in np.flatnonzero(self.probabilities)]

    @property
    def shares(self) -> Floats:
        """The probabilities of `parts`."""
        return self.probabilities[self.probabilities > 0]

    def draw(self, seed: int) -> tuple[int, int]:
        """The number among `parts` of an episode's policy, and that policy's own seed."""
        number = np.searchsorted(
            self.shares.cumsum()[:-1], Draws("mixture", seed).uniform(), "right"
        )
        return int(number), derive_seed(seed, "part")

    def start(self, seed: int | None = None) -> Act:
        number, own_seed = self.draw(seed_or_fresh(seed))
        return self.parts[number].start(seed=own_seed)

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        number, own_seed = self.draw(seed)
        return self.parts[number].compiled(world, own_seed)

    def to_arrays(self) -> dict[str, Array]:
        entries, arrays = policy_arrays.to_arrays(self.policies)
        if not entries:
            raise InputError("a mixture can be stored as arrays only if all its policies can")
        listed = np.asarray(json.dumps(entries))
        return {**arrays, "policies": listed, "probabilities": self.probabilities}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        entries = json.loads(str(arrays["policies"]))
        return cls(policy_arrays.from_arrays(entries, arrays), arrays["probabilities"])


def _checked_member(given: Any) -> Policy:
    if (policy := as_policy(given)) is None:
        raise InputError(f"{given!r:.60} is not a policy, so it cannot be part of a mixture")
    if takes_preference(policy):
        raise InputError(
            "the policies of a mixture take no preference: fix one with `agent.at(weights)`"
        )
    if not hasattr(given, "start"):
        check_acts_alone(given)
    return policy
