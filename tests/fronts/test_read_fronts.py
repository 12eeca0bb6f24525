import bz2
import gzip
import json
import lzma
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import morl
from morl.errors import InputError, TooLargeError
from morl.fronts import FrontFileWarning

POINTS = [[-1.5, 20.0], [-3.25, 41.5], [-7.0, 1000.125]]
CLEAN = "time,gold\n-1.5,20\n-3.25,41.5\n-7,1000.125\n"
LONG = pd.DataFrame(
    [(name, seed, x + seed, y) for name in ("a", "b") for seed in (0, 1) for x, y in POINTS],
    columns=["algorithm", "seed", "time", "gold"],
)
pytestmark = pytest.mark.filterwarnings("error")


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
        "Front, deep sea, May\nfound by us\n\n" + CLEAN,
        "Seed: 4\n" + CLEAN + "Hypervolume: 51.5\n",
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\r"),
        bz2.compress(CLEAN.encode("utf-16")),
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
        ("long.parquet", lambda path: LONG.iloc[[*range(12)]].to_parquet(path)),
        ("rows.json", lambda path: LONG.to_json(path, orient="index")),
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
        ("", "is empty"),
        ("[[1, 2]]\nnan\n", "set 2 holds no list of points"),
        ("[[[1, 2]], [[3, 4], [true, 5]]]", "set 2, row 2, column 1"),
        ("[[[1, 2]], [[3, NaN]]]", "set 2, row 1, column 2"),
        ("cost: 1\nsag: 9\n", "only comments or settings"),
        ('{"a": 1, "b": 2}\nb": 1}\n{"a": 3, "b": 0}\n', "line 2"),
        ("time,gold\n", "a header but no rows"),
        ("# time gold\nnothing found\nsorry\n", "only text"),
        ("1~2\n3~4\n", "--delimiter"),
        ('seed,returns\n,"[1, 2]"\n0,"[2, 1]"\n0,"[3, 0]"\n', "line 2.*name is missing"),
        ("[[1. 2.]\n ...\n [2. 1.]]", "line 2.*not printed"),
        ("[[1,5 2,5], [2,5 1,5]]", "commas part only some"),
        ("[[1, 2], [__import__('os').getcwd(), 1]]", "line 1"),
        ('seed,returns\n0,"[1, 2]"\n0,"[2, 1]"\n0,"[3]"\n', "line 4.*not a vector of 2"),
        ("Return: [1, 2]\nWeight: [0, 1]\nReturn: [2, 1]\n", "labelled.*--where 0=Return"),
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


@pytest.mark.parametrize("mark", ["", "# "])
def test_a_repeated_header_may_change_the_order(read, mark):
    assert lists(read(f"{mark}time,gold\n1,2\n{mark}gold,time\n3,4\n")) == [[[1, 2]], [[4, 3]]]


@pytest.mark.parametrize("gamma", ["0.95", "0,95", "9.5e-1", "0.95."])
@pytest.mark.parametrize("points", ["1 2\n2 1\n", "[[1 2]\n [2 1]]"])
def test_spellings_of_a_discount(read, gamma, points):
    assert read(f"# gamma={gamma}\n{points}").labels["front"]["gamma"] == "0.95"


def test_discounts_in_comments_and_archives_are_not_mixed(cli, tmp_path):
    (tmp_path / "both.txt").write_text("# gamma=0.9\n1 2\n2 1\n# gamma = 0.99\n3 1\n1 3\n")
    for gamma in 0.9, 0.99:
        np.savez(tmp_path / f"{gamma}.npz", front=POINTS, gamma=gamma)
    for files in "both.txt", "*.npz":
        assert "γ = 0.9 and γ = 0.99" in cli("score", tmp_path / files).err
        assert cli("score", tmp_path / files, "--where", "gamma=0.9").status == 0


def test_a_key_without_a_front_is_pointed_out(read):
    with pytest.warns(FrontFileWarning, match="no front in key 'b'"):
        read('{"a": [[1, 2], [2, 1]], "b": [3, 3]}')


