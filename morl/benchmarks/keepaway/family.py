"""Keepaway on fields of several sizes, at several speeds."""

from typing import Any, ClassVar

from pydantic import Field

from morl.benchmarks.common.keys import varied
from morl.benchmarks.keepaway.instance import KeepawayInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Keepaway(Family[KeepawayInstance]):
    """Keepaway on the soccer server's physics (Stone, Sutton and Kuhlmann, 2005).

    Attributes
    ----------
    spread
        The field's size, the speed and the noise each vary by up to this share.
    """

    instance_type: ClassVar[type[Instance]] = KeepawayInstance

    spread: float = Field(default=0.2, ge=0, le=0.5)

    def draw(self, draws: Draws) -> dict[str, Any]:
        return varied(draws, KeepawayInstance, ("field_size", "speed", "noise"), self.spread)
