"""Garnet problems of one size."""

from typing import Any, ClassVar, Literal

from morl.benchmarks.garnet.instance import GarnetInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Garnet(Family[GarnetInstance]):
    """Random decision processes. It takes the instance's keys, such as `n_states`.

    Attributes
    ----------
    variant
        "drifting" sets `drift` to 0.2, unless that is given.
    """

    instance_type: ClassVar[type[Instance]] = GarnetInstance

    variant: Literal["stationary", "drifting"] = "stationary"

    def draw(self, draws: Draws) -> dict[str, Any]:
        # Below 2**53, so that any reader of JSON keeps the seed whole.
        return {"table_seed": draws.below(2**53), "drift": 0.2 * (self.variant == "drifting")}
