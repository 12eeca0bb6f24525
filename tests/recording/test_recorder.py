import argparse
import dataclasses
import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import morl
from morl import metrics
from morl.benchmarks import CollectingTraveller
from morl.results.store import ResultStore

FAMILY = {"domain": "traveller", "width": 4, "height": 4, "count": 2}
FIRST, SECOND = INSTANCES = CollectingTraveller(width=4, height=4).sample(2, seed=0)


def claims(steps):
    return [[-30.0 + steps, 1, 0], [-40.0, 0, 1]]


def recorded(folder, steps, instance=FIRST, answer=claims, **options):
    with morl.Recorder(folder, instance, **{"solver": "mine", "seed": 0, **options}) as record:
        return [record(each, answer(each)) for each in steps]


def assert_as_reported(scores, rows):
    assert {type(each) for each in scores.values()} == {float}
    assert scores == pytest.approx(rows[list(scores)].astype(float).mean().to_dict())


def test_a_call_gives_the_metrics_and_the_row_of_the_report(tmp_path):
    front = morl.reference_front(FIRST)
    some, corner = front.values[:2], [-50, -1, -1]
    answers = {10: front.policies[:2], 20: front.policies}
    first, last = recorded(tmp_path, [10, 2e1], answer=answers.get, ref_point=corner, seed=3)
    assert first["eum"] == pytest.approx(metrics.expected_utility(some))
    assert first["hypervolume"] == pytest.approx(metrics.hypervolume(some, corner))
    assert first["additive_epsilon"] == pytest.approx(metrics.additive_epsilon(some, front.values))
    assert first["additive_epsilon"] > 0 == last["additive_epsilon"] == last["mul"]

    rows = morl.load_results(tmp_path)
    assert rows[["solver", "seed", "steps", "values", "final"]].to_numpy().tolist() == [
        ["mine", 3, 10, "exact", False],
        ["mine", 3, 20, "exact", True],
    ]
    assert_as_reported(first, rows[:1])
    store = ResultStore(tmp_path)
    (run,) = store.read().runs
    assert run.source == "recorded"
    replayed = [morl.evaluate(FIRST, each).value for each in store.policies(run.key)]
    np.testing.assert_allclose(replayed, front.values)


def test_one_vector_joins_the_answer_also_after_a_restart_and_a_table_replaces_it(tmp_path):
    recorded(tmp_path, [1], answer=lambda _: [-20, 1, 0])
    answers = {2: np.array([-20, 0, 1]), 3: pd.DataFrame([[-50.0, 0, 0]])}
    joined, replaced = recorded(tmp_path, [2, 3], answer=answers.get)
    assert (joined["points"], replaced["points"]) == (2, 1)
    assert replaced["eum"] == pytest.approx(-50 / 3)


def test_a_restart_replaces_rows_and_keeps_the_others(tmp_path):
    recorded(tmp_path, [1, 2, 3])
    (log,) = tmp_path.glob("recorded/*/*.jsonl")
    log.write_bytes(log.read_bytes()[:-20])  # as if the third call had been killed
    assert morl.Recorder(tmp_path, FIRST, solver="mine", seed=0).steps == 2
    recorded(tmp_path, [2, 3, 4], answer=lambda _: [[-60.0, 0, 0]])
    rows = morl.load_results(tmp_path)
    assert rows[["steps", "points"]].to_numpy().tolist() == [[1, 2], [2, 1], [3, 1], [4, 1]]

    with pytest.raises(morl.InputError, match=r"rate = None, not 0\.1.*resume=False"):
        recorded(tmp_path, [1], settings={"rate": 0.1})
    recorded(tmp_path, [2], settings={"rate": 0.1}, resume=False)
    assert morl.load_results(tmp_path)["steps"].tolist() == [2]


LOOP = """
import itertools, sys, morl
record = morl.Recorder("out", "instance.json", solver="mine", seed=int(sys.argv[1]))
for steps in itertools.count():
    record(steps, [[-50.0 - steps, 0, 0]])
    print(steps, flush=True)
"""


