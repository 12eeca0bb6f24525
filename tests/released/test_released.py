import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import morl
from morl.benchmarks.gdl.game import BUNDLED
from morl.benchmarks.trained import read_trained
from morl.experiments.baselines import FOLDER as BASELINES
from morl.experiments.baselines import read_baselines
from morl.experiments.upgrades import _played_otherwise
from morl.results.store import ResultStore
from morl.solving.function_solver import FunctionSolver
from tests.released import freeze

PEERS = ("envelope", "gpi-ls", "pcn", "capql", "eupg")
PINS = [json.loads(line) for line in freeze.TRAJECTORIES.read_text().splitlines()]


@pytest.fixture(params=sorted(path.parent.name for path in freeze.HERE.glob("*/expected.json")))
def release(request, tmp_path):
    return shutil.copytree(freeze.HERE / request.param, tmp_path / "release")


def test_the_public_surface_is_the_promised_one():
    promised, now = set(freeze.SURFACE.read_text("utf-8").splitlines()), set(freeze.surface())
    assert freeze.breaches(promised, now) == []
    assert {pin["domain"] for pin in PINS} <= set(morl.domains())


@pytest.mark.parametrize(
    ("now", "accepted"),
    [
        (["f: 0 a", "f: 1 b=1", "f: 2 c=None", "f: keyword d=0", "f: keyword **more"], True),
        (["f: 0 a", "f: 1 b=1", "g: 0 x"], True),
        (["f: 0 a"], False),
        (["f: 0 a", "f: 1 b=2"], False),
        (["f: 0 a", "f: 1 c=0", "f: 2 b=1"], False),
        (["f: 0 a", "f: 1 b=1", "f: keyword c"], False),
        (["f: 0 a", "f: 1 b=1", "f: key = PydanticUndefined"], False),
        (["f: 0 a", "f: 1 b=1", "f: --flag (required)"], False),
    ],
)
def test_only_additions_leave_the_surface_whole(now, accepted):
    assert (not freeze.breaches({"f: 0 a", "f: 1 b=1"}, set(now))) == accepted


def assert_holds(now, then, where, slack=1e-9):
    """Mappings may have gained keys. A bounded reference may have improved within its bound."""
    if isinstance(then, dict):
        if then.get("reference_kind") == "approximate":
            slack = then["reference_error"]
            assert now["reference_error"] <= slack, where
            now, then = (
                {**each, "reference": each["reference"].partition("≤")[0]} for each in (now, then)
            )
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}", slack)
    elif isinstance(then, list):
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{number}]", slack)
    else:
        assert now == pytest.approx(then, abs=slack, nan_ok=True), where


@pytest.mark.parametrize("program", freeze.PROGRAMS, ids=lambda path: path.stem)
@pytest.mark.usefixtures("undrawn")
def test_a_released_program_gives_what_it_gave(program):
    then = json.loads(program.with_suffix(".json").read_text())
    assert_holds(freeze.result_of(program), then, program.stem)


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


def test_results_resume_and_report_without_a_new_run(release):
    folder = release / "results"
    then = pd.read_csv(folder / "results.csv")
    runs = {path: path.read_bytes() for path in folder.glob("runs/*")}
    now = morl.run(folder / "experiment.toml", out=folder, jobs=1)
    assert {path: path.read_bytes() for path in folder.glob("runs/*")} == runs
    pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False, atol=1e-9)
    assert "momcts" in (folder / "report.html").read_text()


@pytest.fixture(params=sorted(path.parent.name for path in freeze.HERE.glob("*/paper")))
def paper(request, tmp_path):
    return shutil.copytree(freeze.HERE / request.param / "paper", tmp_path / "paper")


def test_runs_of_every_source_open_with_the_scores_that_they_had(paper):
    then, now = pd.read_csv(paper / "results.csv"), morl.load_results(paper)
    assert set(then["source"]) == {"run", "recorded", "imported"}
    assert all(then[name].count() for name in ("split", "utility_regret", "preference_regret"))
    now = pd.read_csv(io.StringIO(now.to_csv(index=False)))
    pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False, atol=1e-9)


def assert_policies_earn_what_is_stored(folder, of_peers):
    store, kinds = ResultStore(folder), set()
    results = store.read()
    for run in results.runs:
        if (run.solver_name in PEERS) != of_peers or run.source == "imported":
            continue
        final, policy = run.checkpoints[-1], store.policies(run.key)[-1]
        again = morl.evaluate(store.instance(run.instance), policy)
        errors = again.standard_error
        errors = errors if final.standard_errors is None else errors + final.standard_errors[-1]
        assert (abs(again.value - final.values[-1]) <= 1e-6 + 6 * errors).all(), run.solver
        kinds |= {policy.kind, getattr(policy, "agent", policy).kind}
    return kinds


