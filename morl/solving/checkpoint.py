"""A solver's answer at one count of steps."""

import dataclasses
from typing import Any, Self

from morl.core.solutions import SolutionSet


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Checkpoint(SolutionSet):
    """An evaluated answer without its policies, and how far the run had come.

    Attributes
    ----------
    steps
        The checkpoint's nominal count, so that runs line up. A solver that ends early, or takes no
        steps, has its final answer at all remaining checkpoints.
    seconds
        The solver's time so far, without the evaluator's.
    online_reward
        For each objective, the plain sum of all rewards in the `online_steps` real steps so far.
    episodes
        The number of real episodes finished so far.
    """

    steps: int
    seconds: float
    online_reward: tuple[float, ...] = ()
    online_steps: int = 0
    episodes: int = 0

    @classmethod
    def of(cls, answer: SolutionSet, steps: int, seconds: float, **online: Any) -> Self:
        kept = {each.name: getattr(answer, each.name) for each in dataclasses.fields(SolutionSet)}
        kept["policies"] = ()
        return cls(**kept, steps=steps, seconds=seconds, **online)
