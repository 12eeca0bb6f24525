import itertools
import math

import numpy as np
import pytest

import morl
from morl import metrics
from morl.evaluation.returns.utility import CheckedUtility
from morl.reference.mixing.hull import Hull
from morl.reference.mixing.named import best_mixture
from tests.reference.occupancy import best_of_all, random_instance
from tests.reference.return_oracles import space_traders

CONCAVE_SEA = morl.instance_from_gymnasium("deep-sea-treasure-concave-v0", gamma=1)
IN_TEN_STEPS = metrics.Constrained(maximise=0, at_least={1: -10})
SEEDS = range(12)


def drawn(seed, **keys):
    return random_instance(seed, d=2 + seed % 3, branches=1 + (seed % 4 > 0), **keys)


def one_step(*rewards):
    outcomes = [(0, action, -1, 1, each) for action, each in enumerate(rewards)]
    return {"domain": "tabular", "outcomes": outcomes}


def checked(instance, utility):
    """The optimum, whose policy is a small mixture that earns what is said."""
    best = morl.optimal_policy(instance, utility, "ser")
    earned = morl.evaluate(instance, best.policy)
    assert earned.exact and len(best.policy.policies) <= len(earned.value) + 1
    np.testing.assert_allclose(best.value, earned.value, atol=1e-9)
    assert utility(earned.value[None])[0] == pytest.approx(best.utility, abs=1e-9)
    return best


def declared(function):
    def concave(returns):
        return function(returns)

    concave.concave = True
    return concave


