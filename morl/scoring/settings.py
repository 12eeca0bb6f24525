"""What a row of results is about, besides its answer: the run's setting, and the moment in it."""

import math
from typing import NamedTuple

import numpy as np

from morl.core.solutions import Reference
from morl.results.records import BenchmarkRecord, InstanceRecord, Optimum
from morl.scoring.scorer import ROUNDING, Scorer
from morl.solving.checkpoint import Checkpoint

STANDARD_ERRORS = 3
"""A sampled shortfall of no more than this is no evidence that a bound is missed."""


class Setting(NamedTuple):
    """What the runs on one instance of one benchmark share.

    There is no scorer if the instance has neither a reference nor an answer.
    """

    benchmark: BenchmarkRecord
    instance: InstanceRecord
    scorer: Scorer | None

    @property
    def optimum(self) -> Optimum | None:
        return self.benchmark.optima.get(self.instance.id)

    @property
    def optimum_label(self) -> str | None:
        if not (best := self.optimum):
            return None
        label = Reference.computed(np.empty(0), best.error).label
        return label + (", sampled" if best.standard_error else "")


class Moment(NamedTuple):
    """A checkpoint of a run."""

    at: Checkpoint
    setting: Setting
    final: bool = False

    @property
    def claim_error(self) -> float | None:
        at = self.at
        if at.claimed is None or not (at.measured and len(at)):
            return None
        return float(abs(at.claimed - at.values).max())

    @property
    def online_reward(self) -> float | None:
        rewards = self.at.online_reward
        return float(rewards[0]) if len(rewards) == 1 and self.at.online_steps else None

    @property
    def violation_error(self) -> float | None:
        at = self.at
        if at.shortfalls is None or at.shortfall_errors is None:
            return None if at.shortfalls is None else 0.0
        return float(at.shortfall_errors[np.lexsort([at.shortfall_errors, at.shortfalls])[-1]])

    @property
    def feasible(self) -> bool | None:
        """Whether nothing shows that it misses a bound by more than the optimum does."""
        at, best = self.at, self.setting.optimum
        if at.shortfalls is None or at.utility is None:
            return None
        needed = np.array(best.shortfalls) * (1 + ROUNDING) if best else np.zeros(1)
        if at.shortfall_errors is None:
            return bool((at.shortfalls <= needed).all())
        noise = STANDARD_ERRORS * at.shortfall_errors
        if self.setting.benchmark.criterion == "esr":  # one episode that falls short is proof
            noise = noise * (needed > 0)
        if best:  # only a policy that misses a bound can pass the optimum
            luck = STANDARD_ERRORS * math.hypot(at.utility_error, best.standard_error)
            if at.utility - best.utility > best.error + luck + ROUNDING * abs(best.utility):
                return False
        return bool((at.shortfalls <= needed + noise).all())

    @property
    def utility_regret(self) -> float | None:
        """A run that misses a bound has none."""
        if self.at.utility is None or not (best := self.setting.optimum) or self.feasible is False:
            return None
        regret = best.utility - self.at.utility
        return 0.0 if abs(regret) <= ROUNDING * abs(best.utility) else regret


def kind_in_a_word(reference: Reference) -> str:
    """For programs to read. The reference's error tells the two approximate kinds apart."""
    return "approximate" if reference.kind in ("bounded", "best known") else reference.kind
