"""suite-v2, and the baselines' runs that ship with it."""

import tomllib
from collections import defaultdict

import numpy as np
import pytest

import morl
from morl import metrics
from morl.core.registry import SOLVERS
from morl.experiments import baselines
from morl.experiments.bundled import bundled_files
from morl.experiments.loading import load_experiment
from morl.experiments.runner import run_experiment
from morl.reports import curves
from morl.reports.choices import Choices
from morl.reports.groups import benchmark_groups
from morl.reports.measures import metric
from morl.results.migrations import is_outdated
from morl.scoring.runs import score_results

TRACKS = ["suite-v2", "suite-v2-standard", "suite-v2-generalisation", "suite-v2-returns"]


def part(track, number=0, **keys):
    """The track with one of its tables."""
    whole = tomllib.loads(bundled_files()[track].read_text("utf-8"))
    return {**whole, "benchmarks": [whole["benchmarks"][number]], **keys}


def sea(**keys):
    return part("suite-v2-standard", seeds=3, **keys)


def diver(env, steps, seed):
    yield morl.extend.Plan([1])


@pytest.mark.usefixtures("undrawn")
def test_a_solver_stands_beside_the_baselines_and_only_it_is_run(tmp_path):
    totals = []
    experiment = load_experiment(sea(), solvers=[diver])
    results = run_experiment(experiment, tmp_path, jobs=1, progress=lambda _, n: totals.append(n))
    assert set(totals) == {3}
    final = morl.load_results(tmp_path).query("final").groupby("solver")
    assert final["source"].first().drop("diver").eq("shipped").all()
    assert final["mul"].max()["pareto-vi"] == pytest.approx(0, abs=1e-9)
    assert final["eum"].mean()["diver"] == pytest.approx((0.7 - 1) / 2)
    assert set(final["steps"].max()) == {200_000}
    assert "ship with the package" in morl.report(tmp_path).read_text("utf-8")
    assert "random-archive" in (tmp_path / "tables" / "mul.csv").read_text("utf-8")
    assert "are missing" not in (tmp_path / "table.tex").read_text("utf-8")
    groups = benchmark_groups(score_results(results))
    assert "diver" in curves.featured(
        groups, metric("normalised_mul"), Choices()
    )  # though it ends last


@pytest.mark.usefixtures("undrawn")
def test_a_baseline_that_is_run_again_is_not_pooled_with_the_shipped_one(tmp_path):
    final = morl.run(sea(steps=50), tmp_path, solvers=["chvi"], jobs=1).query("final")
    steps = final.groupby("solver")["steps"].unique()
    assert (steps["chvi"].tolist(), steps["chvi (shipped)"].tolist()) == ([50], [200_000])


@pytest.mark.usefixtures("undrawn")
def test_a_recorded_run_joins_the_suites_table(tmp_path):
    ((label, (instance,)),) = morl.experiment_instances(sea()).items()
    with morl.Recorder(tmp_path, instance, solver="mine") as record:
        record(200_000, [morl.extend.Plan([1])])
    rows = morl.run(sea(), tmp_path, jobs=1)
    assert set(rows["benchmark"]) == {label} and {"mine", "chvi"} < set(rows["solver"])


@pytest.mark.usefixtures("undrawn")
def test_the_baselines_do_not_hide_that_a_solver_refused_everything(tmp_path):
    with pytest.raises(morl.RunsFailedError, match="3 of 3 runs"):
        morl.run(sea(), tmp_path, solvers=["traveller-direct"], jobs=1)


@pytest.mark.parametrize("change", [{"preferences": 50}, {"utility": "nash"}])
def test_baselines_are_not_shown_for_another_question(change):
    with pytest.raises(morl.InputError, match=r"none are shipped.*baselines=false"):
        load_experiment(sea(), changes=change)


def test_a_competition_has_no_shipped_baselines():
    with pytest.raises(morl.InputError, match="no shipped `baselines`"):
        load_experiment(sea(competition={}))


