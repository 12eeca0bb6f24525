"""The scores that a `Recorder` hands back: what is settled of its row of `results.csv`."""

import math
from collections.abc import Sequence

from morl.experiments.journals import Heading
from morl.recording.problems import warn_of_other_point
from morl.results.store import ResultStore
from morl.scoring.runs import row_scorer
from morl.solving.checkpoint import Checkpoint

_OWN = (
    *("steps", "seconds", "eum", "eum_standard_error", "points", "cardinality", "sparsity"),
    *("value_standard_error", "claim_error", "utility", "utility_regret", "utility_standard_error"),
)
_LOSSES = "mul", "additive_epsilon", "convex_epsilon", "preference_regret"
_AGAINST_REFERENCE = (*_LOSSES, "eum_loss", "front_found", "beats_reference", "reference_error")
_NORMALISED = (*(f"normalised_{name}" for name in (*_LOSSES, "eum")), "nhgr", "eugr")


class Feedback:
    """A union reference moves with every run, and so does a scalar problem's scale."""

    def __init__(self, store: ResultStore, heading: Heading) -> None:
        benchmark, instances = store.setting(heading)
        self._scorers = [row_scorer(benchmark, each) for each in instances]
        warn_of_other_point(store, benchmark, heading)
        scalar = len(instances[0].objectives) == 1
        known = all(
            "pareto" in each.references or (scalar and each.references) for each in instances
        )
        self._columns = [*_OWN, *_AGAINST_REFERENCE * known]
        if known and not scalar:
            self._columns += [*_NORMALISED, "hypervolume", "hypervolume_ratio"]
        elif benchmark.ref_point:
            self._columns.append("hypervolume")

    def scores(self, checkpoints: Sequence[Checkpoint]) -> dict[str, float]:
        """The means over the instances, of the scores that all of them have."""
        rows = [row_of(at) for row_of, at in zip(self._scorers, checkpoints, strict=True)]
        means = {name: sum(float(row[name]) for row in rows) / len(rows) for name in self._columns}
        return {name: mean for name, mean in means.items() if math.isfinite(mean)}
