import sys

import numpy as np
import pytest

import morl
from morl.core.policy import policy_from_arrays
from morl.core.registry import SOLVERS
from morl.core.solver import Task
from morl.evaluation.episodes import visited_states
from morl.solving.running import run_solver

GAME = """BasicGame
  SpriteSet
    prize > Resource img=gem color=ffff00
    pit > Immovable img=tile color=ff0000
    avatar > MovingAvatar img=disc color=00ffff
  InteractionSet
    avatar EOS > stepBack
    prize avatar > killSprite scoreChange=1
    avatar pit > killSprite scoreChange=-1
  TerminationSet
    SpriteCounter stype=prize win=True
    SpriteCounter stype=avatar
  LevelMapping
    * > prize
    o > pit
"""
FILES = {
    "game": {"name": "g", "text": GAME},
    "level": {"name": "l", "text": "o   \nA  *\n    \n  * "},
}
LEVEL = {"domain": "vgdl", **FILES, "horizon": 30}
QUICK = {
    "steps": 4000,
    "learning_starts": 200,
    "target_every": 200,
    "exploration_fraction": 0.5,
    "learning_rate": 5e-4,
    "gamma": 0.9,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [("dqn", QUICK), ("dueling-per-dqn", QUICK), ("a2c", {"steps": 24_000, "gamma": 0.9})],
)
def test_each_learns_from_pixels_to_beat_random(peer, name, settings):
    peer("tianshou")
    found, random = morl.solve(LEVEL, name, **settings), morl.solve(LEVEL, "random", steps=1)
    assert found.values[0, 0] > random.values[0, 0] + 1
    policy = found.policies[0]
    stored = policy_from_arrays(policy.kind, policy.to_arrays())
    assert morl.evaluate(LEVEL, stored).value == morl.evaluate(LEVEL, policy).value


@pytest.mark.slow
def test_they_run_through_the_runner_on_flat_observations(peer, tmp_path):
    peer("tianshou")
    tables = [{"domain": "cart-pole", "count": 1}, {"domain": "taxi", "count": 1, "horizon": 20}]
    keys = {"steps": 1200, "checkpoints": 2, "episodes": 2, "solvers": ["dqn", "a2c"]}
    assert (
        morl.run({**keys, "benchmarks": tables}, tmp_path, jobs=1).query("final")["eum"].count()
        == 4
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dqn", "dueling-per-dqn", "a2c"])
def test_they_make_no_illegal_move(peer, name):
    """Such a move leaves the board as it is, and a game has at most nine legal turns."""
    peer("tianshou")
    game = morl.instance_from_dict({"domain": "gdl"})
    task = Task(game, [1200], 0)
    found, (final,) = run_solver(SOLVERS[name](), task)
    assert final.episodes >= final.online_steps // 9
    assert max(len(visited_states(game, found.policies[0], seed)) for seed in range(30)) <= 10


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dqn", "a2c"])
def test_they_learn_and_are_judged_in_batches(peer, name, monkeypatch):
    """The observations are dictionaries, and most episodes end at the horizon."""
    peer("tianshou")
    from morl.algorithms.deep.network import Network

    rows, forward = [], Network.forward

    def counted(network, observations, *args, **keywords):
        rows.append(len(observations))
        return forward(network, observations, *args, **keywords)

    monkeypatch.setattr(Network, "forward", counted)
    bottles = morl.instance_from_dict({"domain": "breakable-bottles", "horizon": 10})
    task = Task(bottles, [600], 0)
    (answer,) = SOLVERS[name](actors=6, hidden=8, weights=[1, 1, 1]).run(task)
    assert (task.steps, min(rows)) == (600, 6)
    rows.clear()
    morl.evaluate(bottles, answer.policies[0], episodes=50)
    assert (rows[0], len(rows)) == (50, 10)


@pytest.mark.slow
def test_a_policy_in_the_released_form_takes_one_observation_or_many(peer):
    """Its three layers pass on two numbers, and it takes the action of the greater."""
    peer("torch")
    layer = [1, 0, 0, 1, 0, 0]
    keys = {"weights": np.float32([*layer, *layer, *layer, 0, 0, 0]), "shape": [2], "scale": [1, 1]}
    keys |= {"n_actions": 2, "hidden": 2, "dueling": False, "samples": False, "epsilon": 0.0}
    act = policy_from_arrays("deep", {key: np.array(each) for key, each in keys.items()}).start(0)
    assert (act(np.array([3, 1])), act([1, 3]), act([1, 3], np.array([True, False]))) == (0, 1, 0)
    assert act(np.array([[3, 1], [1, 3], [2, 5]])).tolist() == [0, 1, 1]


@pytest.mark.slow
def test_the_step_that_resets_an_actor_is_not_remembered(peer):
    data = peer("tianshou.data")
    from morl.algorithms.deep.actors import Actors

    task = Task(morl.instance_from_dict({"domain": "cart-pole", "horizon": 15}), [1000], 0)
    actors, memory = (
        Actors(SOLVERS["dqn"](hidden=2), task, 3, False),
        data.VectorReplayBuffer(999, 3),
    )
    for turn in range(60):
        actors.step(np.array([0, 1, turn % 2]), memory)
    rows = memory.sample_indices(0)
    assert len(rows) == task.steps < 180
    going_on = rows[memory.next(rows) != rows]
    assert (memory.obs_next[going_on] == memory.obs[going_on + 1]).all()
    assert memory.terminated.any() and memory.truncated.any()


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tianshou", None)
    with pytest.raises(morl.UnsupportedError, match=r"pip install .morl-bench\[deep\]"):
        morl.solve(LEVEL, "dqn")
