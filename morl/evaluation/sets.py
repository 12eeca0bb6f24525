"""Measures a solver's answer on one instance."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from morl.core.arrays import Floats
from morl.core.conditioned import AtPreference, takes_preference
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.core.policy_arrays import policy_digests
from morl.core.seeds import derive_seed
from morl.core.solutions import Evaluation, FrontKind, SolutionSet, checked_values
from morl.core.solver import Criterion, Progress, checked_policies
from morl.errors import InputError
from morl.evaluation.conditioned import checked_weights, measure_conditioned
from morl.evaluation.distributions import MeasuredUtility, measure_utility
from morl.evaluation.evaluator import Evaluator

JUDGED_EPISODES = 100


@dataclasses.dataclass(eq=False)
class AnswerEvaluator:
    """Judges one answer after another. A policy that has not changed is not played again.

    Attributes
    ----------
    weights
        For an agent that takes a preference: a `(k, d)` array, their number, or None for 100.
    """

    instance: Instance
    seed: int
    episodes: int = JUDGED_EPISODES
    kind: FrontKind = "pareto"
    weights: Any = None
    utility: Callable[[Floats], Floats] | None = None
    criterion: Criterion = "esr"

    def __post_init__(self) -> None:
        self._weights = checked_weights(self.weights, self.instance.n_objectives)
        self._known: dict[tuple[str, bytes | None], Any] = {}
        self._latest: dict[tuple[str, bytes | None], Any] = {}

    @property
    def nothing(self) -> SolutionSet:
        return SolutionSet(np.zeros((0, self.instance.n_objectives)), (), self.kind)

    @functools.cached_property
    def _modelled(self) -> Instance:
        """The twin serves only if it shows observations in the form that policies learnt."""
        twin, seen = self.instance.modelled, self.instance.simulator.public_observation_space
        return (
            twin if twin.simulator.public_observation_space.shape == seen.shape else self.instance
        )

    def measure(
        self, progress: Progress, on_episode: Callable[[], None] = lambda: None
    ) -> SolutionSet:
        """The values of its policies, or else its claims."""
        policies = checked_policies(progress)
        conditioned = len(policies) == 1 and takes_preference(policies[0])
        problem = self._modelled if conditioned or self.utility else self.instance
        judge = Evaluator(problem, self.episodes, self.seed, on_episode=on_episode)
        self._known, self._latest = self._latest, {}
        if conditioned:
            answer = self._over_weights(policies[0], judge)
        else:
            answer = self._one_by_one(policies, progress.claimed, judge)
        return self._with_utility(answer, judge)

    def _over_weights(self, agent: Policy, judge: Evaluator) -> SolutionSet:
        measure = functools.partial(measure_conditioned, judge, weights=self._weights)
        (found,) = self._each("conditioned", measure, (agent,))
        return SolutionSet(
            checked_values(found.values, "a policy earned"),
            tuple(AtPreference(agent, each) for each in found.weights),
            self.kind,
            standard_errors=None if found.exact else found.standard_errors,
            weights=found.weights,
        )

    def _one_by_one(
        self, policies: tuple[Policy, ...], claims: Any, judge: Evaluator
    ) -> SolutionSet:
        claimed = None if claims is None else self._claims(claims, policies)
        if policies:
            values, errors = stacked(self._each("value", judge.measure, policies))
            return SolutionSet(values, policies, self.kind, standard_errors=errors, claimed=claimed)
        if claimed is None or not len(claimed):
            return self.nothing
        claimed = checked_values(claimed, "the solver claimed")
        return SolutionSet(claimed, (), self.kind, claimed=claimed, measured=False)

    def _claims(self, given: Any, policies: tuple[Policy, ...]) -> Floats:
        claimed, d = np.array(given, dtype=float), self.instance.n_objectives
        shape = (len(policies) or len(np.atleast_1d(claimed)), d)
        if claimed.shape != shape and (claimed.size or policies):
            raise InputError(f"the solver claimed values of shape {claimed.shape}, not {shape}")
        return claimed

    def _with_utility(self, answer: SolutionSet, judge: Evaluator) -> SolutionSet:
        """Under ESR and chance, values alone do not give a utility."""
        if (utility := self.utility) is None or not len(answer):
            return answer
        simulator = judge.instance.simulator
        certain = simulator.deterministic and not simulator.noisy_rewards
        if answer.standard_errors is None and (self.criterion == "ser" or certain):
            utilities = utility(answer.values)
            return dataclasses.replace(answer, utilities=utilities, utility=float(utilities.max()))
        if not answer.policies:
            return answer

        def measure(policy: Policy, judge: Evaluator = judge) -> MeasuredUtility:
            return measure_utility(judge, policy, utility, self.criterion)

        found = self._each("utility", measure, answer.policies)
        utilities = np.array([each.value for each in found])
        best = found[row := int(utilities.argmax())]
        if best.episodes and len(found) > 1:
            fresh = dataclasses.replace(judge, seed=derive_seed(self.seed, "chosen"))
            best = measure(answer.policies[row], fresh)
        return dataclasses.replace(
            answer, utilities=utilities, utility=best.value, utility_error=best.standard_error
        )

    def _each(
        self, what: str, measure: Callable[[Policy], Any], policies: tuple[Policy, ...]
    ) -> list[Any]:
        results = []
        for policy, digest in zip(policies, policy_digests(policies), strict=True):
            if digest is None or (what, digest) not in self._known:
                self._known[what, digest] = measure(policy)
            self._latest[what, digest] = self._known[what, digest]
            results.append(self._known[what, digest])
        return results


def stacked(results: list[Evaluation]) -> tuple[Floats, Floats | None]:
    """The values, and their standard errors unless all are exact."""
    values = checked_values(np.array([each.value for each in results]), "a policy earned")
    errors = np.array([each.standard_error for each in results])
    return values, None if all(each.exact for each in results) else errors