@pytest.mark.parametrize(
    "content",
    [
        str(np.array(POINTS)),
        repr(np.array(POINTS, dtype=np.float32)),
        str(list(np.array(POINTS))),
        str([tuple(point) for point in np.array(POINTS)]),
        "front = " + str(tuple(map(tuple, POINTS))),
        str({"front": np.array(POINTS)}),
        "\n".join(f"tensor({point}, device='cuda:0')" for point in POINTS),
        "\n".join(str(tuple(point)) for point in POINTS),
        "\n".join(map(str, np.array(POINTS))),
        "seed,returns\n" + "".join(f"3,{point}\n" for point in POINTS),
        pd.DataFrame({"Weights": [[0.5, 0.5]] * 3, "Returns": list(np.array(POINTS))}).to_csv(),
        pd.DataFrame({"seed": [3], "front": [POINTS]}).to_csv(index=False),
        pd.DataFrame({"returns": POINTS}).to_parquet(),
        pd.DataFrame(POINTS).to_csv(),
        pd.DataFrame(POINTS, index=[7, 3, 9]).to_csv(sep="\t"),
        pd.DataFrame(POINTS).to_string(),
        json.dumps([{"variables": [7], "objectives": p, "constraints": [0]} for p in POINTS]),
        json.dumps([{"time": x, "gold": y, "moves": [[0, 1]]} for x, y in POINTS]),
        json.dumps([{"time": x, "gold": y, "moves": ["up"] * (y > 30)} for x, y in POINTS]),
        json.dumps([{"params": {"depth": 2}, "values": point} for point in POINTS]),
        json.dumps({f"policy_{i}": {"time": x, "gold": y} for i, (x, y) in enumerate(POINTS)}),
        json.dumps({str((w, 1 - w)): point for w, point in zip((0, 0.5, 1), POINTS, strict=True)}),
        f"Best solution found: \nX = {np.ones((3, 4))}\nF = {np.array(POINTS)}\n",
        f"Pareto front:\n{np.array(POINTS)}\nHypervolume: 51.0\n",
        "error,delay\n" + "".join(f"tensor({x}),np.float64({y})\n" for x, y in POINTS),
        "error,delay\n" + "".join(f"[{x}],[{y}]\n" for x, y in POINTS),
        pd.DataFrame({"x": [np.arange(30) / 7] * 3, "f": list(np.array(POINTS))}).to_csv(),
        json.dumps([{"cost": point, "path": [[0, 1], [1, 1]]} for point in POINTS]),
        f"Front of run 3\n{np.array(POINTS)}",
    ],
    ids=lambda content: repr(content)[:30],
)
def test_points_as_programs_print_them(read, content):
    warnings.filterwarnings(
        "ignore", ".*(not scored|hold a point|passed over|no front in key|reads another)"
    )
    assert lists(read(content, "front.txt")) == [POINTS]


@pytest.mark.parametrize(
    "options", [{"header": True}, {"objectives": "0,1"}, {"objectives": "1,2"}]
)
def test_an_option_leaves_pandas_header_alone(read, options):
    assert lists(read(pd.DataFrame(POINTS).to_csv(), **options)) == [POINTS]


def test_a_first_row_of_0_and_1(read):
    with pytest.warns(FrontFileWarning, match="--header"):
        assert lists(read("0,1\n0.3,0.6\n0.9,0.2\n")) == [[[0, 1], [0.3, 0.6], [0.9, 0.2]]]
    with pytest.warns(FrontFileWarning, match="--no-header"):
        assert lists(read(pd.DataFrame(POINTS).to_csv(index=False))) == [POINTS]


@pytest.mark.parametrize(
    "extra", ["time_std", "Gold (SD)", "hypervolume", "params_lr", "weight_0", "x1", "constraint"]
)
def test_what_is_no_objective_is_left_out_and_named(read, extra):
    text = pd.DataFrame(POINTS, columns=["time", "gold"]).assign(**{extra: [0.5, 2, 1]}).to_csv()
    with pytest.warns(FrontFileWarning, match="not scored; --objectives"):
        fronts = read(text)
    assert lists(fronts) == [POINTS]
    assert repr(extra) in fronts.summary().partition("Left out")[2]
    assert read(text, objectives=["time", extra]).objectives == ("time", extra)


def test_objectives_with_everyday_names_are_kept_in_silence(read):
    rows = "1,3,0.2\n2,1,0.1\n5,2,0.4\n3,5,0.05\n4,4,0.3\n"
    assert len(read(f"variable cost,params,error\n{rows}").objectives) == 3
    assert len(read("r1,r2,r3,r4\n1,2,3,4\n4,3,2,1\n").objectives) == 4


@pytest.mark.parametrize(
    ("objectives", "maximised"),
    [
        (None, [[-1, 2], [-3, 4]]),
        ("objectives", [[-1, 2], [-3, 4]]),
        ("1,0", [[2, -1], [4, -3]]),
        ("objectives_0", [[-1], [-3]]),
    ],
)
def test_platypus_states_its_directions(read, objectives, maximised):
    warnings.filterwarnings("ignore", ".*no front in key")
    result = [{"variables": [7.5], "objectives": p, "constraints": []} for p in ([1, 2], [3, 4])]
    problem = {"name": "Beam", "nobjs": 2, "directions": ["MINIMIZE", "MAXIMIZE"]}
    text = json.dumps({"algorithm": {"nfe": 9}, "problem": problem, "result": result})
    assert lists(read(text, "run.json", objectives=objectives).maximised()) == [maximised]


