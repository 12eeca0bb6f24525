import gymnasium
import numpy as np
import pytest
from scipy.optimize import minimize

import morl
from morl.benchmarks import MOMountainCar
from morl.benchmarks.mo_mountain_car import front as cars
from morl.benchmarks.mo_mountain_car.extremals import Extremals
from morl.core.policy_arrays import from_arrays, to_arrays
from tests.reference.oracles import assert_policies_earn

pytestmark = pytest.mark.filterwarnings("ignore:.*is the best known")


@pytest.fixture
def short_search(monkeypatch):
    monkeypatch.setattr(cars, "SEARCH_STEPS", 5 * 10**6)


def car(**keys):
    return morl.instance_from_dict({"domain": "mo-mountain-car", **keys})


def moved(x, v, force):
    v = np.clip(v + force - 0.0025 * np.cos(3 * x), -0.07, 0.07)
    x = np.clip(x + v, -1.2, 0.6)
    return x, np.where((x == -1.2) & (v < 0), 0, v)


def plain_search(start, power, price, horizon):
    """The least time + price × pushes, keeping the cheapest state in each cell of a fine grid."""
    x, v, cost, best = np.array([start]), np.zeros(1), np.zeros(1), np.inf
    for _ in range(horizon):
        push = np.repeat([-1, 0, 1], len(x))
        x, v = moved(np.tile(x, 3), np.tile(v, 3), power * push)
        cost = np.tile(cost, 3) + price * abs(push) + (x < 0.5)
        best = cost[x >= 0.5].min(initial=best)
        order = np.flatnonzero(x < 0.5)[(cost - 0.01 * abs(v))[x < 0.5].argsort()]
        cells = (x[order] // 0.015) * 1000 + v[order] // 0.0015
        kept = order[np.unique(cells, return_index=True)[1]]
        x, v, cost = x[kept], v[kept], cost[kept]
    return best


def test_from_one_start_a_search_over_all_actions_does_little_better(short_search):
    keys = {"rewards": ["time", "move"], "power": 0.0016, "horizon": 90}
    front = morl.reference_front(instance := car(start_range=(-0.55, -0.55), **keys))
    assert front.standard_errors is None
    assert_policies_earn(instance, front)
    assert [-90, 0] in front.values.tolist()
    for price in 0, 0.3:
        found = -(front.values @ [1, price]).max()
        assert found <= 1.02 * plain_search(-0.55, 0.0016, price, 90) < 90


def test_direct_minimisation_saves_little_more_fuel(short_search):
    keys = {"rewards": ["time", "fuel"], "continuous": True, "power": 0.0016, "horizon": 70}
    front = morl.reference_front(instance := car(start_range=(-0.5, -0.5), **keys))
    assert_policies_earn(instance, front)
    steps = 60

    def past_the_goal(pushes):
        x, v = np.full(len(pushes), -0.5), 0.0
        for push in pushes.T:
            x, v = moved(x, v, 0.0024 * push)
        return x - 0.45

    arrival = {
        "type": "ineq",
        "fun": lambda u: past_the_goal(u[None]),
        "jac": lambda u: (past_the_goal(u + 1e-7 * np.eye(steps)) - past_the_goal(u[None])) / 1e-7,
    }
    first = np.where(np.arange(steps) < 22, -0.9, 0.9)
    least = minimize(
        lambda u: u @ u, first, jac=lambda u: 2 * u, bounds=[(-1, 1)] * steps, constraints=arrival
    )
    assert least.success
    assert -front.values[front.values[:, 0] > -steps, 1].max() == pytest.approx(least.fun, rel=0.02)


@pytest.mark.parametrize("preset", ["3d", "continuous"])
def test_stored_policies_earn_their_estimates(short_search, preset):
    instance = MOMountainCar(preset=preset).instance(0).replace(horizon=120, gamma=0.99)
    with pytest.warns(UserWarning, match="best known"):
        front = morl.reference_front(instance)
    assert front.error == np.inf
    assert front.values[0, 0] > -0.95 * instance.discounted_length
    assert (front.values != front.selection).any()
    rows = [0, len(front) // 2]
    stored = from_arrays(*to_arrays([front.policies[row] for row in rows]))
    for row, policy in zip(rows, stored, strict=True):
        found = morl.evaluate(instance, policy, episodes=300)
        noise = np.hypot(found.standard_error, front.standard_errors[row])
        assert (abs(found.value - front.values[row]) <= 4 * noise).all()


def test_what_cannot_be_searched_or_played_is_refused():
    with pytest.raises(morl.TooLargeError, match="10,000 steps"):
        morl.reference_front(car(horizon=10**6))
    with pytest.raises(morl.InputError, match=r"shape \(2, 7\)"):
        Extremals(np.zeros(1), np.zeros((1, 7)), 0.0025, 1.0, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("id", "least_time"), [("mo-mountaincar-v0", 98), ("mo-mountaincarcontinuous-v0", 66)]
)
def test_the_original_pays_an_ids_front(peer, monkeypatch, id, least_time):
    peer("mo_gymnasium")
    monkeypatch.setattr(cars, "SEARCH_STEPS", cars.SEARCH_STEPS // 3)
    front = morl.reference_front(morl.instance_from_gymnasium(id, gamma=1))
    assert -least_time < front.values[0, 0]
    env = gymnasium.make(id, disable_env_checker=True)
    for row in 0, len(front) // 2:
        returns = np.zeros((60, front.values.shape[1]))
        for seed, total in enumerate(returns):
            act, observation, ended = front.policies[row].start(), env.reset(seed=seed)[0], [False]
            while not any(ended):
                observation, reward, *ended, _ = env.step(act(observation))
                total += reward
        noise = np.hypot(returns.std(axis=0) / 60**0.5, front.standard_errors[row])
        assert (abs(returns.mean(axis=0) - front.values[row]) <= 4 * noise).all()
