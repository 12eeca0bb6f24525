"""Whatever a user's solver yields or records, brought to one form."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from morl.core.policy import Policy
from morl.core.solver import Progress
from morl.core.tensors import without_tensors
from morl.errors import InputError
from morl.evaluation.adapters import as_policy, check_acts_alone, checked_policies, takes_preference
from morl.metrics import pareto_front


class Answer:
    """One policy or vector joins the answer. Anything else replaces it.

    So does one policy where it is a whole answer: with one objective or one utility (`single`), or
    if it takes a preference.
    """

    def __init__(self, n_objectives: int, single: bool = False) -> None:
        self.given = False
        self._d, self._single = n_objectives, single or n_objectives == 1
        self._latest = Progress()
        self._policies: list[Policy] = []
        self._vectors: list[Any] = []

    def update(self, item: Any) -> bool:
        """True if the item joined the earlier answer, be that empty; False if it replaced it."""
        self.given = True
        if (policy := as_policy(item)) is not None:
            if takes_preference(policy):
                self._replace(Progress([policy]))
                return False
            if not hasattr(item, "start"):
                check_acts_alone(item)
            if len(earlier := self._latest.policies) == 1 and takes_preference(earlier[0]):
                self._replace(Progress([policy]))
                return False
            return self._join(self._policies, policy)
        if item is None or isinstance(item, Progress):
            item = item or Progress()
            self._replace(Progress(checked_policies(item), without_tensors(item.claimed)))
            return False
        item = without_tensors(item)
        if hasattr(item, "columns") or hasattr(item, "dtype"):  # a DataFrame, or any kind of array
            item = np.asarray(item)
        is_collection = isinstance(item, Iterable) and getattr(item, "ndim", 1) > 0
        members = list(item) if is_collection and not isinstance(item, str | dict) else [item]
        policies = [each for each in map(as_policy, members) if each is not None]
        if policies and len(policies) == len(members):
            self._replace(Progress(policies))
            return False
        values = self._numbers(members, item)
        if values.ndim == 1 and len(values) == self._d:
            return self._join(self._vectors, values)
        self._replace(Progress(claimed=values.reshape(-1, self._d)))
        return False

    def _numbers(self, members: list[Any], item: Any) -> Any:
        try:
            values = np.array(members, dtype=float)
            rows = values.shape[1:] == (self._d,) or (values.ndim == 1 and self._d == 1)
            if rows or values.shape in ((self._d,), (0,)):
                return values
        except (TypeError, ValueError):
            pass
        raise InputError(
            f"the solver yielded {item!r:.80}: yield policies, or vectors of {self._d} numbers"
        )

    def _replace(self, progress: Progress) -> None:
        self._latest, self._policies, self._vectors = progress, [], []

    def _join(self, joined: list[Any], item: Any) -> bool:
        if self._single:
            self._latest = Progress()
            joined.clear()
        joined.append(item)
        return not self._single

    def progress(self) -> Progress:
        latest = self._latest
        if self._policies:
            everyone = {id(getattr(p, "source", p)): p for p in (*latest.policies, *self._policies)}
            return Progress(list(everyone.values()))
        if self._vectors and not latest.policies:
            earlier = () if latest.claimed is None else latest.claimed
            self._replace(Progress(claimed=pareto_front([*earlier, *self._vectors])))
        return self._latest
