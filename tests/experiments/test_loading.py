import tomllib
from pathlib import Path

import pytest

import morl
from morl.core.registry import DOMAINS
from morl.experiments.bundled import bundled_files
from morl.experiments.loading import load_experiment
from morl.reports.sweeps import find_sweeps
from morl.results.records import BenchmarkRecord

ROOT = Path(__file__).parents[2]
FAULTY = """
seeds = 0
step = 10
solvers = ["chvy", { name = "momcts", widening = 0 }, "absent:solve"]

[[benchmarks]]
domain = "traveller"
widht = 3
gamma = [0.9, 2]

[[benchmarks]]
file = "absent.jsonl"
"""


def test_all_errors_come_at_once_with_their_keys(workspace, cli):
    (workspace / "e.toml").write_text(FAULTY)
    result = cli("run", "e.toml")
    assert result.status == 2
    for part in (
        *("seeds: 0", "did you mean 'steps'", "solvers[0]: unknown solver 'chvy'"),
        *("solvers[1].widening", "solvers[2]: cannot import", "did you mean 'width'"),
        *("benchmarks[0].gamma: 2", "benchmarks[1].file: cannot read"),
    ):
        assert part in result.err
    assert not (workspace / "results").exists()


def test_lists_sweep_unless_the_setting_is_itself_a_list(workspace):
    experiment = load_experiment(
        {
            "solvers": [{"name": "mine:walk", "pause": [0.0, 0.1]}, "chvi"],
            "benchmarks": [{"domain": "traveller", "count": 2, "width": [3, 5], "amounts": [1, 2]}],
        }
    )
    narrow, wide = experiment.benchmarks
    assert [each.instances[0].width for each in (narrow, wide)] == [3, 5]
    labels = ["mine:walk(pause=0.0)", "mine:walk(pause=0.1)", "chvi"]
    assert [each.label for each in wide.solvers] == labels
    [sweep] = find_sweeps(
        [BenchmarkRecord(each.label, each.parameters, ()) for each in (narrow, wide)]
    )
    assert (sweep.name, sweep.values) == ("width", [3, 5])


def test_the_suite_is_frozen_and_tuning_shares_nothing_with_it():
    test, tuning = (load_experiment(name) for name in ("suite-v1", "suite-v1-tuning"))
    assert len(test.packed_instances) == len(tuning.packed_instances) == 45
    assert not test.packed_instances.keys() & tuning.packed_instances.keys()
    assert not set(test.seeds) & set(tuning.seeds)
    changed = tomllib.loads(bundled_files()["suite-v1"].read_text())
    changed["benchmarks"] = [{**changed["benchmarks"][1], "width": 9}]
    with pytest.raises(morl.InputError, match=r"benchmarks\[0\].ids: the benchmark is frozen"):
        load_experiment(changed)


def test_keys_can_be_changed_from_outside():
    changes = {"episodes": 7, "level": 3, "learning.steps": 99}
    experiment = load_experiment("torrado2018", changes=changes)
    learning = [each for each in experiment.benchmarks if each.label.startswith("learning")]
    assert experiment.episodes == 7 and {each.checkpoints[-1] for each in learning} == {99}
    assert {each.parameters["level"] for each in experiment.benchmarks} == {3}
    assert "level = 3" in experiment.source
    with pytest.raises(ValueError, match="did you mean 'learning'"):
        load_experiment("torrado2018", changes={"lerning.steps": 1})


def test_rules_that_no_worker_could_import_are_refused(monkeypatch):
    monkeypatch.setattr(DOMAINS, "entries", dict(DOMAINS.entries))
    script = (ROOT / "examples/own_domain.py").read_text().partition("if __name__")[0]
    exec(script, names := {"__name__": "__main__"})
    benchmark = {"instances": [names["CorridorInstance"]()]}
    with pytest.raises(morl.InputError, match="move the domain to a module"):
        load_experiment({"solvers": ["ols"], "benchmarks": [benchmark]})