@pytest.mark.slow
def test_killed_processes_in_one_folder_lose_no_finished_call(workspace, spawn):
    morl.save_instances(FIRST, "instance.json")
    (workspace / "loop.py").write_text(LOOP)
    seeds, finished = [0, 1, 2], {}
    loops = [spawn("loop", seed, stdout=subprocess.PIPE) for seed in seeds]
    for seed, loop in zip(seeds, loops, strict=True):
        with loop.stdout as lines:
            printed = [lines.readline() for _ in range(5)]
            loop.kill()
            finished[seed] = max(finished.get(seed, 0), *map(int, [*printed, *lines]))
    runs = ResultStore("out").read().runs
    assert [run.seed for run in runs] == seeds
    for run in runs:
        steps = [each.steps for each in run.checkpoints]
        assert steps in (list(range(finished[run.seed] + more)) for more in (1, 2))


@pytest.mark.slow
def test_a_domain_may_be_defined_in_the_script_itself(workspace, spawn):
    example = (Path(__file__).parents[2] / "examples" / "own_domain.py").read_text("utf-8")
    (workspace / "script.py").write_text(
        example.partition("if __name__")[0]
        + "record = morl.Recorder('out', CorridorInstance(slip=0), solver='mine')\n"
        + "record(1, [[-99, 0]])\n"
    )
    assert spawn("script", env={**os.environ, "NUMBA_DISABLE_JIT": "1"}).wait() == 0
    assert morl.load_results("out")["reference_kind"].tolist() == ["exact"]


def test_references_are_computed_once(tmp_path, monkeypatch):
    recorded(tmp_path, [1])
    monkeypatch.delattr("morl.results.references.reference_of")
    assert recorded(tmp_path, [1], seed=1)[0]["mul"] > 0


def drawing(observation):
    return (random.randrange(4) + np.random.randint(4)) % 4  # noqa: NPY002


def test_the_users_random_state_is_left_alone(tmp_path):
    def state():
        return random.getstate(), repr(np.random.get_state())  # noqa: NPY002

    before = state()
    recorded(tmp_path, [1], answer=lambda _: [drawing], episodes=2)
    assert state() == before


@pytest.mark.slow
def test_so_is_that_of_pytorch_and_its_tensors_are_answers(tmp_path, peer):
    torch = peer("torch")
    answers = {
        1: lambda observation: int(torch.randint(4, ())),
        2: torch.tensor(claims(2), requires_grad=True),
    }
    before = torch.get_rng_state()
    assert recorded(tmp_path, [1, 2], answer=answers.get, episodes=2)[1]["points"] == 2
    assert torch.equal(torch.get_rng_state(), before)


def test_a_list_is_a_test_set(tmp_path):
    def agent(_):
        return morl.Conditioned(lambda observations, weights: weights.argmax(axis=1))

    (scores,) = recorded(tmp_path, [5], INSTANCES, agent, weights=np.eye(3))
    rows = morl.load_results(tmp_path)
    assert rows["instance"].tolist() == [FIRST.id, SECOND.id]
    assert set(rows["split"]) == {"test"}
    assert all(run.test_set for run in ResultStore(tmp_path).read().runs)
    assert_as_reported(scores, rows)
    regrets = []
    for each in INSTANCES:
        values = morl.evaluate_conditioned(each, agent(0), weights=np.eye(3)).values
        regrets.append((morl.reference_front(each).values.max(axis=0) - values.diagonal()).mean())
    assert scores["preference_regret"] == pytest.approx(np.mean(regrets))
    with pytest.raises(morl.InputError, match="only policies"):
        recorded(tmp_path, [6], INSTANCES)


def test_a_utility_is_scored_against_its_optimum(tmp_path):
    def utility(returns):
        return returns[:, 0] + 10 * returns[:, 1:].min(axis=1)

    front = morl.reference_front(FIRST)
    worth = utility(front.values)
    answers = {1: front.policies[worth.argmax()], 2: front.policies[worth.argmin()]}
    best, worst = recorded(tmp_path, [1, 2], answer=answers.get, utility=utility, criterion="ser")
    assert (best["utility"], best["utility_regret"]) == (pytest.approx(worth.max()), 0)
    assert worst["utility_regret"] == pytest.approx(np.ptp(worth))
    assert_as_reported(worst, morl.load_results(tmp_path)[1:])


