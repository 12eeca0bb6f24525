"""Reward-aware value iteration (Peng, Tian and Fain, arXiv 2311.02544) on a learnt model."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from morl.algorithms.interaction import TabularSolver, episode_limit
from morl.algorithms.returns.cases import answer, utility_of
from morl.algorithms.returns.tally import estimated_outcomes, explore, new_tally
from morl.core.policy import Policy
from morl.core.return_policies import RewardController
from morl.core.solver import Criterion, Progress, Task
from morl.errors import TooLargeError
from morl.evaluation.returns.outcomes import Outcomes
from morl.evaluation.returns.utility import CheckedUtility
from morl.reference.fronts import model_front
from morl.reference.returns.induction import Induction


class UtilityModel(TabularSolver):
    """Estimates a model while it explores, and plans on it as `optimal_policy` does.

    Attributes
    ----------
    plans_for
        `"esr"` or `"ser"`; by default the criterion that it is judged by.
    most_rewards
        The distinct rewards that it keeps for one state, action and successor. Any further one is
        merged with the nearest.
    """

    name: ClassVar[str] = "utility-model"
    seeks: ClassVar = "utility"

    plans_for: Criterion | None = None
    most_rewards: int = Field(8, ge=1, le=1000)

    def run(self, task: Task) -> Iterator[Progress]:
        utility, tally = utility_of(task), new_tally(task, self.most_rewards)
        plan = _best_mean if (self.plans_for or task.criterion) == "ser" else _best_episodes
        for checkpoint in task.checkpoints:
            for _ in task.until(checkpoint):
                if not explore(task.world, tally, episode_limit(task), task.rng):
                    raise self.full_table(tally.observations)
            yield answer(task, plan(estimated_outcomes(tally, task), utility))


def _best_mean(outcomes: Outcomes, utility: CheckedUtility) -> Policy:
    front = model_front(outcomes.model, "pareto", None)
    return front.policies[int(utility(front.values).argmax())]


def _best_episodes(outcomes: Outcomes, utility: CheckedUtility) -> Policy:
    induction, n_actions = Induction(outcomes, utility), outcomes.model.n_actions
    with contextlib.suppress(TooLargeError):
        return _with_habits(induction.exactly().policy, n_actions)
    return induction.interpolated() or _with_habits(induction.on_a_grid().policy, n_actions)


def _with_habits(policy: RewardController, n_actions: int) -> RewardController:
    """After a surprise that the model rules out, do what the plan does most at each observation."""
    votes = np.zeros((len(policy.sights), n_actions))
    np.add.at(votes, (policy.edge_sights, policy.actions[policy.edge_targets]), 1)
    actions, planned = policy.actions.copy(), votes.any(axis=1)
    actions[policy.recovery[planned]] = votes[planned].argmax(axis=1)
    return dataclasses.replace(policy, actions=actions)
