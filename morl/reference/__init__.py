"""The judge: certified fronts and the evaluation of policies."""

from morl.reference.evaluation import evaluate

__all__ = ["evaluate"]
