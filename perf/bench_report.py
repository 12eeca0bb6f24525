"""`morl report` beside version 0.1.0, which git supplies, on folders that 0.1.0 wrote.

`python -m perf.bench_report FOLDER` keeps the runs in FOLDER, which saves minutes the next time.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tomli_w

from perf.measure import report

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "abbe772"
RUN = """
import sys
from morl.experiments.loading import load_experiment
from morl.experiments.runner import run_experiment
run_experiment(load_experiment(sys.argv[1]), sys.argv[2], jobs=1)
"""


def experiment(solvers, seeds, steps, **family):
    learners = [
        {"name": "chebyshev-q", "label": f"q{number}", "epsilon": (number + 1) / 31}
        for number in range(solvers - 1)
    ]
    keys = {"seeds": seeds, "steps": steps, "solvers": ["random-archive", *learners]}
    return {**keys, "benchmarks": [{"domain": "traveller", **family}]}


WORK = {
    "5,000 runs": experiment(2, 10, 1000, count=250, width=5, height=5, n_resources=4),
    "30 solvers": experiment(30, 5, 3000, count=5),
}


def processor_seconds(checkout, *arguments):
    paths = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command, env = [sys.executable, *map(str, arguments)], {**os.environ, "PYTHONPATH": paths}
    subprocess.run(command, cwd=checkout, env=env, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(work, keys, folder, release):
    stored, copy = folder / work.split()[1], folder / "copy"
    if not stored.exists():
        (folder / "experiment.toml").write_text(tomli_w.dumps(keys))
        processor_seconds(release, "-c", RUN, folder / "experiment.toml", stored)
    shutil.copytree(stored, copy, dirs_exist_ok=True)
    command = "-m", "morl", "report", copy
    theirs = processor_seconds(release, *command)
    ours = min(processor_seconds(ROOT, *command) for _ in range(2))  # the first may compile
    detail = f"{ours:.1f} s against {theirs:.1f} s"
    report(f"Reporting {work}", theirs / ours, at_least=5, detail=detail)
    shutil.rmtree(copy)


def main(folder):
    if not (release := folder / "release").exists():
        release.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
    for work, keys in WORK.items():
        compare(work, keys, folder, release)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
