import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest

import morl
from morl import metrics


@pytest.fixture
def score(cli, tmp_path, monkeypatch):
    """`score(*options, name=points)` writes each set to NAME.csv and scores all but `best`."""
    monkeypatch.chdir(tmp_path)

    def score(*options, **sets):
        for name, points in sets.items():
            np.savetxt(f"{name}.csv", points, delimiter=",")
        files = [f"{name}.csv" for name in sets if name != "best"]
        result = cli("score", *files, *options, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return score


def column(rows, key):
    return [row[key] for row in rows]


def test_negative_values_are_minimised(score):
    [row] = score("--minimise", "all", "--ref-point", "0,0,0", a=[(-1, -2, -3), (-3, -2, -1)])
    assert row["hypervolume"] == 10


def test_the_extremes_count_under_an_automatic_point(score):
    ends = [(0, 1), (1, 0)]
    assert score("--minimise", "all", "--ref-point", "1.5,1.5", a=ends)[0]["hypervolume"] == 1.25
    both, one = score("--minimise", "all", a=ends, b=ends[:1])
    assert both["hypervolume"] > one["hypervolume"] > 0


def test_one_point_serves_all_sets(score):
    assert column(score("--ref-point", "0,0", a=[(2, 2)], b=[(3, 3)]), "hypervolume") == [4, 9]
    first, second = score(a=[(2, 2)], b=[(3, 3)])
    assert first["ref_point"] == second["ref_point"]


def test_the_union_is_the_default_reference(score):
    rows = score(a=[(1, 4), (2, 1)], b=[(3, 2)])
    assert column(rows, "additive_epsilon") == [1, 2]
    assert (column(rows, "name"), column(rows, "points")) == (["a", "b"], [2, 1])
    assert column(rows, "reference_kind") == ["union"] * 2


def test_a_set_that_beats_the_reference_is_flagged(score, cli):
    rows = score("--reference", "best.csv", a=[(3, 3)], b=[(4, 0)], best=[(4, 0), (0, 4)])
    assert column(rows, "beats_reference") == [True, False]
    shown = cli("score", "a.csv", "--reference", "best.csv").out
    assert "a beats the reference by 1 at w = (0.5, 0.5)" in shown


def test_an_instance_file_is_solved(score):
    morl.save_instances(morl.instance_from_dict({"domain": "traveller"}), "instance.json")
    [row] = score("--reference", "instance.json", a=[(-6, 1, 0), (-6, 0, 1)])
    assert (row["reference_kind"], row["additive_epsilon"]) == ("exact", 1)
    assert row["mul"] == pytest.approx(0.5)


def test_normalised_scores_ignore_units(score):
    front, best = np.array([(1, 2.0)]), np.array([(0, 4.0), (2, 0)])
    rows = [
        score("--normalise", "--reference", "best.csv", a=front * unit + 7, best=best * unit + 7)[0]
        for unit in (1, [1000, 0.01])
    ]
    assert column(rows, "eum") + column(rows, "mul") == pytest.approx([0.5] * 4)


def test_a_reference_point_may_be_raw_or_normalised(score, cli):
    points = [(10, 300), (15, 200), (20, 100)]
    [low] = score("--minimise", "all", "--normalised-ref-point", "1.1,1.1", a=points)
    [high] = score("--normalised-ref-point=-0.1,-0.1", a=points)
    assert low["ref_point"] + high["ref_point"] == pytest.approx([21, 320, 9, 80])
    assert [low["hypervolume"], high["hypervolume"]] == pytest.approx([0.46, 0.46])
    assert "--normalised-ref-point" in cli("score", "a.csv", "--normalise", "--ref-point=1,1").err


def test_what_was_read_is_always_said(cli, tmp_path):
    (tmp_path / "a.csv").write_text("id,seed,time,gold\n0,0,6,1\n1,0,8,2\n2,1,7,2\n")
    said = (
        "Read 2 sets, 3 points. Objectives: minimise time, maximise gold. Labels: 'seed'. "
        "Left out: column 'id'."
    )
    assert said in cli("score", tmp_path / "a.csv", "--minimise", "time").out
    assert said in cli("score", tmp_path / "a.csv", "--minimise", "time", "--json").err


def test_scores_written_into_the_folder_are_not_scored(cli, tmp_path):
    (tmp_path / "a.csv").write_text("seed,time,gold\n0,6,1\n0,8,2\n1,7,2\n")
    first = cli("score", tmp_path, "--json", "--out", tmp_path / "scores")
    for options in (), ("--objectives", "1,2"):
        again = cli("score", tmp_path, "--json", *options)
        assert (again.status, again.out) == (0, first.out)


def test_runs_under_two_discounts_are_refused(cli, tmp_path):
    (tmp_path / "a.csv").write_text("gamma,x,y\n0.9,1,2\n0.99,2,1\n")
    result = cli("score", tmp_path / "a.csv")
    assert result.status == 2
    assert "γ = 0.9 and γ = 0.99" in result.err


def test_groups_get_intervals_and_names_stay_text(cli, tmp_path):
    names = "=SUM(A1)", r"a_b & $\input{x}"
    lines = [f"{name},{run},{run},{run + 2}" for name in names for run in range(4)]
    (tmp_path / "a.csv").write_text("\n".join(["algorithm,run,x,y", *lines]))
    assert cli("score", tmp_path / "a.csv", "--out", tmp_path / "out").status == 0
    first, _ = csv.DictReader(io.StringIO((tmp_path / "out/groups.csv").read_text()))
    assert first["name"] == "'=SUM(A1)"
    assert float(first["eum_low"]) < float(first["eum"]) == 2.5 < float(first["eum_high"])
    latex = (tmp_path / "out/groups.tex").read_text()
    assert r"\toprule" in latex
    assert r"a\_b \& \$\textbackslash{}input\{x\}" in latex
    assert (tmp_path / "out/scores.pdf").read_bytes().startswith(b"%PDF")


def test_scoring_loads_no_numba(tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n2,1\n")
    command = [sys.executable, "-X", "importtime", "-m", "morl", "score", tmp_path / "a.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "moocore" in done.stderr
    assert "numba" not in done.stderr


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_published_fronts_match_moocore(conformance_data, score):
    files = json.loads((conformance_data / "fronts/expected.json").read_text())["files"]
    for name, expected in files.items():
        path, corner = conformance_data / "fronts" / name, expected["hv_ref_point"]
        options = "--minimise", "all", f"--ref-point={','.join(map(str, corner))}"
        rows = score(path, *options)
        assert column(rows, "points") == expected["points_per_set"]
        keys = {"hypervolume": "hypervolume", "igd_plus": "igd_plus"}
        keys["additive_epsilon"] = "epsilon_additive"
        for ours, theirs in keys.items():
            assert column(rows, ours) == pytest.approx(expected[theirs], rel=1e-9)
        fronts = morl.read_fronts(path, minimise="all")
        union = metrics.union_front(fronts.maximised())
        assert union.shape == (expected["n_nondominated_union"], expected["n_objectives"])
        volume = metrics.hypervolume(union, np.negative(corner))
        assert volume == pytest.approx(expected["hypervolume_union"])
        if "set_labels" in expected:
            assert list(fronts) == [f"{group}/{run}" for group, run in expected["set_labels"]]
        if "even_rows_only" in expected:
            [row] = score("--reference", path, *options, half=next(iter(fronts.values()))[::2])
            for ours, theirs in keys.items():
                assert row[ours] == pytest.approx(expected["even_rows_only"][theirs], rel=1e-9)


def test_sets_from_several_problems_are_refused(cli, tmp_path):
    (file := tmp_path / "a.csv").write_text("env,x,y\nsea,1,2\nsea,2,1\ntree,50,60\n")
    refused = cli("score", file)
    assert refused.status and "2 problems" in refused.err
    assert json.loads(cli("score", file, "--where", "env=tree", "--json").out)[0]["eum"] == 55


@pytest.mark.parametrize(
    ("time", "minimised", "advice"),
    [
        (-6, ["--minimise", "0"], "leave it out"),
        (6, [], "name it"),
        (6, ["--minimise", "all"], "leave"),
    ],
)
def test_signs_that_contradict_an_instance_are_refused(score, cli, time, minimised, advice):
    morl.save_instances(morl.instance_from_dict({"domain": "traveller"}), "instance.json")
    right = ["--reference", "instance.json", *["--minimise", "0"] * (time > 0)]
    [row] = score(*right, a=[(time, 1, 0), (time, 0, 1)])
    assert row["additive_epsilon"] == 1
    refused = cli("score", "a.csv", "--reference", "instance.json", *minimised)
    assert refused.status and advice in refused.err
