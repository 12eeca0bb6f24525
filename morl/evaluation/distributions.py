"""The distribution of a policy's return, and the utility that follows from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from morl.core.arrays import Floats
from morl.core.instance import Instance
from morl.core.policy import Act, Policy
from morl.evaluation.evaluator import Evaluator, evaluator_and_policy
from morl.evaluation.returns.merging import number_rows
from morl.metrics.dominance import close_ranks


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
    evaluator, chosen = evaluator_and_policy(instance, policy, episodes, seed, preference)
    return distribution_of(evaluator, chosen)


def distribution_of(
    evaluator: Evaluator, policy: Policy, sample: bool = False
) -> ReturnDistribution:
    """With `sample`, it does not try to list the returns."""
    atoms = None if sample else evaluator.exact_returns(policy)
    returns, weights = atoms or (evaluator.sampled_returns(policy), np.ones(evaluator.episodes))
    ranks = close_ranks(returns)
    numbers, firsts = number_rows(ranks)
    order = np.lexsort(ranks[firsts].T[::-1])
    shares = np.bincount(numbers, weights)[order] / weights.sum()
    return ReturnDistribution(returns[firsts[order]], shares, 0 if atoms else evaluator.episodes)
