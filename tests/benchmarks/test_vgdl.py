import json
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morl
from morl.benchmarks import VGDL
from morl.benchmarks.vgdl.generators import GENERATORS
from morl.benchmarks.vgdl.sources import find_game

NIL, LEFT, RIGHT, DOWN, UP = range(5)


def game(sprites, rules, level, ends="Timeout limit=99", **keys):
    """Each sprite type is placed by its first letter."""
    types = [line.split()[0] for line in sprites.split(";")]
    sections = {
        "SpriteSet": sprites,
        "InteractionSet": rules,
        "TerminationSet": ends,
        "LevelMapping": ";".join(f"{name[0]} > {name}" for name in types if name != "avatar"),
    }
    text = "BasicGame" + "".join(
        f"\n\t{k}\n\t\t" + v.replace(";", "\n\t\t") for k, v in sections.items()
    )
    files = {"game": {"name": "g.txt", "text": text}, "level": {"name": "l.txt", "text": level}}
    return {"domain": "vgdl", "observation": "grid", **files, **keys}


def after(keys, *actions):
    """The level as text, the score, and the last info."""
    env, score, info = morl.make_env(keys), 0, {}
    grid, _ = env.reset(seed=0)
    for action in actions:
        grid, reward, _, _, info = env.step(action)
        score += reward
    picture = np.full(grid.shape[:2], " ")
    planes = env.instance.planes
    for plane, name in enumerate(planes[: planes.index("facing")]):
        picture[grid[..., plane] > 0] = "A" if name == "avatar" else name[0]
    return "\n".join(map("".join, picture)), score, info


@pytest.mark.parametrize(
    ("sprites", "rules", "level", "actions", "expected", "score"),
    [
        (
            "box > Passive",
            "box avatar > bounceForward;box wall > undoAll",
            "Ab w",
            [RIGHT] * 3,
            " Abw",
            0,
        ),
        ("m > Missile orientation=RIGHT", "m EOS > wrapAround", "Am ", [NIL] * 2, "A m", 0),
        (
            "m > Missile orientation=RIGHT",
            "m wall > reverseDirection;m wall > stepBack",
            "A mw",
            [NIL] * 3,
            "Am w",
            0,
        ),
        ("m > Missile orientation=RIGHT speed=0.05", "", "Am ", [NIL] * 50, "Am ", 0),
        ("c > Chaser stype=avatar", "", "A   c", [NIL] * 2, "A c  ", 0),
        ("f > Fleeing stype=avatar", "f EOS > stepBack", "Af  ", [NIL] * 40, "A  f", 0),
        ("f > Flicker limit=1", "", "Af", [NIL] * 2, "Af", 0),
        ("f > Flicker limit=1", "", "Af", [NIL] * 3, "A ", 0),
        ("s > Spreader limit=9", "s EOS > killSprite", "A  s ", [NIL] * 2, "A sss", 0),
        (
            "x > Immovable;y > Immovable",
            "avatar x > transformToAll stype=x stypeTo=y",
            "Ax x",
            [RIGHT, LEFT],
            "Ay y",
            0,
        ),
        (
            "x > Immovable;y > Immovable",
            "x avatar > killAll stype=y scoreChange=3",
            "Axyy",
            [RIGHT, LEFT],
            "Ax  ",
            3,
        ),
        (
            "x > Immovable",
            "x avatar > cloneSprite scoreChange=1",
            "Ax",
            [RIGHT, NIL, LEFT],
            "Ax",
            3,
        ),
        (
            "r > Resource;d > Door",
            "r avatar > collectResource scoreChange=1;"
            "d avatar > killIfOtherHasMore resource=r limit=2",
            "Arrrd ",
            [RIGHT] * 5,
            "   r A",
            2,
        ),
        (
            "x > Immovable",
            "x TIME > killSprite timer=3 nextExecution=1 scoreChange=5",
            "Ax",
            [NIL] * 4,
            "A ",
            5,
        ),
        (
            "p > Portal stype=e;e > Immovable",
            "avatar p > teleportToExit",
            "Ap e ",
            [RIGHT, RIGHT],
            " p eA",
            0,
        ),
        (
            "x > Immovable;y > Immovable",
            "avatar x > shieldFrom stype=x ftype=killSprite;avatar x > killSprite",
            "Ax ",
            [RIGHT] * 2,
            " xA",
            0,
        ),
    ],
)
def test_worked_cases(sprites, rules, level, actions, expected, score):
    assert after(game(sprites, rules, level), *actions)[:2] == (expected, score)


