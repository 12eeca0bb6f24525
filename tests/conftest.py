import importlib
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from morl.cli import main

# Seeded, and with no deadline because the first example may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


def missing(what):
    if os.environ.get("MORL_REQUIRE_ALL"):
        pytest.fail(f"{what} is missing, and MORL_REQUIRE_ALL is set")
    pytest.skip(f"{what} is missing")


@pytest.fixture(scope="session")
def conformance_data():
    """The folder of traces and files recorded from the original programs."""
    folder = Path(os.environ.get("MORL_CONFORMANCE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        missing(f"the conformance data ({folder})")
    return folder


@pytest.fixture(scope="session")
def peer():
    """`peer("morl_baselines")` imports an optional package, or skips the test."""

    def load(name):
        try:
            return importlib.import_module(name)
        except ImportError:
            missing(name)

    return load


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """`cli("score", path)` runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return CommandResult(stop.value.code or 0, *capsys.readouterr())

    return run
