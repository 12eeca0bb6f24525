import json

import numpy as np
import pytest

import morl
from morl.benchmarks.tetris import adversary
from morl.benchmarks.tetris.solvers import tuned_policy
from perf.plain.tetris import PlainTetris


@pytest.mark.parametrize("year", [2008, 2009])
def test_the_recorded_games_board_for_board(conformance_data, year):
    traces, parameters = (
        json.loads((conformance_data / "competition" / kind / f"tetris-{year}.json").read_text())
        for kind in ("traces", "parameters")
    )
    games = {keys.pop("id"): keys for keys in parameters["training"]}
    for case in traces["cases"]:
        keys = games[case["training_set"]]
        env = morl.make_env({"domain": "tetris", **keys, "pieces": [case["initial_piece"]]})
        observation, _ = env.reset(seed=0)
        assert observation[-9:].tolist() == case["initial_observation_tail"]
        for step in case["steps"]:
            env.instance.simulator.params.pieces[0] = step["piece"]
            observation, reward, ended, _, _ = env.step(step["action"])
            assert (reward, ended) == (pytest.approx(step["reward"], abs=1e-9), step["terminal"])
            assert ended or "".join(map(str, observation[:-9])) == step["board"]


def test_it_agrees_with_a_plain_implementation_and_with_its_padded_form():
    rng = np.random.default_rng(0)
    keys = {
        "domain": "tetris",
        "width": 5,
        "height": 9,
        "pieces": rng.integers(7, size=99).tolist(),
    }
    env, padded, cleared = morl.make_env(keys), morl.make_env({**keys, "padded": True}), 0
    for _ in range(100):
        plain, ended = PlainTetris(5, 9, keys["pieces"]), False
        env.reset(seed=0), padded.reset(seed=0)
        while not ended:
            action = int(rng.integers(6))
            observation, reward, ended, _, _ = env.step(action)
            assert plain.step(action) == (observation.tolist(), reward, ended)
            cells, mask = padded.step(action)[0][:-9].reshape(2, 28, 12)
            assert cells[mask == 1].tolist() == observation[:-9].tolist()
            cleared += reward
    assert cleared > 5


def test_ranks_follow_the_recorded_values(conformance_data):
    file = conformance_data / "competition" / "traces" / "tetris-2009-adversary.json"
    for case in json.loads(file.read_text())["cases"]:
        values = np.unique(case["values"], return_inverse=True)[1]
        assert [adversary.rank(values, piece) for piece in range(7)] == case["ranks"]


def test_pieces_follow_their_weights_and_the_adversary_makes_games_shorter():
    envs = morl.make_vector_env({"domain": "tetris", "piece_weights": [3, 1, 0, 0, 0, 0, 0]}, 4000)
    assert envs.reset(seed=0)[0][:, -9:-2].mean(0) == pytest.approx(
        [0.75, 0.25, *[0] * 5], abs=0.03
    )
    low = {"domain": "tetris", "width": 6, "height": 8}
    fair, evil = (morl.evaluate({**low, "evilness": e}, tuned_policy()) for e in (0, 0.9))
    assert evil.value < 0.7 * fair.value


def test_the_stored_controller_clears_ten_thousand_rows():
    assert (
        morl.evaluate({"domain": "tetris", "horizon": 250_000}, tuned_policy(), episodes=3).value
        > 10_000
    )


def test_the_compiled_controller_acts_as_the_stepped_one():
    game, policy = (
        {"domain": "tetris", "pieces": [0, 3, 4, 1, 2], "horizon": 900},
        tuned_policy(),
    )
    env, act, total = morl.make_env(game), policy.start(), 0
    observation, _ = env.reset(seed=0)
    for _ in range(900):
        observation, reward, *_ = env.step(act(observation))
        total += reward
    assert morl.evaluate(game, policy).value == total > 0


def test_cross_entropy_learns_from_zero():
    game = {"domain": "tetris", "width": 6, "height": 8}
    found = morl.solve(game, "tetris-cross-entropy", steps=300_000, population=30, elite=5)
    assert found.values[0, 0] > 0.5 * morl.evaluate(game, tuned_policy()).value[0]


def test_an_agent_plays_on_after_its_rewards_stop_counting():
    game = morl.instance_from_dict({"domain": "tetris", "gamma": 0.5})
    assert morl.train(morl.make_agent("tetris-linear", game), game, 5000)[0] > 100