def test_listed_names_and_directions_follow_the_columns_names(read):
    stated = {"objectives": ["time", "gold"], "directions": ["minimize", "maximize"]}
    fronts = read(json.dumps({**stated, "front": [{"gold": 5, "time": 2}]}))
    assert (fronts.objectives, lists(fronts.maximised())) == (("gold", "time"), [[[5, -2]]])
    with pytest.raises(InputError, match=r"directions fit no columns.*--minimise"):
        read(json.dumps({**stated, "front": [[1, 2, 3]]}))


@pytest.mark.parametrize(
    "content",
    [
        "".join(f"Run {i}\n" + CLEAN.partition("\n")[2] + "hv = 3.5\n" for i in (1, 2)),
        f"PQL:\n{np.array(POINTS)}\nCHVI:\n{np.array(POINTS)}\n",
        pd.concat({seed: pd.DataFrame(POINTS) for seed in (3, 4)}).to_csv(),
        pd.DataFrame({"seed": [3, 4], "front": [np.array(POINTS)] * 2}).to_csv(),
    ],
)
def test_two_sets_as_programs_print_them(read, content):
    assert lists(read(content)) == [POINTS, POINTS]


def test_labels_may_be_keys_beside_a_front(read):
    runs = json.dumps([{"lr": lr, "front": POINTS} for lr in (0.1, 0.5)])
    assert list(read(runs, labels="lr")) == ["0.1", "0.5"]


def test_a_header_in_a_comment_meets_the_option(read):
    assert lists(read("# " + CLEAN, header=True)) == [POINTS]


def test_an_array_beside_the_front_is_doubted(tmp_path):
    np.savez(tmp_path / "a.npz", PF=POINTS, PS=np.ones((3, 2)))
    with pytest.raises(InputError, match=r"'PF', 'PS'.*--where array=PF"):
        morl.read_fronts(tmp_path / "a.npz")
    assert lists(morl.read_fronts(tmp_path / "a.npz", where={"array": "PF"})) == [POINTS]


def test_platemo_results_give_a_set_for_each_budget(tmp_path):
    warnings.filterwarnings("ignore", ".*not scored")
    population = np.zeros((1, 3), dtype=[("dec", "O"), ("obj", "O"), ("add", "O")])
    population[0] = [(np.ones(4), np.array(point), np.zeros((0, 0))) for point in POINTS]
    result = np.empty((2, 2), dtype=object)
    result[0, 0], result[0, 1] = 100, population[:, :2]
    result[1, 0], result[1, 1] = 200, population
    savemat(tmp_path / "a.mat", {"result": result})
    assert lists(morl.read_fronts(tmp_path / "a.mat")) == [POINTS[:2], POINTS]
    assert lists(morl.read_fronts(tmp_path / "a.mat", where={"evaluations": 200})) == [POINTS]


def test_limits_hold_for_packed_files_and_long_lines(read):
    with pytest.raises(TooLargeError, match="a line of"):
        read(gzip.compress(b"1 2\n" + b"3" * 2**21))


def test_two_columns_of_vectors_need_a_choice(read):
    text = 'seed,early,late\n0,"[1, 2, 3]","[4, 5, 6]"\n0,"[3, 2, 1]","[6, 5, 4]"\n'
    with pytest.raises(InputError, match=r"'early', 'late'.*--objectives"):
        read(text)
    assert lists(read(text, objectives="late")) == [[[4, 5, 6], [6, 5, 4]]]
    assert lists(read(text, objectives=1)) == [[[1, 2, 3], [3, 2, 1]]]
    assert lists(read(text, objectives="late_2,late_0")) == [[[6, 4], [4, 6]]]


def test_a_tuners_trials_are_one_set(read):
    text = "trial,time,gold\n" + "".join(f"{i},{x},{y}\n" for i, (x, y) in enumerate(POINTS))
    with pytest.warns(FrontFileWarning, match="'trial'.*--labels"):
        assert lists(read(text)) == [POINTS]
    assert lists(read(text, labels="trial")) == [[point] for point in POINTS]


def test_a_row_of_means_is_no_point_but_a_method_may_be_called_max(read):
    with pytest.warns(FrontFileWarning, match="line 4: left out the row of the average"):
        fronts = read("method,run,a,b\nmax,0,1,2\nmax,0,3,1\nAverage,,2,1.5\n")
    assert lists(fronts) == [[[1, 2], [3, 1]]]


