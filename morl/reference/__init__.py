"""The judge: certified fronts and the evaluation of policies."""

from morl.reference.evaluation import evaluate
from morl.reference.fronts import reference_front
from morl.reference.tabulation import tabulate

__all__ = ["evaluate", "reference_front", "tabulate"]
