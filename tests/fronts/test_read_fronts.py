import gzip
import json
import lzma
import pickle

import numpy as np
import pandas as pd
import pytest

import morl
from morl.errors import InputError
from morl.fronts import FrontFileWarning

POINTS = [[-1.5, 20.0], [-3.25, 41.5], [-7.0, 1000.125]]
CLEAN = "time,gold\n-1.5,20\n-3.25,41.5\n-7,1000.125\n"
LONG = pd.DataFrame(
    [(name, seed, x + seed, y) for name in ("a", "b") for seed in (0, 1) for x, y in POINTS],
    columns=["algorithm", "seed", "time", "gold"],
)
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(content, name="front.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return morl.read_fronts(path, **options)

    return read


def lists(fronts):
    return [points.tolist() for points in fronts.values()]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-", "−"),
        CLEAN.replace("1000.125", '"1,000.125"'),
        "Results of 12 May 2024\n\n" + CLEAN + ",\n\n",
        "# " + CLEAN,
        pd.DataFrame(POINTS, columns=["time", "gold"]).to_csv(),
        gzip.compress(CLEAN.encode(), mtime=0),
        lzma.compress(CLEAN.encode()),
    ],
)
def test_forms_of_one_table(read, content):
    fronts = read(content)
    assert (lists(fronts), fronts.objectives) == ([POINTS], ("time", "gold"))


@pytest.mark.parametrize("between", ["\n", "#\n", "\n# run 2\n\n"])
def test_blank_and_comment_lines_part_sets(read, between):
    assert lists(read(f"1 2\n2 1\n{between}3 4\n", "sets.dat")) == [[[1, 2], [2, 1]], [[3, 4]]]


def test_empty_rows_under_a_header_are_skipped_with_a_note(read):
    spaced = CLEAN.replace("41.5\n", "41.5\n\n")
    with pytest.warns(FrontFileWarning, match="--blank-lines split"):
        assert lists(read(spaced)) == [POINTS]
    assert lists(read(spaced, blank_lines="split")) == [POINTS[:2], POINTS[2:]]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("long.csv", lambda path: LONG.to_csv(path)),
        ("long.tsv.gz", lambda path: LONG.to_csv(path, sep="\t", index=False)),
        ("long.xlsx", lambda path: LONG.to_excel(path)),
        ("long.json", lambda path: LONG.to_json(path, orient="records")),
        ("long.jsonl", lambda path: LONG.to_json(path, orient="records", lines=True)),
        ("wandb.table.json", lambda path: LONG.to_json(path, orient="split", index=False)),
    ],
)
def test_long_tables_are_named_and_grouped(tmp_path, name, write):
    write(tmp_path / name)
    fronts = morl.read_fronts(tmp_path / name)
    assert fronts.groups == {"a/0": "a", "a/1": "a", "b/0": "b", "b/1": "b"}
    assert fronts.objectives == ("time", "gold")
    assert fronts["b/1"].tolist() == [[x + 1, y] for x, y in POINTS]


def test_arrays_and_nested_lists(tmp_path, read):
    np.save(tmp_path / "one.npy", POINTS)
    np.save(tmp_path / "stack.npy", [POINTS, POINTS])
    np.savez(tmp_path / "named.npz", first=POINTS, second=POINTS[:1])
    assert lists(morl.read_fronts(tmp_path / "one.npy")) == [POINTS]
    assert lists(morl.read_fronts(tmp_path / "stack.npy")) == [POINTS, POINTS]
    assert morl.read_fronts(tmp_path / "named.npz")["second"].tolist() == POINTS[:1]
    assert lists(read(json.dumps([POINTS, POINTS[:1]]), "sets.json")) == [POINTS, POINTS[:1]]
    assert list(read(json.dumps({"p": POINTS, "q": POINTS}), "sets.json")) == ["p", "q"]


def test_a_folder_is_grouped_by_its_paths_and_columns_line_up_by_name(tmp_path):
    for folder, text in ("ours", CLEAN), ("theirs", "gold,time\n5,-2\n"):
        (tmp_path / folder).mkdir()
        for seed in (2, 10):
            (tmp_path / folder / f"seed{seed}.csv").write_text(text)
    (tmp_path / "README.md").write_text("1 2 3")
    fronts = morl.read_fronts(tmp_path)
    assert fronts.members() == {
        name: [f"{name}/seed2", f"{name}/seed10"] for name in fronts.members()
    }
    assert list(fronts.members()) == ["ours", "theirs"]
    assert fronts["theirs/seed2"].tolist() == [[-2, 5]]