@pytest.mark.parametrize("seed", SEEDS)
def test_fair_optima_are_those_of_the_programme_over_occupancies(seed):
    instance = drawn(seed)
    d = instance.n_objectives
    weights, offset = 0.6 ** np.arange(d), np.linspace(0, 0.3, d)
    orders = np.array(list(itertools.permutations(weights)))
    for utility, slopes, offsets in (
        (metrics.Egalitarian(offset=offset), np.eye(d), offset),
        (metrics.Egalitarian(objectives=[d - 1, 0]), np.eye(d)[[-1, 0]], 0),
        (metrics.GeneralisedGini(weights), orders, 0),
        (metrics.PMean(1), np.ones(d) / d, 0),
    ):
        best = checked(instance, utility)
        assert best.utility == pytest.approx(best_of_all(instance, slopes, offsets)[0], abs=1e-9)
        assert best.error == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_constrained_optima_and_multipliers_are_those_of_the_programme(seed):
    instance, rng = drawn(seed), np.random.default_rng(seed)
    axes = np.eye(instance.n_objectives)
    tops = np.array([best_of_all(instance, axis)[0] for axis in axes])
    for share in 0.3, 0.6, 0.8, 0.95, 1.1:
        at_least = dict(enumerate(share * tops * rng.uniform(0.95, 1, len(tops))))
        del at_least[0]
        goal = metrics.Constrained(0, at_least)
        if expected := best_of_all(instance, axes[0], at_least=at_least):
            best = checked(instance, goal)
            assert (best.utility, best.error) == (pytest.approx(expected[0], abs=1e-9), 0)
            assert list(best.multipliers.values()) == pytest.approx(expected[1], abs=1e-7)
            continue
        nearest = best_of_all(instance, axes[1:], -np.array(list(at_least.values())))[0]
        with pytest.raises(morl.InputError, match="no policy meets") as refusal:
            morl.optimal_policy(instance, goal)
        assert float(str(refusal.value).split()[-1]) == pytest.approx(-nearest, rel=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_smooth_optima_have_no_better_point_along_their_tangent(seed):
    instance = drawn(seed)
    for p in 0, 0.5, -3, -60:
        best = checked(instance, metrics.PMean(p))
        slopes = (best.value / best.utility) ** (p - 1) / instance.n_objectives
        assert best.error < 1e-6
        assert best_of_all(instance, slopes)[0] == pytest.approx(best.utility, rel=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_thresholds_are_met_in_their_order(seed):
    instance, axes = random_instance(seed), np.eye(3)
    tops = np.array([best_of_all(instance, axis)[0] for axis in axes])
    for shares in (0.5, 0.5), (0.9, 0.99), (1.2, 0.1):
        first, second = thresholds = tops[:2] * shares
        mild = checked(instance, metrics.ThresholdedLexicographic(thresholds, priority=1.2))
        corners = np.array([[a, b, 1] for a in (0, 1.44) for b in (0, 1.2)])
        expected = best_of_all(instance, corners, -corners[:, :2] @ thresholds)[0]
        assert (mild.utility, mild.error) == pytest.approx((expected, 0), abs=1e-9)
        first = min(first, tops[0] - 1e-11)
        second = min(second, best_of_all(instance, axes[1], at_least={0: first})[0] - 1e-11)
        last = best_of_all(instance, axes[2], at_least={0: first, 1: second})[0]
        steep = morl.optimal_policy(instance, metrics.ThresholdedLexicographic(thresholds), "ser")
        assert steep.value[2] == pytest.approx(last, abs=1e-6)
        assert (steep.value[:2] > np.array([first, second]) - 1e-9).all()


@pytest.mark.parametrize(
    ("rewards", "meals"),
    [
        ([(4, 0), (0, 8)], 2),
        ([(5, 0), (0, 10)], 2),  # wood for a third meal leaves two fish
        ([(1.8, 0), (0, 12)], 1.2),  # wood for two meals, and fish for little over one
    ],
)
def test_meals_are_whole(rewards, meals):
    best = checked(one_step(*rewards), metrics.FishwoodMeals())
    assert (best.utility, best.error) == pytest.approx((meals, 0))


def test_a_convex_utility_gains_nothing_by_mixing():
    best = checked(one_step((4, 0), (3, 3), (0, 5)), metrics.PMean(2))
    assert (best.utility, best.error) == pytest.approx((5 / math.sqrt(2), 0))


def test_an_amount_that_is_always_zero():
    best = checked(one_step((4, 0, 0), (0, 5, 0)), metrics.Nash())
    assert (best.utility, best.error) == (0, 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_users_concave_function_is_proven_only_if_it_is_declared(seed):
    instance = drawn(seed, horizon=3)
    expected = best_of_all(instance, np.eye(instance.n_objectives))[0]

    def least(returns):
        return returns.min(axis=1)

    plain, proven = checked(instance, least), checked(instance, declared(least))
    assert plain.utility == pytest.approx(expected, rel=1e-6) and plain.error == math.inf
    assert proven.utility - 1e-8 <= expected <= proven.utility + proven.error + 1e-8
    assert proven.error < 1e-6
    nash = morl.optimal_policy(instance, "nash", "ser").utility
    for same in (lambda g: np.exp(np.log(g).mean(axis=1))), (lambda g: metrics.Nash()(g)):
        assert checked(instance, same).utility == pytest.approx(nash, rel=1e-6)
    product = checked(instance, lambda returns: returns.prod(axis=1))  # which is not concave
    assert product.utility == pytest.approx(nash**instance.n_objectives, rel=1e-6)


@pytest.mark.parametrize("wrap", [declared, lambda function: function])
def test_a_target_under_the_front_is_reached(wrap):
    instance = one_step((4, 1), (1, 4), (0, 0), (3, 3))
    best = checked(instance, wrap(lambda returns: -((returns - [1, 1.5]) ** 2).sum(axis=1)))
    np.testing.assert_allclose(best.value, [1, 1.5], atol=1e-3)
    assert best.utility + best.error >= -1e-9


def test_a_logarithm_may_be_infinite_at_each_vertex():
    best = checked(one_step((4, 0), (0, 2)), lambda returns: np.log(returns).sum(axis=1))
    assert best.utility == pytest.approx(math.log(2))


def test_no_function_gets_less_than_a_deterministic_policy_earns():
    def needle(returns):
        return returns[:, 0] + 100 * (abs(returns - [1, 1]).max(axis=1) < 1e-9)

    best = checked(one_step((4, 0), (1, 1), (0, 4)), needle)
    assert best.utility >= 101 and best.error == math.inf


def test_a_false_declaration_is_refused():
    with pytest.raises(morl.InputError, match="declared concave, but at"):
        morl.optimal_policy(one_step((4, 0), (0, 3)), declared(lambda g: g.max(axis=1)), "ser")


def test_known_optima():
    sea = checked(CONCAVE_SEA, IN_TEN_STEPS)
    assert (sea.utility, sea.error) == pytest.approx((62.5, 0))
    assert sea.multipliers == pytest.approx({1: 123 / 18})
    plain = morl.optimal_policy(CONCAVE_SEA, IN_TEN_STEPS, deterministic=True)
    assert (plain.utility, plain.error, plain.policy.deterministic) == (16, 0, True)
    for goal in metrics.Constrained(1, {0: 0.88}), metrics.ThresholdedLexicographic([0.88]):
        best = checked(space_traders(), goal)
        assert (best.utility, best.error) == pytest.approx((-11.2, 0))


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
def test_a_bound_at_the_edge_of_the_hull_is_met_in_any_unit(scale):
    instance = one_step((5, -3 * scale), (4, -2 * scale), (1, -scale))
    for bound, expected in (-1, 1), (-2, 4), (-2.5, 4.5), (-7, 5):
        best = checked(instance, metrics.Constrained(0, {1: bound * scale}))
        assert (best.utility, best.error) == pytest.approx((expected, 0))


def test_a_constraint_on_the_regulator_has_its_closed_form():
    """In one step from 0, action a earns −(a − 1)² − εa² and −(a + 1)² − εa² at the next."""
    keys = {"dynamics": [[1]], "controls": [[1]], "goals": [[1], [-1]], "start": [0]}
    keys |= {"state_costs": [[[1]], [[1]]], "action_costs": [[[0.5]], [[0.5]]]}
    instance = {"domain": "regulator", "gamma": 1, "horizon": 2, **keys}
    best = checked(instance, metrics.Constrained(0, {1: -2.5}))
    a = (-2 + math.sqrt(4 + 3)) / 3  # 1 + (a + 1)² + a² / 2 = 2.5
    assert best.utility == pytest.approx(-1 - (a - 1) ** 2 - a**2 / 2, abs=1e-9)
    assert best.error == 0
    assert best.multipliers[1] == pytest.approx((2 - 3 * a) / (2 + 3 * a), rel=1e-4)


def test_a_constraint_on_means_has_no_other_criterion():
    with pytest.raises(morl.InputError, match="its criterion is 'ser'"):
        morl.optimal_policy(CONCAVE_SEA, IN_TEN_STEPS, "esr")
    with pytest.raises(morl.InputError, match="only the objectives 0 to 1"):
        morl.optimal_policy(CONCAVE_SEA, metrics.Constrained(0, {2: 1}))
    with pytest.raises(morl.InputError, match=r"no deterministic policy meets.*misses by 0.5"):
        morl.optimal_policy(CONCAVE_SEA, metrics.Constrained(0, {1: -0.5}), deterministic=True)


@pytest.mark.parametrize(
    "utility",
    [
        metrics.Egalitarian(),
        metrics.Nash(),
        metrics.GeneralisedGini(),
        metrics.Constrained(0, {1: 3}),
    ],
)
def test_an_inexact_convex_set_passes_its_error_on(utility):
    """It lacks (3, 3), and so loses 1 at equal weights."""
    best = checked(one_step((4, 0), (3, 3), (0, 4)), utility).utility
    for error in 1.0, math.inf:
        hull = Hull(np.array([[4.0, 0], [0, 4]]), (), error)
        found = best_mixture(hull, CheckedUtility(utility))
        earned = utility(hull.point(found.shares))
        assert earned < best - 0.9 and best - 1e-9 <= earned + found.error
        assert math.isinf(found.error) == math.isinf(error)
