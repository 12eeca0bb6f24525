import numpy as np
import pytest
from scipy import sparse

import morl
from tests.reference.oracles import assert_earned_in_gymnasium


def test_a_front_holds_for_one_discount_only():
    prizes = morl.instance_from_dict({"domain": "tabular"})
    assert morl.reference_front(prizes).values.tolist() == [[3, -3], [1, -1]]
    assert morl.reference_front(prizes.replace(gamma=0.5)).values.tolist() == [[1, -1]]


def test_a_gamble_is_worth_its_mean_and_not_its_lucky_rollout():
    transitions, rewards = np.zeros((3, 1, 3)), np.zeros((3, 1, 3, 2))
    transitions[0, 0, 1:], rewards[0, 0, 1:] = [0.9, 0.1], [(1, 0), (0, -1)]
    gamble = morl.instance_from_arrays(transitions, rewards, terminal=[1, 2])
    assert morl.reference_front(gamble).values == pytest.approx(np.array([[0.9, -0.1]]))
    found = morl.solve(gamble, "random-archive", steps=100)
    assert (found.claimed.tolist(), found.values.round(9).tolist()) == ([[1, 0]], [[0.9, -0.1]])


def test_the_first_reward_is_not_discounted_in_any_episode():
    steps = [(0, 0, 1, 1, (0, -1)), (1, 0, 2, 1, (0, -1)), (2, 0, -1, 1, (8, -1))]
    chain = morl.instance_from_dict({"domain": "tabular", "outcomes": steps, "gamma": 0.5})
    found = morl.solve(chain, "linear-q", steps=9)
    assert found.values.tolist() == found.claimed.tolist() == [[2, -1.75]]


@pytest.mark.parametrize("d", [1, 2, 4])
def test_own_arrays_match_value_iteration(tmp_path, d):
    rng = np.random.default_rng(d)
    transitions, rewards = rng.dirichlet(np.full(6, 0.3), (6, 3)), rng.normal(size=(6, 3, d))
    start, weights = rng.dirichlet(np.ones(6)), rng.dirichlet(np.ones(d), 50).T
    instance = morl.instance_from_arrays(transitions, rewards, start=start, gamma=0.8, horizon=None)
    values = np.zeros((6, 50))
    for _ in range(200):
        values = (rewards @ weights + 0.8 * transitions @ values).max(axis=1)
    front = morl.reference_front(instance, "convex")
    assert (front.values @ weights).max(axis=0) == pytest.approx(
        start @ values, abs=front.error + 1e-9
    )
    assert front.error <= 1e-4 * (d > 1)
    assert_earned_in_gymnasium(instance, front.policies[0], front.values[0], 100)
    morl.save_instances(instance, tmp_path / "own.json")
    assert morl.load_instances(tmp_path / "own.json") == [instance]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"transitions": np.full((2, 1, 2), 0.4)}, "action 0 in state 0 add up to 0.8"),
        ({"transitions": [[[1, 0]], [[0, 0]]]}, "list it in terminal"),
        ({"transitions": np.ones((1, 2, 2))}, r"\(states, actions, states\)"),
        ({"rewards": np.ones((3, 1, 2))}, r"shape \(2, 1, d\)"),
        ({"rewards": [[[1, np.nan]], [[0, 0]]]}, r"rewards\[0, 0, 1\] is not finite"),
        ({"start": 2}, "0 to 1"),
        ({"start": [0.5, 0.1]}, "add up to 0.6"),
        ({"names": ["a"]}, "2 distinct names"),
    ],
)
def test_bad_arrays_are_explained(changes, complaint):
    given = {"transitions": np.full((2, 1, 2), 0.5), "rewards": np.ones((2, 1, 2)), **changes}
    with pytest.raises(morl.InputError, match=complaint):
        morl.instance_from_arrays(**given)


def test_sparse_transitions_give_the_instance_of_dense_ones():
    rng = np.random.default_rng(0)
    dense = rng.random((6, 3, 6)) * (rng.random((6, 3, 6)) < 0.4) + np.eye(6)[:, None]
    dense /= dense.sum(axis=2, keepdims=True)
    keys = {"rewards": rng.normal(size=(6, 3, 2)), "terminal": [4], "gamma": 0.9}
    forms = (
        sparse.coo_array(dense),
        sparse.csr_matrix(dense.reshape(18, 6)),
        [sparse.csc_array(dense[:, action]) for action in range(3)],
    )
    assert {morl.instance_from_arrays(form, **keys) for form in forms} == {
        morl.instance_from_arrays(dense, **keys)
    }
    with pytest.raises(morl.InputError, match=r"need the shape \(6, 6\), not \(6, 5\)"):
        morl.instance_from_arrays([forms[2][0], forms[2][1][:, :5]], **keys)


def test_a_long_sparse_chain_is_packed_saved_and_solved(tmp_path):
    n = 60_000  # walk on at no cost, or leave with a prize that grows to 5
    after = np.column_stack([np.arange(1, n + 1).clip(max=n - 1), np.full(n, n - 1)]).ravel()
    moves = sparse.csr_array((np.ones(2 * n), (np.arange(2 * n), after)))
    rewards = np.column_stack([np.zeros(n), np.arange(n).clip(max=5)])
    chain = morl.instance_from_arrays(moves, rewards, terminal=[n - 1], gamma=0.9, horizon=50)
    morl.save_instances(chain, tmp_path / "chain.json")
    [loaded] = morl.load_instances(tmp_path / "chain.json")
    assert loaded.packed and loaded == chain and loaded.shape == (n, 2)
    assert morl.reference_front(loaded).values.item() == pytest.approx(5 * 0.9**5)
    with pytest.raises(morl.InputError, match="packed is damaged"):
        chain.replace(packed={"n_objectives": 1, "records": "AAAA"})
