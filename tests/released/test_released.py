import json
import shutil

import numpy as np
import pandas as pd
import pytest

import morl
from morl.benchmarks.gdl.game import BUNDLED
from morl.benchmarks.trained import read_trained
from morl.experiments.store import ResultStore
from tests.released import freeze

PINS = [json.loads(line) for line in freeze.TRAJECTORIES.read_text().splitlines()]


@pytest.fixture(params=sorted(path.parent.name for path in freeze.HERE.glob("*/expected.json")))
def release(request, tmp_path):
    return shutil.copytree(freeze.HERE / request.param, tmp_path / "release")


def test_the_public_surface_is_the_promised_one():
    promised, now = set(freeze.SURFACE.read_text("utf-8").splitlines()), set(freeze.surface())
    assert not promised - now, "these were promised, and must stay"
    assert not now - promised, "run python -m tests.released.freeze to promise these"
    assert {pin["domain"] for pin in PINS} == set(morl.domains())


# Backward, so as not to compile the same domain as the contract test does in another process.
@pytest.mark.parametrize("pin", PINS[::-1], ids=lambda pin: f"{pin['domain']} {pin['family']}")
def test_rules_do_not_change_without_a_new_version(pin):
    instance = freeze.pinned_instance(pin)
    assert instance.id == pin["id"]
    assert freeze.trajectory(instance) == pytest.approx(pin["sums"], rel=1e-5, abs=1e-5)


def test_instances_and_learners_open(release):
    expected = json.loads((release / "expected.json").read_text())
    assert [each.id for each in morl.load_instances(release / "instances.jsonl")] == expected["ids"]
    policy = morl.load_learner(release / "learner.npz").policy()
    assert morl.evaluate({"domain": "taxi"}, policy).value[0] == pytest.approx(expected["learner"])


def test_results_open_with_their_policies(release):
    then, now = (
        pd.read_csv(release / "results" / "results.csv"),
        morl.load_results(release / "results"),
    )
    numbers = ["steps", "eum", "mul", "additive_epsilon", "hypervolume"]
    np.testing.assert_allclose(now[numbers], then[numbers], atol=1e-9)
    store = ResultStore(release / "results")
    for run in store.read().runs:
        final = run.checkpoints[-1]
        again = morl.evaluate(store.instance(run.instance), store.policies(run.key)[0])
        assert (abs(again.value - final.values[0]) <= 1e-9 + 6 * again.standard_error).all()


def test_a_competition_opens(cli, release):
    assert cli("compete", "verify", release / "competition" / "public").status == 0
    assert cli("compete", "close", release / "competition").status == 0
    assert "random" in (release / "competition" / "public" / "leaderboard.html").read_text()


def test_newer_formats_are_refused(cli, release):
    for file in (*release.rglob("*.json"), release / "instances.jsonl"):
        file.write_text(file.read_text().replace('"format": 1', '"format": 99'))
    arrays = dict(np.load(release / "learner.npz"))
    arrays["header"] = np.array(json.dumps({**json.loads(arrays["header"].item()), "format": 99}))
    np.savez(release / "learner.npz", **arrays)
    readers = {
        "instances.jsonl": morl.load_instances,
        "results": morl.load_results,
        "learner.npz": morl.load_learner,
    }
    for name, read in readers.items():
        with pytest.raises(morl.InputError, match=r"format 99.*upgrade"):
            read(release / name)
    assert "format 99" in cli("compete", "close", release / "competition").err


def test_the_wheel_holds_the_data_files(cli):
    assert len(BUNDLED) == 4 and read_trained("tetris")["seed"] == 0
    assert morl.instance_from_dict({"domain": "vgdl", "game": "zelda"}).game.text
    assert "zintgraf2015" in cli("list").out