def test_stored_networks_and_policies_for_a_utility_act_as_they_did(paper):
    kinds = assert_policies_earn_what_is_stored(paper, of_peers=False)
    assert kinds >= {"at-preference", "conditioned-q", "masked", "return-table", "plan"}
    store = ResultStore(paper)
    for benchmark in store.read().benchmarks:
        for name, best in benchmark.optima.items():
            policy = store.optimal_policy(best)
            found = morl.return_distribution(store.instance(name), policy)
            meals = morl.metrics.FishwoodMeals()(found.returns) @ found.probabilities
            assert benchmark.utility != "fishwood" or meals == pytest.approx(best.utility)
            kinds.add(policy.kind)
    assert "reward-controller" in kinds


@pytest.mark.slow
def test_the_peers_stored_policies_act_as_they_did(paper):
    kinds = assert_policies_earn_what_is_stored(paper, of_peers=True)
    assert kinds >= {*PEERS, "gpi-ls-actor"}


def test_explored_and_packed_problems_open(paper):
    lake, packed = morl.load_instances(paper / "own.jsonl")
    assert lake.explored and packed.packed
    assert morl.reference_front(lake).values.item() == pytest.approx(0.9**5)
    assert morl.evaluate(packed, morl.extend.Plan([0, 1])).value.tolist() == [4, 4]


def test_a_stored_recording_goes_on(paper):
    sea = morl.instance_from_dict({"domain": "deep-sea-treasure"})
    with morl.Recorder(paper, sea, solver="diver", seed=1) as record:
        record(30, [morl.extend.Plan([1])])
    rows = morl.load_results(paper).query("solver == 'diver'")
    assert list(zip(rows["steps"], rows["points"], strict=True)) == [(10, 1), (20, 2), (30, 1)]


def test_users_runs_open(release):
    assert len(ResultStore(release / "own").read().runs) >= 5


@pytest.mark.parametrize("release", ["0.1.0"], indirect=True)
@pytest.mark.usefixtures("undrawn")
def test_users_runs_are_kept_judged_again_or_made_again_as_each_needs(release, monkeypatch, cli):
    monkeypatch.chdir(folder := release / "own")
    before = {path: path.read_bytes() for path in folder.glob("runs/*")}
    assert "earlier version of the judge" in cli("report", folder).err
    then = morl.load_results(folder).query("final").set_index(["benchmark", "solver"])
    assert then["eum"]["continuous", "own:grazing"] == pytest.approx((-2 + 1) / 2)

    resumed = cli("run", "experiment.toml", "--out", folder, "--jobs", 1)
    assert resumed.status == 1 and "1 of 6 runs" in resumed.err and "earlier" not in resumed.err
    now = morl.load_results(folder).query("final").set_index(["benchmark", "solver"])
    assert sorted((folder / "ran.txt").read_text().split()) == ["boaster", "first_legal"]
    assert all(path.read_bytes() == content for path, content in before.items())
    assert now["seconds"]["calm"].equals(then["seconds"]["calm"])
    assert now["seconds"]["discounted"].item() != then["seconds"]["discounted"].item()
    assert now["eum"]["continuous", "own:grazing"] == pytest.approx((-3 + 1) / 2)
    assert (then["eum"]["masked"].item(), now["eum"]["masked"].item()) == (0, 9)


def test_a_learner_goes_on_learning(release):
    taxi = morl.instance_from_dict({"domain": "taxi"})
    saved, fresh = morl.load_learner(release / "learner.npz"), morl.make_agent("q-learning", taxi)
    assert morl.train(saved, taxi, 2000)[0] > morl.train(fresh, taxi, 2000)[0] + 1000


@pytest.mark.usefixtures("undrawn")
def test_an_open_competition_resumes(cli, release):
    first = release / "open" / "private" / "entries" / "000000" / "entry.json"
    entry = first.read_text()
    rules = freeze.HERE / "sources" / "rules.toml"
    assert cli("compete", "run", rules, "--out", release / "open", "--jobs", 1).status == 0
    assert first.read_text() == entry
    assert len(list(release.glob("open/private/entries/*"))) == 4
    assert cli("compete", "verify", release / "open" / "public").status == 0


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
    assert read_baselines(next(BASELINES.iterdir()))[0]["source"] == "shipped"


def test_a_run_that_looked_at_the_frozen_state_is_made_again():
    def blind(env, steps, seed):
        state = env.reset()[0]
        yield lambda observation: int(state[0])

    def peeking(env, steps, seed):
        yield lambda observation: int(env.state[0])

    instance = morl.instance_from_dict({"domain": "traveller"})
    solvers = [FunctionSolver(function=each, given={}) for each in (blind, peeking)]
    assert [_played_otherwise(instance, True, each) for each in solvers] == [False, True]