def test_what_is_excluded_is_never_parsed(read, tmp_path):
    rows = "lr,ok,a,b\n0.1,False,,\n0.10,TRUE,1,2\n0.1,True,2,1\n0.2,True,oops,nan,4\n"
    fronts = read(rows, where={"lr": 0.1, "ok": True}, labels="none")
    assert (lists(fronts), fronts.objectives) == ([[[1, 2], [2, 1]]], ("a", "b"))
    assert "2 rows" in fronts.summary()
    blocks = "# gamma=0.9\n1 nan\n# gamma=0.5\n1 2\n"
    assert lists(read(blocks, where={"gamma": 0.5})) == [[[1, 2]]]
    with pytest.raises(InputError, match="line 2, column 2"):
        read(blocks, where={"gamma": 0.9})
    np.savez(tmp_path / "a.npz", good=POINTS, bad=[[np.nan, 1]], odd=np.array([{}]))
    with pytest.raises(InputError, match="--where array=good"):
        morl.read_fronts(tmp_path / "a.npz")
    assert lists(morl.read_fronts(tmp_path / "a.npz", where={"array": "good"})) == [POINTS]
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"a": [1, None], "b": [2, 3]}).to_excel(book, sheet_name="draft")
        pd.DataFrame(POINTS).to_excel(book, sheet_name="final")
    assert lists(morl.read_fronts(tmp_path / "a.xlsx", where={"sheet": "final"})) == [POINTS]


@pytest.mark.parametrize(
    ("where", "complaint"),
    [
        ({"sead": 0}, "did you mean 'seed'"),
        ({"algorithm": "c"}, "accepted: a, b"),
        ({"file": "other"}, "accepted: front"),
    ],
)
def test_a_condition_that_nothing_meets(read, where, complaint):
    with pytest.raises(InputError, match=complaint):
        read(LONG.to_csv(), where=where)


def test_side_files_are_named_but_a_spoilt_run_stops_the_reading(tmp_path):
    files = {"seed1.csv": CLEAN, "weights.csv": "0,1\n1,0\n", "times.csv": "3.5\n", "a.png": ""}
    for name, text in {**files, "notes.txt": "1 2\n3 x\n"}.items():
        (tmp_path / name).write_text(text)
    with pytest.warns(FrontFileWarning, match="'notes.txt', 'times.csv', 'weights.csv'"):
        fronts = morl.read_fronts(tmp_path)
    assert (list(fronts), lists(fronts)) == (["seed1"], [POINTS])
    assert "'a.png'" in fronts.summary()
    (tmp_path / "seed2.csv").write_text(CLEAN.replace("20", "nan"))
    with pytest.raises(InputError, match=r"seed2\.csv, line 2"):
        morl.read_fronts(tmp_path)
    assert lists(morl.read_fronts(tmp_path, where={"file": "s*1.csv"})) == [POINTS]
    assert lists(morl.read_fronts(tmp_path, where={"file": "times"})) == [[[3.5]]]


def test_matlab_files(tmp_path):
    cells = np.empty(2, dtype=object)
    cells[:] = np.array(POINTS), np.array(POINTS[:1])
    savemat(tmp_path / "a.mat", {"PF": POINTS, "gamma": 0.5}, do_compression=True)
    savemat(tmp_path / "b.mat", {"result": {"runs": cells}})
    fronts = morl.read_fronts(tmp_path / "a.mat")
    assert (lists(fronts), fronts.labels["PF"]["gamma"]) == ([POINTS], "0.5")
    assert lists(morl.read_fronts(tmp_path / "b.mat")) == [POINTS, POINTS[:1]]


def test_moea_framework_files_of_any_version_and_variables(read):
    old = read("# Problem = P\n# Variables = 1\n# Objectives = 2\n0.5 1 2\n#\n")
    assert (lists(old), old.directions) == ([[[1, 2]]], ("minimise", "minimise"))
    header = "# Version=5\n# NumberOfVariables=1\n# NumberOfObjectives=2\n" + "# A=b\n" * 600
    header += "# Objective.1.Definition=Maximize\n# Objective.2.Definition=Minimize\n"
    new = read(header + "[2,0,1] 1 2\n[1,2,0] 3 4\n#\n", objectives="2,1")
    assert (lists(new), new.directions) == ([[[2, 1], [4, 3]]], ("minimise", "maximise"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-32"])
def test_an_accent_far_into_a_file(read, encoding):
    warnings.filterwarnings("ignore", ".*not UTF-8")
    text = "method,a,b\n" + f"plain,1.{'0' * 200},2\n" * 1500 + "naïve,2,1\n"
    assert list(read(text.encode(encoding))) == ["plain", "naïve"]