def test_a_moea_framework_header_gives_columns_and_directions(read):
    header = ["Version=5", "NumberOfVariables=1", "NumberOfObjectives=2", "NumberOfConstraints=0"]
    header += ["Objective.1.Definition=Minimize", "Objective.2.Definition=Maximize"]
    fronts = read("".join(f"# {line}\n" for line in header) + "0.5 1 2\n#\n0.1 3 4\n#\n", "a.set")
    assert fronts.directions == ("minimise", "maximise")
    assert lists(fronts.maximised()) == [[[-1, 2]], [[-3, 4]]]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (CLEAN.replace("41.5", "4l.5"), r"front\.csv, line 3, column 2 \('gold'\): '4l.5'"),
        (CLEAN.replace("41.5", "nan"), "line 3, column 2.*not a finite number"),
        (CLEAN.replace("41.5", ""), "line 3, column 2.*empty"),
        (CLEAN.replace("41.5", "41.5,7"), "line 3, column 3"),
        ("a\tb\n1,234\t5\n2,500\t6\n", "--decimal"),
        ("", "no numbers"),
        ("[[1, 2], [3,", "line 1, column"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged"),
        (pickle.dumps(POINTS), "pickle is never loaded"),
    ],
)
def test_faults_are_located(read, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content)


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.save(tmp_path / "ragged.npy", np.array([[1], [2, 3]], dtype=object))
    with pytest.raises(InputError, match="never loaded"):
        morl.read_fronts(tmp_path / "ragged.npy")


def test_options_settle_what_is_ambiguous(read):
    assert lists(read("a\tb\n1,234\t5\n", decimal=",")) == [[[1.234, 5]]]
    assert lists(read("a\tb\n1,234\t5\n", decimal=".")) == [[[1234, 5]]]
    fronts = read("lr,a,b\n0.1,1,2\n0.2,3,4\n", labels="lr")
    assert (list(fronts), lists(fronts)) == (["0.1", "0.2"], [[[1, 2]], [[3, 4]]])
    assert lists(read("steps,a,b\n9,1,2\n", objectives=["b", 0])) == [[[2, 9]]]


def test_names_that_differ_only_in_case_are_pointed_out(read):
    with pytest.warns(FrontFileWarning, match="'ours' and 'Ours'"):
        assert len(read("algorithm,x,y\nours,1,2\nOurs,2,1\n")) == 2


def test_comments_name_sets_unless_they_only_count_them(read):
    named = read("# PQL\n1 2\n2 1\n# CHVI\n3 1\n1 3\n")
    assert [name.rpartition("/")[2] for name in named] == ["PQL", "CHVI"]
    assert len(set(named.groups.values())) == 2
    assert set(read("# run_1\n1 2\n2 1\n# run_2\n3 1\n1 3\n").groups.values()) == {"front"}
    assert list(read("# gamma=0.9\n1 2\n2 1\n")) == list(read("1 2\n2 1\n"))
    with pytest.raises(InputError, match="line 3: the columns change their order"):
        read("# time gold\n1 2\n# gold time\n3 1\n")


def test_discounts_in_comments_and_archives_are_not_mixed(cli, tmp_path):
    (tmp_path / "both.txt").write_text("# gamma=0.9\n1 2\n2 1\n# gamma = 0.99\n3 1\n1 3\n")
    for gamma in 0.9, 0.99:
        np.savez(tmp_path / f"{gamma}.npz", front=POINTS, gamma=gamma)
    for files in "both.txt", "*.npz":
        assert "γ = 0.9 and γ = 0.99" in cli("score", tmp_path / files).err
        assert cli("score", tmp_path / files, "--where", "gamma=0.9").status == 0


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("algorithm,steps,time,gold\na,1000,-9,0\nb,3000,-9,1\n", "'steps' is taken for an obj"),
        ("time,gold,environment\n-1,2,3\n-2,3,4\n", "each value of 'environment'"),
        ('{"a": [[1, 2], [2, 1]], "b": [3, 3]}', "no front in key 'b'"),
    ],
)
def test_a_doubtful_column_or_key_is_pointed_out(read, content, note):
    with pytest.warns(FrontFileWarning, match=note):
        read(content)