def test_an_experiments_training_set_is_the_one_that_solvers_get():
    table = {"domain": "traveller", "count": 2, "train": [3, 5], "seed": 4}
    sets = morl.experiment_instances({"benchmarks": [table]})
    train, test = morl.benchmarks.CollectingTraveller().split(5, 2, seed=4)
    assert sets["traveller(train=5): training"] == train
    assert sets["traveller(train=3): training"] == train[:3]
    assert sets["traveller(train=3): unseen"] == test


@pytest.mark.slow
def test_every_track_is_whole_and_shares_nothing_with_its_tuning_set():
    files = set()
    for track in TRACKS:
        test, tuning = load_experiment(track), load_experiment(f"{track}-tuning")
        tuned = {each for benchmark in tuning.benchmarks for each in benchmark.instances}
        tuned |= {each for b in tuning.benchmarks if b.training for each in b.training.instances}
        assert not test.packed_instances.keys() & {each.id for each in tuned}
        assert not set(test.seeds) & set(tuning.seeds)
        assert all("ids" in each for each in tomllib.loads(test.source)["benchmarks"])
        for benchmark in test.benchmarks:
            files.add(benchmark.baselines)
            made = defaultdict(set)
            for run in baselines.read_baselines(benchmark.baselines):
                assert run.origin.solver_version == SOLVERS[run.solver_name].version, (
                    "run python -m perf.baselines"
                )
                assert not is_outdated(run)
                assert (run.solver, run.budget) == (run.solver_name, benchmark.checkpoints[-1])
                assert run.origin.made["processor"] and run.versions["morl-bench"]
                made[run.solver, run.seed].add(run.instance)
            assert made
            assert all(each == {i.id for i in benchmark.instances} for each in made.values())
    assert files == set(baselines.FOLDER.iterdir())


def shipped(track, number, solver):
    """A table's first benchmark, and a solver's runs on its first instance."""
    benchmark = load_experiment(part(track, number)).benchmarks[0]
    runs = baselines.read_baselines(benchmark.baselines)
    name = benchmark.instances[0].id
    return [run for run in runs if (run.solver_name, run.instance) == (solver, name)]


def made_again(run, track, number, folder):
    """From nothing but what the shipped run says of itself."""
    keys = part(track, number, baselines=False, seeds=[run.seed], steps=run.budget)
    keys["solvers"] = [{"name": run.solver_name, **run.settings}]
    table = keys["benchmarks"][0] = {**keys["benchmarks"][0], "references": []}
    if "count" in table and "train" not in table:
        table |= {"count": 1, "ids": table["ids"][:1]}
    results = run_experiment(load_experiment(keys), folder, jobs=1)
    return next(each for each in results.runs if each.instance == run.instance).checkpoints


@pytest.mark.slow
@pytest.mark.parametrize(
    ("track", "number", "solver"),
    [
        ("suite-v2", 0, "pql"),
        ("suite-v2", 1, "ols"),
        ("suite-v2", 2, "chebyshev-q"),
        ("suite-v2", 3, "linear-q"),
        ("suite-v2", 7, "pareto-model"),
        ("suite-v2", 8, "momcts"),
        ("suite-v2-standard", 3, "chvi"),
        ("suite-v2-standard", 4, "random-archive"),
        ("suite-v2-returns", 1, "accrued-q"),
        ("suite-v2-returns", 2, "utility-model"),
    ],
)
def test_a_shipped_run_is_what_a_fresh_one_gives(track, number, solver, tmp_path):
    run = shipped(track, number, solver)[-1]
    for now, then in zip(made_again(run, track, number, tmp_path), run.checkpoints, strict=True):
        np.testing.assert_allclose(now.values.ravel(), then.values.ravel(), atol=1e-9)
        assert now.utility == pytest.approx(then.utility)


@pytest.mark.slow
def test_a_shipped_network_is_as_good_as_a_fresh_one(peer, tmp_path):
    """Another processor rounds otherwise, and that is like another seed."""
    peer("torch")
    track, number = "suite-v2-generalisation", 1
    runs = shipped(track, number, "conditioned-q")
    then = [metrics.expected_utility(run.checkpoints[-1].values) for run in runs]
    now = metrics.expected_utility(made_again(runs[0], track, number, tmp_path)[-1].values)
    assert now == pytest.approx(then[0], abs=2 * np.ptp(then) + 0.02 * abs(then[0]))
