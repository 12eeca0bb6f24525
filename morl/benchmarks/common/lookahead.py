"""How far ahead a domain's own reference must look."""

import math

from morl.core.instance import Instance
from morl.errors import TooLargeError


def steps_ahead(instance: Instance, least_discount: float, most: int) -> int:
    """The steps to the horizon, or until the discount is `least_discount`."""
    faded = math.log(least_discount, instance.gamma) if instance.gamma < 1 else math.inf
    steps = math.ceil(min(instance.horizon or math.inf, faded))
    if steps > most:
        raise TooLargeError(
            f"the reference of a {instance.domain} looks up to {most:,} steps ahead, and this one "
            f"needs {steps:,}: use a shorter horizon or a lower gamma"
        )
    return steps
