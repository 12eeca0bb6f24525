"""The judge: certified fronts and the evaluation of policies."""

from morl.reference.evaluation import evaluate, tabulate
from morl.reference.fronts import reference_front

__all__ = ["evaluate", "reference_front", "tabulate"]
