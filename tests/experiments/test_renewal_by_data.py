"""A run is made anew when the data that it used have changed, and only then."""

import importlib
from pathlib import Path

import pytest

import morl
from morl.experiments.loading import load_experiment
from morl.experiments.runner import run_experiment

pytestmark = pytest.mark.usefixtures("undrawn", "workspace")

SOLVER = """
import functools, json, logging, pathlib, time
LOG = logging.getLogger("own")
{holder}
def solve(env, steps, seed):
    with open("calls.log", "a") as calls:
        print(time.time(), file=calls)
    LOG.info("starting")
    chosen = action()
    yield [lambda observation: chosen]
"""
CACHED = """
@functools.cache
def action():
    return json.loads(pathlib.Path("action").read_text())
"""
NETWORK = """
import torch
NET = torch.nn.Linear(1, 1).requires_grad_(False)
NET.weight[:], NET.bias[:] = 0, float(pathlib.Path("action").read_text())
def action():
    return int(NET(torch.zeros(1)))
"""
KEYS = {
    "benchmarks": [{"domain": "deep-sea-treasure", "count": 1}],
    "solvers": ["reading:solve"],
    "steps": 10,
    "checkpoints": 1,
    "seeds": 2,
}


@pytest.mark.parametrize("holder", [CACHED, NETWORK], ids=["cached", "network"])
@pytest.mark.slow
def test_a_changed_file_of_settings_gives_new_runs(holder, peer):
    if "torch" in holder:
        peer("torch")
    Path("reading.py").write_text(SOLVER.format(holder=holder))
    calls, utilities = [], []
    for action in 0, 0, 1:  # up for ever, then down to the first treasure
        Path("action").write_text(str(action))
        utilities.append(morl.run(KEYS, "out", jobs=1).query("final")["eum"].tolist())
        calls.append(len(Path("calls.log").read_text().split()))
    assert calls == [2, 2, 4] and utilities[0] == utilities[1]
    assert len(utilities[2]) == 2 and min(utilities[2]) > max(utilities[0])


SET_LATER = """
import numpy as np
import later_settings
UNSET, TABLE = object(), np.zeros(2)
class Rates:
    time = 1.0
def solve(env, steps, seed, given=None):
    unset = lambda value=UNSET: value is UNSET
    yield [[later_settings.GOLD + TABLE[0], -Rates.time * unset()]]
    TABLE[0] += 100
"""


def test_a_worker_gets_what_the_program_has_set_in_a_module(workspace, monkeypatch):
    Path("set_later.py").write_text(SET_LATER)
    Path("later_settings.py").write_text("GOLD = 0")
    monkeypatch.syspath_prepend(workspace)
    module = importlib.import_module("set_later")
    module.TABLE[0], module.Rates.time, module.later_settings.GOLD = 0.25, 7.0, 0.125
    experiment = load_experiment({**KEYS, "solvers": [module.solve]})
    runs = run_experiment(experiment, "out", jobs=1).runs
    assert [run.checkpoints[-1].values.tolist() for run in runs] == [[[0.375, -7.0]]] * 2


def test_a_run_from_a_copy_of_the_code_is_used_again(monkeypatch):
    """A worker on a cluster has such a copy."""
    monkeypatch.setattr("morl.solving.user_code.UserCode.in_place", lambda self: False)
    Path("late_helper.py").write_text("VALUE = [[1, -1]]")
    source = "def solve(env, steps, seed):\n    import late_helper\n    yield late_helper.VALUE"
    Path("late.py").write_text(source)
    benchmarks = [{"domain": "deep-sea-treasure", "count": 1, "references": []}]
    experiment = load_experiment(KEYS | {"solvers": ["late:solve"], "benchmarks": benchmarks})
    first, second = (run_experiment(experiment, "out", jobs=1).runs for _ in range(2))
    assert len(first) == 2 and [run.key for run in first] == [run.key for run in second]
