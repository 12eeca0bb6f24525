"""Time with an empty cache, beside version 0.1.0, which git supplies.

`python -m perf.bench_compile tests` also times both versions' quick tests, in a quarter of an hour.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from perf.measure import report

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "abbe772"

FIRST_SCRIPT = """
import morl
from morl.benchmarks import CollectingTraveller

family = CollectingTraveller(width=7, height=7, n_resources=6, amounts=(0.2, 3.0))
instance = family.sample(100, seed=0)[0]
morl.reference_front(instance)
for solver in ("chvi", "momcts"):
    morl.solve(instance, solver, steps=100_000)
"""
QUICK_TESTS = ["-m", "pytest", "-n", "auto", "--dist", "loadfile", "-m", "not slow"]


def cold_seconds(checkout: Path, arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        env = {
            "MORL_CONFORMANCE_DATA": str(ROOT.parent / "shared" / "data"),
            **os.environ,
            "NUMBA_CACHE_DIR": cache,
            "PYTHONPATH": str(checkout),
        }
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=checkout, env=env, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def compare(work: str, release: Path, arguments: list[str], turns: int) -> None:
    pairs = [[cold_seconds(each, arguments) for each in (ROOT, release)] for _ in range(turns)]
    ours, theirs = map(min, zip(*pairs, strict=True))
    detail = f"{ours:.1f} s against {theirs:.1f} s"
    report(f"{work}, against 0.1.0", theirs / ours, at_least=2, detail=detail)


with tempfile.TemporaryDirectory() as folder:
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    compare("A first front and two solvers", Path(folder), ["-c", FIRST_SCRIPT], turns=2)
    if "tests" in sys.argv[1:]:
        compare("The quick tests", Path(folder), QUICK_TESTS, turns=1)