def test_no_score_is_given_that_another_run_would_change(tmp_path):
    (scores,) = recorded(tmp_path, [1], references=(), ref_point=[-50, -1, -1])
    assert {"eum", "hypervolume"} <= scores.keys()
    recorded(tmp_path, [9], references=(), solver="other")
    rows = morl.load_results(tmp_path)
    assert set(rows["reference_kind"]) == {"union"}
    assert_as_reported(scores, rows[:1])


@pytest.mark.usefixtures("undrawn")
def test_runs_of_all_sources_share_a_table_in_any_order(tmp_path, cli):
    out, table, file = tmp_path / "out", tmp_path / "old.csv", tmp_path / "first.json"
    recorded(out, [7, 9])
    recorded(out, [7], solver="chvi")
    experiment = {"solvers": ["chvi"], "checkpoints": 1, "benchmarks": [FAMILY | {"label": "maze"}]}
    morl.run(experiment, out, jobs=1)
    recorded(out, [7, 8], SECOND)
    recorded(out, [1], FIRST.replace(horizon=50), benchmark="maze", references=())
    morl.save_instances(FIRST, file)
    table.write_text("-30,1,0\n-40,0,1\n")
    assert cli("import", table, "--out", out, "--reference", file).status == 0

    final = morl.run(experiment, out, jobs=1).query("final")
    assert sorted(final[["benchmark", "solver", "steps"]].to_numpy().tolist()) == [
        *[["maze", "chvi", 100_000]] * 2,
        ["maze", "chvi (recorded)", 7],
        ["maze", "mine", 8],
        ["maze", "mine", 9],
        ["maze", "old", 0],
        ["maze (recorded)", "mine", 1],
    ]
    assert len(list(out.glob("references/*"))) == 4


@pytest.mark.slow
@pytest.mark.usefixtures("undrawn")
def test_a_twin_joins_the_table_of_the_original(tmp_path, peer):
    peer("mo_gymnasium")
    name = "deep-sea-treasure-v0"
    recorded(tmp_path, [1], name, lambda _: [[0.7, -1]], gamma=0.9)
    benchmark = {"gymnasium": name, "gamma": 0.9}
    experiment = {"solvers": ["random"], "steps": 20, "episodes": 2, "benchmarks": [benchmark]}
    rows = morl.run(experiment, tmp_path, jobs=1)
    assert set(rows["solver"]) == {"random", "mine"}
    assert rows[["benchmark", "instance"]].nunique().tolist() == [1, 1]


def test_runs_under_earlier_rules_are_listed_and_not_scored(tmp_path, monkeypatch):
    def change_rules(code):
        monkeypatch.setattr("morl.solving.fingerprints._domain_fingerprint", lambda *_: code)

    change_rules("old")
    recorded(tmp_path, [1], references=())
    change_rules("new")
    with pytest.raises(morl.InputError, match="other rules"):
        recorded(tmp_path, [2], references=())
    recorded(tmp_path, [1], references=(), seed=1)
    results = ResultStore(tmp_path).read()
    assert ([run.seed for run in results.runs], [run.seed for run in results.failures]) == (
        [1],
        [0],
    )


