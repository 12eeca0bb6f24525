import signal
import subprocess
import sys
import time

import pytest

SOLVERS = """
import os, signal, time
from pathlib import Path


def walk(env, steps, seed, pause=0.0, gate=""):
    if gate:
        Path(gate, f"{os.getpid()}-{seed}").touch()
    time.sleep(pause)
    env.reset()
    actions = [int(env.action_space.sample()) for _ in range(steps)]
    yield [lambda observation, action=action: action for action in actions[:1]]
    yield [[-100.0 - seed % 7, actions[0] / 10, 0.0]]


def flaky(env, steps, seed, how, unless):
    if not Path(unless).exists():
        if how == "raise":
            raise RuntimeError("no luck")
        if how == "hang":
            time.sleep(600)
        os.kill(os.getpid(), signal.SIGKILL)
    yield [-100.0, 0.0, 0.0]
"""


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A working folder that holds the module `mine`."""
    (tmp_path / "mine.py").write_text(SOLVERS)
    (tmp_path / "gate").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def spawn():
    """`spawn("morl", "run")` starts a module; whatever still runs is ended after the test."""
    started = []

    def start(*words, **options):
        # A suite that runs in the background would pass on its deafness to Ctrl-C.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, words)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
