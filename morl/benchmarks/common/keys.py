"""Types, checks and draws that recur in the classic domains' instances and families."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pydantic import Field

from morl.core.arrays import Floats
from morl.core.instance import Instance
from morl.core.seeds import Draws
from morl.core.settings import Settings

# The limits keep every product in the rules far from overflow.
Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Magnitude = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Period = Annotated[int, Field(ge=1, le=10**12)]
Spread = Annotated[float, Field(ge=0, le=0.9)]

ObservationBounds = Literal["tight", "wide"]
"""Tight bounds fit one instance. Wide ones fit its whole family, and so give nothing away."""

NOISE_LIMIT = 8.0
"""Normal reward noise is cut at this many deviations, so that rewards have finite bounds."""


def real_box(low: ArrayLike, high: ArrayLike) -> spaces.Box:
    return spaces.Box(np.array(low, np.float64), np.array(high, np.float64), dtype=np.float64)


def whole_box(low: ArrayLike, high: ArrayLike) -> spaces.Box:
    return spaces.Box(np.array(low, np.int32), np.array(high, np.int32), dtype=np.int32)


def varied(
    draws: Draws, instance_type: type[Instance], keys: Iterable[str], spread: float
) -> dict[str, float]:
    """Each key's default, times a factor from [1 - spread, 1 + spread]."""
    fields = instance_type.model_fields
    return {key: fields[key].default * draws.uniform(1 - spread, 1 + spread) for key in keys}


def refuse_unless(variant: str, settings: Settings, keys: Iterable[str]) -> None:
    """Refuse changes to keys that only another variant reads."""
    for key in keys:
        if getattr(settings, key) != type(settings).model_fields[key].default:
            raise ValueError(f"{key} has no effect here: it needs variant={variant!r}")


def single_box(low: ArrayLike, high: ArrayLike) -> spaces.Box:
    return spaces.Box(np.array(low, np.float32), np.array(high, np.float32), dtype=np.float32)


def single_precision(values: ArrayLike) -> Floats:
    """Rounded as MO-Gymnasium's rewards are, so that values agree with its to the last digit."""
    return np.array(values, np.float32).astype(float)


def refuse_beside_preset(family: Any, *keys: str) -> None:
    """Refuse changes to keys that only shape what is drawn."""
    for key in keys:
        if family.preset and getattr(family, key) != type(family).model_fields[key].default:
            raise ValueError(f"{key} has no effect with preset={family.preset!r}: leave one out")
