import sys

import pytest

import morl
from morl.core.policy import policy_from_arrays
from morl.core.registry import SOLVERS
from morl.core.solver import Task
from morl.reference.episodes import visited_states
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


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tianshou", None)
    with pytest.raises(morl.UnsupportedError, match=r"pip install .morl-bench\[deep\]"):
        morl.solve(LEVEL, "dqn")
