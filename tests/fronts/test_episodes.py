"""Logs with a row for each episode, against pandas' own means."""

import json

import numpy as np
import pandas as pd
import pytest

import morl
from morl.errors import InputError
from morl.results.store import ResultStore

WEIGHTS = np.array([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])
RETURNS = (WEIGHTS * [40, 20])[:, None] + np.random.default_rng(0).normal(size=(3, 4, 2))
MEANS, ERRORS = RETURNS.mean(axis=1), RETURNS.std(axis=1, ddof=1) / 2
LOG = pd.DataFrame(
    {
        "episode": [*range(4)] * 3,
        "policy": np.repeat(["greedy", "even", "thrifty"], 4),
        "w_fuel": WEIGHTS[:, 1].repeat(4),
        "w_gold": WEIGHTS[:, 0].repeat(4),
        "return_gold": RETURNS[..., 0].ravel(),
        "return_fuel": RETURNS[..., 1].ravel(),
    }
)
VECTORS = pd.DataFrame(
    {"weights": WEIGHTS.repeat(4, axis=0).tolist(), "returns": np.concatenate(RETURNS).tolist()}
)


@pytest.mark.parametrize(
    ("log", "weighted"),
    [
        (LOG, True),
        (LOG.drop(columns="policy"), True),
        (LOG.drop(columns=["policy", "episode"]), True),
        (LOG.drop(columns=["w_gold", "w_fuel"]), False),
        (LOG.drop(columns=["w_gold", "w_fuel", "episode"]), False),
        (LOG.sort_values("episode", kind="stable"), True),
        (LOG.assign(episode=range(12), seed=range(100, 112)), True),
        (LOG.assign(steps=[7, 9, 8, 7, 3, 4, 4, 3, 5, 5, 6, 5], won=[True, False] * 6), True),
        (LOG.assign(timesteps=[7] * 4 + [9] * 4 + [12] * 4, total_return=1.5), True),
        (LOG.assign(outcome=["goal", "goal", "crash"] * 4, length=range(12)), True),
        (LOG.rename(columns={"return_gold": "gold", "return_fuel": "fuel"}).assign(time=2.5), True),
        (VECTORS, True),
    ],
)
def test_episodes_become_points(read, log, weighted):
    fronts = read(log.to_csv(index=False))
    np.testing.assert_allclose(fronts["front"], MEANS)
    np.testing.assert_allclose(fronts.standard_errors["front"], ERRORS)
    assert {n: w.tolist() for n, w in fronts.weights.items()} == (
        {"front": WEIGHTS.tolist()} if weighted else {}
    )


def test_episodes_in_arrays_and_nested_lists(read, tmp_path):
    np.savez(tmp_path / "a.npz", weights=WEIGHTS, returns=RETURNS)
    nested = [
        {"weights": [*w], "returns": r.tolist()} for w, r in zip(WEIGHTS, RETURNS, strict=True)
    ]
    for fronts in morl.read_fronts(tmp_path / "a.npz"), read(json.dumps(nested), "a.json"):
        np.testing.assert_allclose(fronts["a"], MEANS)
        np.testing.assert_allclose(fronts.weights["a"], WEIGHTS)


def test_weights_and_errors_follow_their_objectives(read):
    fronts = read(VECTORS.to_csv(), objectives="returns_1,returns_0")
    np.testing.assert_allclose(fronts.weights["front"], WEIGHTS[:, ::-1])
    fronts = read("gold,fuel,fuel_sem,gold_sem\n1,5,0.5,0.1\n2,4,0.4,0.2\n")
    assert fronts.standard_errors["front"].tolist() == [[0.1, 0.5], [0.2, 0.4]]


def test_weights_are_compared_as_numbers(read):
    log = "episode,w0,w1,a,b\n0,0.3,0.7,1,4\n1,0.30000000000000004,.70,3,2\n0,1,0,5,0\n"
    assert read(log)["front"].tolist() == [[2, 3], [5, 0]]
    with pytest.raises(InputError, match="line 2, column 2"):
        read(log.replace("0,0.3,", "0,nan,"))


