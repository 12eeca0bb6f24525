from pathlib import Path

import numpy as np
import pytest

import morl
from morl.results.store import ResultStore

PATTERN = "{solver}/seed_{seed}/{benchmark}.csv"


@pytest.fixture
def imported(workspace, cli):
    """`imported({path: text}, *arguments)` writes files into `old`, and imports into `out`."""

    def run(files, *arguments, source="old"):
        for name, text in files.items():
            (path := workspace / "old" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return cli("import", source, "--out", "out", *arguments)

    return run


def stored():
    return {
        (run.benchmark, run.solver, run.seed, at.steps): at.values.tolist()
        for run in ResultStore("out").read().runs
        for at in run.checkpoints
    }


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*")}


@pytest.mark.usefixtures("undrawn")
def test_a_folder_is_imported_once_and_reported_against_the_union(imported, cli):
    files = {
        "a+b (x)/seed_0/sea.csv": "gold,time\n1,4\n2,1\n",
        "c/seed_12/sea.csv": "time,gold\n2,3\n",
        "c/seed_12/tree.csv": "1,2,3\n3,2,1\n",
        "c/seed_x/sea.csv": "1,1\n",
        "notes.txt": "not a front",
    }
    first = imported(files, "--pattern", PATTERN)
    assert first.status == 0
    assert [line.split()[-1] for line in first.err.splitlines() if "not match" in line] == [
        "old/c/seed_x/sea.csv",
        "old/notes.txt",
    ]
    assert stored() == {
        ("sea", "a+b (x)", 0, 0): [[1, 4], [2, 1]],
        ("sea", "c", 12, 0): [[3, 2]],
        ("tree", "c", 12, 0): [[1, 2, 3], [3, 2, 1]],
    }
    before = files_in("out")
    assert "Nothing has changed" in imported({}, "--pattern", PATTERN).out
    assert files_in("out") == before

    rows = morl.load_results("out").query("benchmark == 'sea'")
    assert rows["additive_epsilon"].tolist() == [1, 2]
    assert {*rows["reference_kind"], *rows["values"]} == {"union", "claimed"}
    report = cli("report", "out")
    assert report.status == 0
    assert all(word in report.out for word in ("sea", "tree", "a+b (x)", "union"))


def test_a_long_table_with_the_options_of_score(imported):
    table = (
        "env;algo;seed;global_step;cost;gain;ok\n"
        "sea;a;1;1000;2,5;1;yes\nsea;a;1;1000;4;3;yes\nsea;a;1;2e3;1;3;yes\nsea;a;1;2e3;0;9;no\n"
        "sea;b;2;1000;3;3;yes\ntree;b;2;500;7;7;yes\n"
    )
    options = "--minimise", "cost", "--where", "ok=yes", "--objectives", "cost,gain"
    assert imported({"all.csv": table}, *options, "--ref-point", "sea=10,0").status == 0
    assert stored() == {
        ("sea", "a", 1, 1000): [[-2.5, 1], [-4, 3]],
        ("sea", "a", 1, 2000): [[-1, 3]],
        ("sea", "b", 2, 1000): [[-3, 3]],
        ("tree", "b", 2, 500): [[-7, 7]],
    }
    rows = morl.load_results("out").query("benchmark == 'sea' and final")
    assert rows["hypervolume"].tolist() == [27, 21]


def test_the_four_fields_are_columns_by_their_own_names(imported):
    table = "benchmark,solver,seed,steps,a,b\ns,x,0,10,1,2\ns,x,0,10,2,1\ns,x,0,20,3,3\n"
    assert "note" not in imported({"t.csv": table}).err
    assert stored() == {("s", "x", 0, 10): [[1, 2], [2, 1]], ("s", "x", 0, 20): [[3, 3]]}


def test_steps_may_be_an_objective(imported):
    assert "may count training" in imported({"dst.csv": "gold,steps\n1,1\n5,7\n"}).err
    assert imported({}, "--minimise", "steps").status == 0
    assert stored() == {("old", "dst", 0, 0): [[1, -1], [5, -7]]}


def test_columns_of_other_names_fill_the_fields(imported):
    table = "who,lr,frames,x,y\na,0.1,5e4,1,2\na,0.2,5e4,2,1\n"
    options = "--steps", "{frames}", "--solver", "{who} at {lr}"
    assert imported({"t.csv": table}, *options, "--seed", "4", source="old/t.csv").status == 0
    assert list(stored()) == [("t", "a at 0.1", 4, 50_000), ("t", "a at 0.2", 4, 50_000)]


def test_without_a_pattern_paths_name_solvers_and_seeds(imported):
    imported({"pql/seed3.csv": "1,2\n", "pql/seed4.csv": "1,3\n", "gpi/seed3.csv": "2,1\n"})
    assert sorted(stored()) == [("old", "gpi", 3, 0), ("old", "pql", 3, 0), ("old", "pql", 4, 0)]


def test_keys_name_solvers_and_seeds(imported):
    imported(
        {"t.json": '{"pql": {"seed_0": [[1, 2]], "seed_1": [[2, 1]]}, "gpi": {"seed_0": [[3, 3]]}}'}
    )
    assert sorted(stored()) == [("old", "gpi", 0, 0), ("old", "pql", 0, 0), ("old", "pql", 1, 0)]


def test_later_imports_add_and_mend_and_a_tie_serves_the_whole_benchmark(imported):
    instance = morl.instance_from_dict({"domain": "deep-sea-treasure"})
    morl.save_instances(instance, "sea.json")
    first, second = instance.objectives
    front = morl.reference_front(instance).values
    rows = [f"{b},{a}\n" for a, b in front]
    pattern = "--pattern", "{solver}_{steps}.csv", "--benchmark", "sea"
    imported({"gpi_ls_1k.csv": f"{second},{first}\n-99,0\n"}, *pattern)
    imported({"gpi_ls_1k.csv": f"{second},{first}\n{rows[0]}"}, *pattern)
    files = {"gpi_ls_2k.csv": f"{second},{first}\n{''.join(rows)}"}
    tied = imported(files, *pattern, "--reference", "{benchmark}.json", source="old/gpi_ls_2k.csv")
    assert "Reference: exact" in tied.out
    imported({"b_5.csv": f"{first},{second}\n0,-99\n"}, *pattern, source="old/b_5.csv")
    assert stored() == {
        ("sea", "b", 0, 5): [[0, -99]],
        ("sea", "gpi_ls", 0, 1000): front[:1].tolist(),
        ("sea", "gpi_ls", 0, 2000): front.tolist(),
    }
    rows = morl.load_results("out")
    assert {*rows["instance"], *rows["reference_kind"]} == {instance.id, "exact"}
    np.testing.assert_allclose(rows["front_found"], [0, 1 / len(front), 1])


@pytest.mark.slow
def test_a_gymnasium_id_with_its_discount_gives_the_true_reference(imported, peer):
    peer("mo_gymnasium")
    files = {"a/seed_0/deep-sea-treasure-v0.csv": "0.7,-1\n"}
    options = "--pattern", PATTERN, "--reference", "{benchmark}"
    assert "--gamma" in imported(files, *options).err
    assert imported({}, *options, "--gamma", "0.9").status == 0
    (row,) = morl.load_results("out").itertuples()
    assert (row.gamma, row.reference_kind, row.front_found) == (0.9, "exact", pytest.approx(1 / 3))


TWO = {"a/seed_0/sea.csv": "1,2\n", "a/seed_0/tree.csv": "1,2,3\n"}


@pytest.mark.parametrize(
    ("files", "arguments", "complaint"),
    [
        (TWO, ["--pattern", "{solver}/{sead}/*.csv"], "did you mean 'seed'"),
        (TWO, ["--pattern", "{solver}.csv"], "like a/seed_0/sea.csv"),
        (TWO, ["--pattern", PATTERN, "--ref-point", "0,0"], "'tree' has 3 objectives"),
        (TWO, ["--pattern", PATTERN, "--reference", "x.json"], "both 'sea' and 'tree'"),
        (TWO, ["--pattern", PATTERN, "--reference", "see=x.json"], "did you mean 'sea'"),
        (
            TWO,
            ["--pattern", PATTERN, "--reference", "sea=old/a/seed_0/sea.csv"],
            "an instance file",
        ),
        (TWO, ["--pattern", PATTERN, "--steps", "last"], "the steps are 'last'"),
        (TWO, ["--pattern", PATTERN, "--solver", "{who}"], "'who'"),
        ({"a_b_c.csv": "1,2\n"}, ["--pattern", "{solver}_{benchmark}.csv"], "in two ways"),
        ({"a/1.csv": "1,2\n", "a/2.csv": "2,1\n"}, ["--pattern", "{solver}/*.csv"], "are both 'a'"),
        ({"t.csv": "algo,gamma,x,y\na,0.9,1,2\nb,1,2,1\n"}, [], "γ = 0.9 and γ = 1"),
        (
            {"m:x-v0.csv": "1,2\n"},
            ["--pattern", "{benchmark}.csv", "--reference", "{benchmark}"],
            "in full",
        ),
    ],
)
def test_doubts_are_refused_and_nothing_is_stored(imported, files, arguments, complaint):
    result = imported(files, *arguments)
    assert result.status == 2
    assert complaint in result.err
    assert not Path("out").exists()


def test_a_benchmark_keeps_its_directions(imported):
    files = {"a.csv": "gold,cost\n1,2\n2,-1\n", "b.csv": "cost,gold\n3,1\n-5,0\n"}
    assert imported(files, "--benchmark=sea", "--minimise=cost", source="old/a.csv").status == 0
    other = imported({}, "--benchmark=sea", "--minimise=gold", source="old/b.csv")
    assert "keeps its directions" in other.err
    assert "minimises cost" in imported({}, "--benchmark=sea", source="old/b.csv").err
    assert list(stored().values()) == [[[1, -2], [2, 1]], [[1, -3], [0, 5]]]


def test_a_file_that_may_hold_a_cost_negated_must_say_so(imported):
    files = {"a.csv": "gold,cost\n1,2\n", "c.csv": "gold,cost\n1,-4\n"}
    assert imported(files, "--benchmark=sea", "--minimise=cost", source="old/a.csv").status == 0
    assert "opposite sign" in imported({}, "--benchmark=sea", source="old/c.csv").err
    assert imported({}, "--benchmark=sea", "--minimise=none", source="old/c.csv").status == 0
    assert list(stored().values()) == [[[1, -2]], [[1, -4]]]


@pytest.mark.parametrize("path", ["ours/seed_{}/sea.csv", "ours/sea_seed{}.csv", "sea/run{}.csv"])
def test_seeds_that_come_one_file_at_a_time_stay_apart(imported, path):
    for seed in 1, 2:
        imported({path.format(seed): f"{seed},5\n"}, source=f"old/{path.format(seed)}")
    assert stored() == {("sea", "sea", 1, 0): [[1, 5]], ("sea", "sea", 2, 0): [[2, 5]]}


def test_a_set_from_another_file_is_replaced_only_when_asked(imported):
    files = {"x/sea.csv": "1,2\n", "y/sea.csv": "2,1\n", "y/seed_3/sea.csv": "3,3\n"}
    imported(files, source="old/x/sea.csv")
    assert "--replace" in imported({}, source="old/y/sea.csv").err
    assert "--solver" in imported({}, source="old/y/seed_3/sea.csv").err
    assert list(stored().values()) == [[[1, 2]]]
    assert imported({}, "--replace", source="old/y/sea.csv").status == 0
    assert list(stored().values()) == [[[2, 1]]]


def test_other_rows_of_the_same_file_are_another_source(imported):
    table = {"t.csv": "rate,x,y\nslow,1,2\nfast,2,1\n"}
    assert imported(table, "--solver=ours", "--where", "rate=slow").status == 0
    assert "--replace" in imported({}, "--solver=ours", "--where", "rate=fast").err


def test_an_import_that_is_killed_leaves_the_earlier_one_whole(imported):
    pattern = "--pattern", "{solver}_{steps}.csv"
    imported({"a_1.csv": "1,2\n"}, *pattern)
    imported({"a_2.csv": "3,3\n", "a_3.csv": "4,4\n"}, *pattern)
    log = max(Path("out").glob("recorded/*/*.jsonl"))
    text = log.read_bytes()
    for size in range(0, len(text) - 1, 37):
        log.write_bytes(text[:size])
        assert stored() == {("old", "a", 0, 1): [[1, 2]]}
    imported({}, *pattern)
    assert len(stored()) == 3 and not ResultStore("out").read().damaged
