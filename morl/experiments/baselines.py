"""The baselines' runs that ship with the package.

They are kept as measured values, without policies, so a report scores them as it does any run.
A file holds those of one benchmark, and is named by all that makes another run comparable.
"""

import dataclasses
import json
import lzma
from collections.abc import Sequence
from pathlib import Path

from morl.core.files import write_atomically
from morl.experiments.experiment import Benchmark
from morl.results.encoding import run_data, run_from
from morl.results.keys import KEY_FORMAT, digest
from morl.results.records import SHIPPED, Run

FOLDER = Path(__file__).parent / "bundled" / "baselines"


def baselines_file(benchmark: Benchmark, preferences: int | None) -> Path:
    """The budget is not in the name, since each run states its own."""
    training, aim = benchmark.training, benchmark.aim
    problem = [each.id for each in benchmark.instances], training and training.id
    return FOLDER / f"{digest(*problem, aim and aim.identity, preferences, KEY_FORMAT)}.json.xz"


def read_baselines(file: Path) -> list[Run]:
    stored = json.loads(lzma.decompress(file.read_bytes()))
    return [dataclasses.replace(run_from(each), solver=each["label"]) for each in stored]


def write_baselines(file: Path, runs: Sequence[Run], made: dict[str, str]) -> None:
    """`made` says when and where. New keys keep these apart from runs that are made afresh."""
    shipped = [
        run_data(run)
        | {"label": run.solver, "source": SHIPPED, "made": made, "benchmark": "", "files": {}}
        | {"key": digest(SHIPPED, run.key, run.instance)}
        for run in runs
    ]
    text = json.dumps(shipped, separators=(",", ":"))
    write_atomically(file, lzma.compress(text.encode(), preset=lzma.PRESET_EXTREME | 6))
