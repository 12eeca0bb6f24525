"""The distribution of a policy's return, and the utility that follows from it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from morl.core.arrays import Floats
from morl.core.instance import Instance
from morl.core.policy import Act, Policy
from morl.evaluation.evaluator import Evaluator, judge_and_policy
from morl.evaluation.returns.merging import number_rows
from morl.evaluation.returns.utility import CheckedUtility, Criterion, UtilityLike, check_criterion
from morl.metrics.dominance import close_ranks

_RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class ReturnDistribution:
    """The discounted returns that a policy's episodes can have.

    Attributes
    ----------
    returns : (n, d)
        Distinct, and in ascending lexicographic order.
    probabilities : (n,)
        If the distribution is sampled, these are shares of the episodes.
    episodes
        The number of rollouts behind a sample; 0 if the distribution is exact.
    """

    returns: Floats
    probabilities: Floats
    episodes: int = 0

    @property
    def exact(self) -> bool:
        return self.episodes == 0

    @property
    def mean(self) -> Floats:
        return self.probabilities @ self.returns


def return_distribution(
    instance: Instance,
    policy: Policy | Act,
    *,
    episodes: int = 2000,
    seed: int = 0,
    preference: ArrayLike | None = None,
) -> ReturnDistribution:
    """The distribution of a policy's discounted return vector, with equal returns merged.

    It is exact where `evaluate` is, if rewards have no noise and the returns are few enough to
    list: some millions. Otherwise it is that of `episodes` rollouts, and `.exact` is false.

    Parameters
    ----------
    instance : Instance or mapping
        A mapping is read as by `instance_from_dict`.
    policy, preference
        As for `evaluate`.
    episodes, seed
        For a distribution that has to be sampled.

    Returns
    -------
    ReturnDistribution
        With `.returns` of shape (n, d), `.probabilities` of shape (n,), `.mean` and `.exact`.

    Examples
    --------
    >>> import morl
    >>> import numpy as np
    >>> instance = {"domain": "deep-sea-treasure"}
    >>> spread = morl.return_distribution(instance, morl.extend.Plan(np.array([1])))
    >>> spread.returns.round(3).tolist(), spread.probabilities.tolist()
    ([[0.7, -1.0]], [1.0])
    """
    judge, chosen = judge_and_policy(instance, policy, episodes, seed, preference)
    return distribution_of(judge, chosen)


def distribution_of(judge: Evaluator, policy: Policy, sample: bool = False) -> ReturnDistribution:
    """With `sample`, it does not try to list the returns."""
    atoms = None if sample else judge.exact_returns(policy)
    returns, weights = atoms or (judge.sampled_returns(policy), np.ones(judge.episodes))
    ranks = close_ranks(returns)
    numbers, firsts = number_rows(ranks)
    order = np.lexsort(ranks[firsts].T[::-1])
    chances = np.bincount(numbers, weights)[order] / weights.sum()
    return ReturnDistribution(returns[firsts[order]], chances, 0 if atoms else judge.episodes)


class MeasuredUtility(NamedTuple):
    """`episodes` and the standard error are 0 if the value is exact."""

    value: float
    standard_error: float = 0.0
    episodes: int = 0


def measure_utility(
    judge: Evaluator, policy: Policy, utility: UtilityLike, criterion: Criterion
) -> MeasuredUtility:
    """A policy's mean utility of the return ("esr"), or its utility of the mean return ("ser")."""
    check_criterion(criterion)
    checked = CheckedUtility(utility)
    if criterion == "esr" and (atoms := judge.exact_returns(policy)):
        return MeasuredUtility(float(atoms.chances @ checked(atoms.returns)))
    if criterion == "ser" and (value := judge.exact_value(policy)) is not None:
        return MeasuredUtility(float(checked(value[None])[0]))
    return sampled_utility(judge, policy, checked, criterion)


def sampled_utility(
    judge: Evaluator, policy: Policy, checked: CheckedUtility, criterion: Criterion
) -> MeasuredUtility:
    """`measure_utility` by rollouts alone."""
    n = judge.episodes
    if criterion == "esr":
        utilities = checked(judge.sampled_returns(policy))
        error = utilities.std(ddof=1) / math.sqrt(n)
        return MeasuredUtility(float(utilities.mean()), float(error), n)
    # A bootstrap, since a utility need have no slope.
    returns, rng = judge.sampled_returns(policy), np.random.default_rng(judge.seed)
    means = np.array([returns[rng.integers(n, size=n)].mean(axis=0) for _ in range(_RESAMPLES)])
    utilities = checked(np.vstack([returns.mean(axis=0), means]))
    return MeasuredUtility(float(utilities[0]), float(utilities[1:].std(ddof=1)), n)