@pytest.mark.parametrize(
    ("steps", "answer", "complaint"),
    [
        (-1, claims(0), "steps must be a whole number"),
        (1.5, claims(0), "not 1.5"),
        (2, [[1, 2]], "vectors of 3 numbers"),
        (2, [np.nan, 0, 0], "NaN|nan"),
        (2, None, "no answer"),
    ],
)
def test_a_refused_call_leaves_no_trace(tmp_path, steps, answer, complaint):
    record = morl.Recorder(tmp_path, FIRST, solver="mine", references=())
    record(1, [-20, 1, 0])
    with pytest.raises(morl.InputError, match=complaint):
        record(steps, answer)
    assert record(3, [-20, 0, 1])["points"] == 2
    assert morl.load_results(tmp_path)["steps"].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"instance": []}, "empty"),
        ({"instance": [FIRST, SECOND.replace(gamma=0.5)]}, "agree in gamma"),
        ({"instance": "fishwood-v0"}, "gamma="),
        ({"gamma": 0.9}, "an instance has its own"),
        ({"solver": print}, "solver must be a name"),
        ({"ref_point": [0, 0]}, "3 numbers"),
        ({"criterion": "esr"}, "needs a utility"),
        ({"references": ["hull"]}, "hull"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_stored(tmp_path, options, complaint):
    with pytest.raises(morl.InputError, match=complaint):
        recorded(tmp_path, [], **options)
    assert not list(tmp_path.iterdir())


def test_one_solver_may_be_recorded_on_the_same_instance_under_several_benchmarks(tmp_path):
    for steps, name in enumerate(["40 levels", "5000 levels"]):
        recorded(tmp_path, [steps], benchmark=name, references=())
    rows = morl.load_results(tmp_path)[["benchmark", "solver", "steps"]]
    assert rows.to_numpy().tolist() == [["40 levels", "mine", 0], ["5000 levels", "mine", 1]]


def test_runs_that_start_together_with_other_settings_are_not_mixed(tmp_path):
    first, second = (
        morl.Recorder(tmp_path, FIRST, solver="mine", seed=0, settings={"rate": rate})
        for rate in (0.1, 0.5)
    )
    with first:
        first(1, claims(1))
    with pytest.raises(morl.InputError, match=r"rate = 0\.1, not 0\.5"):
        second(2, claims(2))
    assert morl.load_results(tmp_path)["steps"].tolist() == [1]


def test_a_second_table_names_its_utility_and_criterion(tmp_path):
    policy = morl.reference_front(FIRST).policies[0]
    for criterion in "esr", "ser":
        recorded(tmp_path, [1], answer=lambda _: policy, utility="egalitarian", criterion=criterion)
    second = morl.load_results(tmp_path).iloc[1]
    assert second["benchmark"] == f"traveller (egalitarian, {second['criterion'].upper()})"


@pytest.mark.slow
@pytest.mark.usefixtures("undrawn")
def test_on_a_twin_another_utility_of_the_same_name_keeps_its_own_optimum(tmp_path, peer):
    peer("mo_gymnasium")

    def times(factor):
        return lambda returns: factor * returns[:, 0]

    problem = {"gamma": 1, "horizon": 3}
    benchmark = {"gymnasium": "fishwood-v0", **problem, "utility": times(1)}
    morl.run({"solvers": ["random"], "steps": 9, "benchmarks": [benchmark]}, tmp_path, jobs=1)
    twin = morl.instance_from_gymnasium("fishwood-v0", **problem)
    best = morl.optimal_policy(twin, times(1)).policy
    for factor in 1, 5:
        recorded(tmp_path, [1], twin, lambda _: best, solver=f"x{factor}", utility=times(factor))
    rows = morl.load_results(tmp_path).query("final").set_index("solver")
    assert rows.loc[["x1", "x5"], "utility_regret"].tolist() == [0, 0]
    assert rows.loc["x1", "benchmark"] == "fishwood-v0" != rows.loc["x5", "benchmark"]


@dataclasses.dataclass
class Arguments:
    rate: float
    net: argparse.Namespace


@pytest.mark.parametrize(
    "form", ["namespace", "dataclass", pytest.param("wandb", marks=pytest.mark.slow)]
)
def test_settings_may_be_any_usual_configuration(tmp_path, peer, form):
    expected = {"rate": 0.1, "net": {"layers": [8, 8]}}
    settings = (Arguments if form == "dataclass" else argparse.Namespace)(
        rate=0.1, net=argparse.Namespace(layers=[8, 8])
    )
    if form == "wandb":
        (settings := peer("wandb").Config()).update(expected)
    recorded(tmp_path, [1], settings=settings, references=())
    assert ResultStore(tmp_path).read().runs[0].settings == expected