def test_outcomes_and_the_parts_of_the_score():
    keys = game(
        "g > Door", "g avatar > killSprite scoreChange=7", "Ag", "SpriteCounter stype=g win=True"
    )
    assert after(keys, RIGHT)[1:] == (7, {"outcome": "win"})
    assert after({**keys, "horizon": 2}, NIL)[2] == {}
    assert after({**keys, "horizon": 2}, NIL, NIL)[2] == {"outcome": "loss"}
    assert morl.make_env(keys, vector_reward=True).instance.objectives == (
        "g avatar > killSprite",
        "time",
        "win",
    )
    assert after({**keys, "vector_reward": True}, NIL, RIGHT)[1].tolist() == [7, -2, 1]


def test_pixels_show_a_sprite_between_cells():
    sprites = "m > Missile orientation=RIGHT speed=0.3 img=tile color=ff0080"
    env = morl.make_env(game(sprites, "", "m A", observation="pixels"))
    env.reset(seed=0), env.step(NIL)
    frame = env.step(NIL)[0]
    assert frame.shape == (10, 30, 3)
    assert np.flatnonzero((frame == (255, 0, 128)).all(axis=(0, 2))).tolist() == list(range(3, 13))


def test_an_instance_holds_its_files_and_its_id_covers_them(tmp_path):
    keys = game("x > Immovable", "", "")
    (tmp_path / "a.txt").write_bytes(keys["game"]["text"].replace("\n", "\r\n").encode())
    (tmp_path / "a_lvl2.txt").write_bytes(b"A xx\r\nx\r\n")
    by_path = {"domain": "vgdl", "game": str(tmp_path / "a.txt"), "level": 2, "observation": "grid"}
    instance = morl.instance_from_dict(by_path)
    assert instance == morl.instance_from_dict(game("x > Immovable", "", "A xx\nx\n"))
    (tmp_path / "a_lvl2.txt").write_text("A")
    assert morl.instance_from_dict(by_path) != instance
    assert after(json.loads(json.dumps(instance.to_dict())))[0] == "A xx\nx   "


@pytest.mark.parametrize(
    ("sprites", "rules", "message"),
    [
        ("x > Imovable", "", "g.txt, line 3: unknown sprite class 'Imovable': did you mean"),
        ("x > Immovable", "x avatar > explode", "g.txt, line 5: unknown effect"),
        ("x > Immovable", "x y > killSprite", "line 5: unknown sprite type 'y'"),
        ("x > Immovable", "x avatar killSprite", "line 5: expected"),
        ("x > Immovable", "avatar x > shieldFrom stype=x ftype=kil", "line 5: unknown effect"),
        ("x > SpawnPoint", "", "line 3: this needs stype="),
    ],
)
def test_bad_games_are_refused_with_file_and_line(sprites, rules, message):
    with pytest.raises(morl.InputError, match=message):
        morl.instance_from_dict(game(sprites, rules, "Ax"))


def test_an_unknown_parameter_warns_and_too_many_sprites_raise():
    with pytest.warns(UserWarning, match="line 3: the unknown parameter 'colour'"):
        morl.instance_from_dict(game("x > Immovable colour=RED", "", "Ax"))
    with pytest.raises(morl.TooLargeError, match="max_sprites"):
        after(
            game("x > Immovable", "x avatar > cloneSprite", "Ax", max_sprites=50), RIGHT, *[NIL] * 9
        )


def test_a_picture_that_would_fill_the_memory_is_refused():
    keys = game("x > Immovable", "", "A" + "x" * 99 + "\nx" * 99, observation="pixels")
    with pytest.raises(morl.TooLargeError, match="lower cell_pixels"):
        morl.make_env({**keys, "cell_pixels": 64})


@pytest.mark.parametrize("name", GENERATORS)
def test_generated_levels_differ_and_share_their_spaces(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        levels = VGDL(game=name).sample(10)
    assert len(set(levels)) >= 9
    assert morl.make_vector_env(levels).reset(seed=0)[0].shape[0] == 10
    morl.check_domain(levels[0], steps=100)


@pytest.mark.filterwarnings("ignore:.*line")
@given(st.sampled_from(list(GENERATORS)), st.randoms(use_true_random=False))
def test_a_damaged_game_runs_or_is_refused(name, rng):
    words = find_game(name).text.split(" ")
    strangers = [
        ">",
        "\n",
        "EOS",
        "TIME",
        "speed=999",
        "cooldown=0",
        "stype=avatar",
        "limit=-1",
        "=",
    ]
    for _ in range(rng.randint(1, 3)):
        words[rng.randrange(len(words))] = rng.choice(words + strangers * 10)
    keys = {"domain": "vgdl", "game": {"name": name, "text": " ".join(words)}, "horizon": 60}
    try:
        morl.check_domain(keys, steps=60)
    except morl.InputError as error:
        assert any(word in str(error) for word in ("line", "no avatar", "max_sprites"))
