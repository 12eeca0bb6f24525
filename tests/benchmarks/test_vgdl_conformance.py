import json

import pytest

import morl
from morl.benchmarks.vgdl import layout
from morl.benchmarks.vgdl.generators import GENERATORS

pytestmark = pytest.mark.filterwarnings("ignore:.*line")


def record_at(state, kind, handle=0):
    return state[handle : handle + layout.words_of(kind)].view(layout.dtype_of(kind))[0]


def row_of(state, block):
    head = record_at(state, layout.Head)
    avatar = record_at(state, layout.Sprite, head.avatar)
    return [avatar.x // block, avatar.y // block, avatar.x, avatar.y, head.score, head.population]


@pytest.mark.parametrize("setting", ["native", "block10"])
@pytest.mark.parametrize("name", GENERATORS)
def test_gvgai_tick_for_tick_and_under_random_play(conformance_data, name, setting):
    folder = conformance_data / "vgdl"
    game = json.loads((folder / "expected.json").read_text())["games"][name]
    expected, block = game[setting], game[setting]["block_size"]
    keys = {"domain": "vgdl", "game": str(folder / f"{name}.txt"), "observation": "grid"}
    keys["block"] = "native" if setting == "native" else 10
    for trace in expected["traces"]:
        env = morl.make_env({**keys, "java_seed": trace["seed"]})
        env.reset(seed=0)
        assert row_of(env.state, block) == expected["start"]
        assert env.action_space.n == len(game["actions"])
        score = 0
        for letter, row in zip(trace["actions"], trace["ticks"], strict=True):
            _, reward, _, _, info = env.step(game["actions"].index(letter))
            score += reward
            assert (row_of(env.state, block), score) == (row, row[4])
        assert info.get("outcome", "running") == trace["outcome"]
    theirs = expected["random_agent"]
    ours = morl.solve({**keys, "horizon": 2001}, "random", steps=1)
    error = theirs["sd_score"] / 200**0.5 + ours.standard_errors[0, 0]
    assert ours.values[0, 0] == pytest.approx(theirs["mean_score"], abs=4 * error + 0.03)


def test_every_level_loads(conformance_data):
    for file in (conformance_data / "vgdl").glob("*_lvl*.txt"):
        game = file.with_name(file.name.split("_")[0] + ".txt")
        by_path = morl.instance_from_dict({"domain": "vgdl", "game": str(game), "level": str(file)})
        assert by_path == by_path.replace(level=int(file.stem[-1]))
        morl.check_domain(by_path, steps=20)
