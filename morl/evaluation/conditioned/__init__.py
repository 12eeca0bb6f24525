"""The values of an agent that takes a preference, for many weights at once."""

import contextlib
import numbers
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from morl.core.arrays import Floats
from morl.core.conditioned import AtPreference, Conditioned, takes_preference
from morl.core.instance import Instance
from morl.core.policy import Act, Policy, as_policy, told
from morl.core.seeds import derive_seed, new_stream, quiet_stream, whole_number
from morl.errors import InputError, TooLargeError
from morl.evaluation.conditioned.asking import ADVICE, Asker
from morl.evaluation.conditioned.reachable import reachable_values
from morl.evaluation.conditioned.rollouts import rollout_returns
from morl.evaluation.evaluator import Evaluator, judge_and_policy
from morl.metrics.arrays import as_points
from morl.metrics.regret import spread_weights

PREFERENCES = 100
MAX_PREFERENCES = 100_000


@dataclass(frozen=True, eq=False)
class ConditionedValues:
    """What an agent earns for each preference.

    Attributes
    ----------
    weights, values : (k, d)
        Row i of `values` is the expected discounted return when the agent is asked for row i of
        `weights`.
    standard_errors : (k, d)
        Zero if the values are exact. All weights meet the same luck, so their errors are related.
    episodes
        The number of rollouts behind each row; 0 if the values are exact.
    """

    weights: Floats
    values: Floats
    standard_errors: Floats
    episodes: int = 0

    @property
    def exact(self) -> bool:
        return self.episodes == 0


def evaluate_conditioned(
    instance: Instance,
    agent: Policy | Act,
    weights: ArrayLike | None = None,
    *,
    episodes: int = 100,
    seed: int = 0,
) -> ConditionedValues:
    """Measure what an agent earns for each of many weights.

    The values are exact on a deterministic instance. They are also exact on a finite one with
    chance, if observations have no noise and the agent reaches at most four million pairs of a
    weight and a state. Otherwise they are means of rollouts. Either way the agent is called about
    once for each step of the horizon.

    Parameters
    ----------
    instance : Instance or mapping
        A mapping is read as by `instance_from_dict`.
    agent
        A `Conditioned`, the function for one, or any policy that asks for the `preference`.
    weights : (k, d) or int
        Or their number. By default they are 100, spread evenly over the simplex.
    episodes, seed
        The rollouts for each weight, where the values have to be sampled.

    Returns
    -------
    ConditionedValues
        With `.weights`, `.values` and `.standard_errors` of shape (k, d), and `.exact`.

    Examples
    --------
    >>> import morl
    >>> instance = morl.instance_from_dict({"domain": "deep-sea-treasure"})
    >>> dive = morl.Conditioned(lambda observations, weights: np.ones(len(weights), dtype=int))
    >>> evaluate_conditioned(instance, dive, [[0.5, 0.5]]).values.round(3)
    array([[ 0.7, -1. ]])
    """
    given = as_policy(agent)
    if callable(agent) and given and not takes_preference(given):
        agent = Conditioned(agent)
    judge, chosen = judge_and_policy(instance, agent, episodes, seed, None)
    if not takes_preference(chosen):
        raise InputError(
            f"{agent!r:.60} takes no preference: give morl.Conditioned(act), or use morl.evaluate"
        )
    return measure_conditioned(judge, chosen, checked_weights(weights, judge.instance.n_objectives))


def checked_weights(weights: ArrayLike | None, d: int) -> Floats:
    if weights is None or isinstance(weights, numbers.Number):
        count = PREFERENCES if weights is None else whole_number("weights", weights, minimum=1)
        _check_count(count)
        return spread_weights(count, d)
    given = as_points(weights, "weights")
    _check_count(len(given))
    if given.shape[1] != d:
        raise InputError(f"weights has {given.shape[1]} columns but the problem has {d} objectives")
    return given.copy()


def _check_count(count: int) -> None:
    if count > MAX_PREFERENCES:
        raise TooLargeError(f"there are {count:,} weights, and the limit is {MAX_PREFERENCES:,}")


def measure_conditioned(judge: Evaluator, agent: Policy, weights: Floats) -> ConditionedValues:
    act = told(agent.start(seed=0))
    if not (agent.deterministic and agent.memoryless and {"mask", "preference"} >= {*act.signals}):
        found = [judge.measure(AtPreference(agent, each)) for each in weights]
        values = np.array([each.value for each in found])
        errors = np.array([each.standard_error for each in found])
        return ConditionedValues(weights, values, errors, max(each.episodes for each in found))
    asker = Asker(act, judge.instance.simulator, weights, judge.on_episode)
    measured = _in_batches(judge, asker)
    # The same batches round in the same way, so only chance can change the values.
    if not asker.repeats_itself() and (_in_batches(judge, asker).values != measured.values).any():
        raise InputError(
            "the agent acts at random, or has memory: judged again, it earned other values. "
            + ADVICE
        )
    return measured


def _in_batches(judge: Evaluator, asker: Asker) -> ConditionedValues:
    instance, weights, n = judge.instance, asker.weights, judge.episodes
    simulator, no_errors = instance.simulator, np.zeros_like(weights)
    if simulator.finite and not simulator.noisy_observations:
        with contextlib.suppress(TooLargeError):
            return ConditionedValues(weights, reachable_values(instance, asker), no_errors)
    if simulator.deterministic:
        returns = rollout_returns(instance, asker, quiet_stream()[None])
        return ConditionedValues(weights, returns[:, 0], no_errors)
    streams = [new_stream(derive_seed(judge.seed, "judge", episode)) for episode in range(n)]
    returns = rollout_returns(instance, asker, np.array(streams))
    return ConditionedValues(weights, returns.mean(axis=1), returns.std(axis=1, ddof=1) / n**0.5, n)