def test_a_policy_with_one_episode_is_not_taken_for_exact(read):
    fronts = read("policy,episode,a,b\nx,0,1,0\nx,1,3,4\ny,0,5,-1\n")
    np.testing.assert_allclose(fronts.standard_errors["front"], [[1, 2], [2**0.5, 8**0.5]])


def test_episodes_of_the_training_mark_checkpoints(read):
    log = LOG.assign(episode=100 * LOG["episode"] + 100).drop(columns="policy")
    np.testing.assert_allclose(read(log.to_csv())["400"], RETURNS[:, 3])


def test_logs_of_other_things_are_named(read):
    with pytest.raises(InputError, match="Monitor log of Stable-Baselines3"):
        read('#{"t_start": 1.0}\nr,l,t\n3.5,20,0.1\n4.0,25,0.3\n')
    steps = "".join(f"{episode},{step},0,-1\n" for episode in (0, 1) for step in range(5))
    with pytest.raises(InputError, match="each step of an episode"):
        read("episode,step,reward_0,reward_1\n" + steps)


def test_stable_baselines_evaluations(tmp_path):
    returns = [[1.0, 4.0], [5.0, 6.0]]
    np.savez(tmp_path / "e.npz", timesteps=[50, 99], results=returns, ep_lengths=[[7, 8], [9, 9]])
    fronts = morl.read_fronts(tmp_path / "e.npz")
    assert {name: points.tolist() for name, points in fronts.items()} == {
        "50": [[2.5]],
        "99": [[5.5]],
    }


def test_score_and_import_agree_on_a_log_with_checkpoints(cli, workspace):
    worse = LOG.assign(return_gold=LOG["return_gold"] - 3, return_fuel=LOG["return_fuel"] - 3)
    log = pd.concat([worse.assign(timesteps=50), LOG.assign(timesteps=90)])
    log.assign(return_fuel=-log["return_fuel"]).to_csv("log.csv", index=False)
    options = "log.csv", "--minimise", "return_fuel"
    scored = pd.DataFrame(json.loads(cli("score", *options, "--json").out))
    assert scored["preference_regret"].tolist() == pytest.approx(
        (WEIGHTS @ MEANS.T).max(axis=1).mean() - (WEIGHTS * MEANS).sum(axis=1).mean() + [3, 0]
    )
    assert scored["value_standard_error"].tolist() == pytest.approx([ERRORS.max()] * 2)
    assert "Preference" in cli("score", *options, "--latex").out

    assert cli("import", *options, "--out", "out").status == 0
    [run] = ResultStore("out").read().runs
    np.testing.assert_allclose(run.checkpoints[-1].standard_errors, ERRORS)
    rows = morl.load_results("out")
    assert (rows["steps"].tolist(), {*rows["values"]}) == ([50, 90], {"claimed"})
    for column in "eum", "eum_standard_error", "preference_regret", "value_standard_error":
        assert rows[column].tolist() == pytest.approx(scored[column].tolist())


def test_the_luck_of_many_equal_policies_is_measured(cli, tmp_path):
    returns = np.random.default_rng(1).normal(0.5, 0.3, (400, 2))
    log = pd.DataFrame(returns, columns=["a", "b"]).assign(policy=np.arange(400) // 4)
    log.assign(episode=np.arange(400) % 4).to_csv(tmp_path / "log.csv", index=False)
    result = cli("score", tmp_path / "log.csv", "--json")
    luck = float(result.err.partition("EUM is ")[2].split()[0])
    assert json.loads(result.out)[0]["eum"] - luck == pytest.approx(0.5, abs=0.12)
    LOG.to_csv(tmp_path / "clear.csv")
    assert "luckiest" not in cli("score", tmp_path / "clear.csv").err
