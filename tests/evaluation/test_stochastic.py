"""Policies that draw at random, against plain enumeration and closed forms."""

import collections
import itertools

import numpy as np
import pytest

import morl
from morl import InputError, Mixture, Stochastic
from morl.core import policy_arrays
from morl.core.solver import Progress
from morl.evaluation.sets import AnswerEvaluator
from morl.extend import Plan, StochasticTable

STATES, ACTIONS, GAMMA, HORIZON = 4, 3, 0.9, 3
rng = np.random.default_rng(5)
TRANSITIONS = rng.dirichlet(np.ones(STATES), (STATES, ACTIONS))
REWARDS = rng.integers(0, 4, (STATES, ACTIONS, 2)).astype(float)
LOGITS = rng.normal(size=(STATES, ACTIONS, 2))
SEA = {"domain": "deep-sea-treasure", "gamma": 1}
NEAR, FAR = Plan([1]), Plan([3, 1, 1])  # (0.7, -1) and (8.2, -3)


@pytest.fixture(scope="module")
def problem():
    return morl.instance_from_arrays(TRANSITIONS, REWARDS, gamma=GAMMA, horizon=HORIZON)


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


def by_weights(states, weights):
    return softmax(3 * np.einsum("nad,nd->na", LOGITS[states], weights))


def by_state(states):
    return softmax(LOGITS[states, :, 0])


def by_return(states, accrued, step):
    return softmax(LOGITS[states, :, 0] * (accrued[:, :1] - step[:, None]))


def enumerated(probabilities):
    """The probability of each return, from every history."""
    found = collections.Counter()
    for history in itertools.product(range(ACTIONS), range(STATES), repeat=HORIZON):
        state, share, accrued = 0, 1.0, np.zeros(2)
        for step, (action, after) in enumerate(zip(history[::2], history[1::2], strict=True)):
            shares = probabilities(np.array([state]), accrued[None], np.array([step]))[0]
            share *= shares[action] * TRANSITIONS[state, action, after]
            state, accrued = after, accrued + GAMMA**step * REWARDS[state, action]
        found[tuple(accrued.round(9))] += share
    returns = sorted(found)
    return np.array(returns), np.array([found[each] for each in returns])


@pytest.mark.parametrize(
    ("function", "plain"),
    [(by_state, lambda states, accrued, step: by_state(states)), (by_return, by_return)],
)
def test_the_value_and_the_returns_are_those_of_plain_enumeration(problem, function, plain):
    returns, shares = enumerated(plain)
    value = morl.evaluate(problem, Stochastic(function))
    spread = morl.return_distribution(problem, Stochastic(function))
    assert value.exact and value.stochastic and spread.exact
    np.testing.assert_allclose(value.value, shares @ returns, rtol=1e-12)
    np.testing.assert_allclose(spread.returns, returns, atol=1e-8)
    np.testing.assert_allclose(spread.probabilities, shares, rtol=1e-9)


def test_a_conditioned_agent_is_exact_for_all_weights_in_a_few_calls(problem):
    calls = []
    agent = morl.Conditioned(lambda o, w: calls.append(1) or by_weights(o, w), stochastic=True)
    found = morl.evaluate_conditioned(problem, agent)
    assert found.exact and len(calls) <= HORIZON + 2
    weights = found.weights[37]
    returns, shares = enumerated(lambda states, *_: by_weights(states, weights[None]))
    np.testing.assert_allclose(found.values[37], shares @ returns, rtol=1e-12)
    alone = morl.evaluate(problem, agent.at(weights))
    assert alone.exact
    np.testing.assert_allclose(alone.value, found.values[37], rtol=1e-12)


def test_a_mixture_weighs_its_policies():
    mixture = Mixture([NEAR, Mixture([NEAR, FAR], [0.5, 0.5]), Plan([0])], [0.2, 0.8, 0])
    value, spread = morl.evaluate(SEA, mixture), morl.return_distribution(SEA, mixture)
    assert value.exact and spread.exact
    np.testing.assert_allclose(value.value, [0.6 * 0.7 + 0.4 * 8.2, -1.8])
    np.testing.assert_allclose(spread.returns, [[0.7, -1], [8.2, -3]])
    np.testing.assert_allclose(spread.probabilities, [0.6, 0.4])


@pytest.mark.parametrize(("criterion", "utility"), [("esr", 0.2 * 1 + 0.8 * 9), ("ser", 2.6**2)])
def test_the_criterion_matters_on_a_deterministic_instance(criterion, utility):
    goal = {"utility": lambda returns: returns[:, 1] ** 2, "criterion": criterion}
    evaluator = AnswerEvaluator(morl.instance_from_dict(SEA), 0, **goal)
    answer = evaluator.measure(Progress([Mixture([NEAR, FAR], [0.2, 0.8])]))
    assert answer.stochastic and answer.utility == pytest.approx(utility)


def test_tables_and_mixtures_are_read_back_from_their_arrays(problem):
    table = morl.tabulate(problem, Stochastic(by_state))
    assert isinstance(table, StochasticTable)
    mixture = Mixture([table, Mixture([Plan([0]), Plan([2, 1])], [0.5, 0.5])], [0.3, 0.7])
    (read,) = policy_arrays.from_arrays(*policy_arrays.to_arrays([mixture]))
    parts = [
        morl.evaluate(problem, p).value for p in (Stochastic(by_state), Plan([0]), Plan([2, 1]))
    ]
    np.testing.assert_allclose(
        morl.evaluate(problem, read).value, [0.3, 0.35, 0.35] @ np.array(parts)
    )
    assert policy_arrays.to_arrays([Mixture([table, Stochastic(by_state)], [0.5, 0.5])]) == ([], {})


@pytest.mark.parametrize("shares", [[0.5, 0.6], [1.2, -0.2], [1.0], [np.nan, 1]])
def test_a_mixture_needs_a_probability_for_each_policy(shares):
    with pytest.raises(InputError, match="probabilities"):
        Mixture([NEAR, FAR], shares)
