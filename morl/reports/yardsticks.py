"""What the runs on one instance are measured against, and the metrics of one set of values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from morl import metrics
from morl.core.arrays import Flags, Floats
from morl.errors import TooLargeError
from morl.experiments.records import Checkpoint, InstanceRecord, ReferenceRecord, RunRecord

_ROUNDING = 1e-11
# Other people's environments often give rewards in single precision.
_SAME_POINT = 1e-6
_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Reference:
    """A front with what is known of it. `error` is a certified bound, or infinity."""

    values: Floats
    kind: Literal["exact", "approximate", "declared", "union"]
    error: float
    method: str

    @property
    def slack(self) -> float:
        """How far a value may lie beyond the front before one of the two must be wrong."""
        return 0.0 if self.kind == "declared" else self.error


@dataclass(frozen=True)
class Yardstick:
    """An instance's two references, and the unit in which its losses are pooled with others'."""

    pareto: Reference
    convex: Reference
    scale: float

    @cached_property
    def best_eum(self) -> float:
        return metrics.utility_summary(self.convex.values).mean

    @cached_property
    def magnitude(self) -> float:
        return float(np.abs(self.pareto.values).max()) or 1.0

    @cached_property
    def hypervolume_point(self) -> Floats:
        """A tenth of the front's range under its worst values, so that its extremes count."""
        ranges = np.ptp(self.pareto.values, axis=0)
        margins = 0.1 * np.where(ranges > _ROUNDING * self.magnitude, ranges, self.scale)
        return np.asarray(self.pareto.values.min(axis=0) - margins)

    def found(self, values: Floats) -> Flags:
        """For each point of the Pareto reference, whether one of `values` is as good."""
        found = np.zeros(len(self.pareto.values), dtype=bool)
        for value in values + _SAME_POINT * self.magnitude:
            found |= (self.pareto.values <= value).all(axis=1)
        return found

    def measure(self, values: Floats) -> dict[str, float]:
        """The metrics of a set that is not empty."""
        eum = metrics.utility_summary(values)
        losses = {
            "eum_loss": self.best_eum - eum.mean,
            "mul": metrics.max_utility_loss(values, self.convex.values),
            "additive_epsilon": metrics.additive_epsilon(values, self.pareto.values),
            "convex_epsilon": metrics.additive_epsilon(values, self.convex.values),
        }
        rounding = _ROUNDING * self.magnitude
        return {
            "eum": eum.mean,
            "eum_standard_error": eum.standard_error,
            **{name: loss if abs(loss) > rounding else 0.0 for name, loss in losses.items()},
            "hypervolume": self._hypervolume(values),
            "front_found": float(self.found(values).mean()),
        }

    def _hypervolume(self, values: Floats) -> float:
        try:
            return metrics.hypervolume(values, self.hypervolume_point)
        except TooLargeError:  # which must not cost the report its other metrics
            return np.nan

    def is_beaten_by(self, checkpoint: Checkpoint) -> bool:
        """Whether the values lie further beyond the reference than errors can explain."""
        if self.convex.kind == "union" and checkpoint.measured:
            return False
        values = checkpoint.values - _SAME_POINT * self.magnitude
        if checkpoint.standard_errors is not None:
            if not np.isfinite(checkpoint.standard_errors).all():
                return False
            values = values - _STANDARD_ERRORS * checkpoint.standard_errors
        beyond = metrics.additive_epsilon(self.pareto.values, values)
        if beyond <= 0:
            return False
        # A measured policy may randomise, and then only the convex reference bounds it.
        if not checkpoint.measured and beyond > self.pareto.slack:
            return True
        return metrics.max_utility_loss(self.convex.values, values) > self.convex.slack


def yardstick(instance: InstanceRecord, runs: Sequence[RunRecord]) -> Yardstick | None:
    """None if the instance has no reference and no run has an answer."""
    known = {kind: _described(record) for kind, record in instance.references.items()}
    scalar = len(instance.objectives) == 1
    pareto = known.get("pareto") or (known.get("convex") if scalar else None)
    if pareto is None:
        sets = _answers([each for run in runs for each in run.checkpoints])
        sets += [reference.values for reference in known.values()]
        if not sets:
            return None
        pareto = Reference(metrics.union_front(sets), "union", np.inf, "the union of all runs")
    convex = known.get("convex") or Reference(
        metrics.convex_coverage_set(pareto.values), pareto.kind, pareto.error, pareto.method
    )
    finals = _answers([run.checkpoints[-1] for run in runs]) if scalar else []
    spread = np.ptp(np.concatenate([pareto.values, *finals]), axis=0).max()
    magnitude = np.abs(pareto.values).max()
    scale = spread if spread > _SAME_POINT * magnitude else magnitude
    return Yardstick(pareto, convex, float(scale) or 1.0)


def _answers(checkpoints: Sequence[Checkpoint]) -> list[Floats]:
    """The measured sets; claims stand in only where nothing at all was measured."""
    answered = [each for each in checkpoints if len(each.values)]
    return [each.values for each in [each for each in answered if each.measured] or answered]


def _described(record: ReferenceRecord) -> Reference:
    if record.source == "declared":
        return Reference(record.values, "declared", np.inf, record.method)
    kind: Literal["exact", "approximate"] = "exact" if record.error == 0 else "approximate"
    return Reference(record.values, kind, record.error, record.method)
