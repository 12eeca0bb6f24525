"""A run is made anew when the data that it used have changed, and only then."""

from pathlib import Path

import pytest

import morl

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
