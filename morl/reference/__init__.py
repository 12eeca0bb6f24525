"""The best that can be earned: certified fronts and optima."""

from morl.reference.fronts import reference_front

__all__ = ["reference_front"]
