"""How the runner scales with jobs and with the number of runs."""

import tempfile
import time
from pathlib import Path

from morl.experiments.loading import load_experiment
from morl.experiments.runner import run_experiment
from perf.measure import peak_mebibytes, report

BUSY = {
    "seeds": 4,
    "steps": 8_000_000,
    "solvers": ["momcts", "linear-q"],
    "benchmarks": [{"domain": "traveller", "width": 7, "height": 7, "n_resources": 4, "count": 5}],
}
STAGE = """
import time
from morl.experiments.loading import load_experiment
from morl.experiments.runner import run_experiment
from morl.results.store import ResultStore
from morl.reports.report import write_report
from morl.scoring.runs import score_results
benchmark = {{"domain": "traveller", "width": 9, "height": 9, "count": {runs} // 10}}
keys = {{"seeds": 10, "steps": 100, "solvers": ["random-archive"], "benchmarks": [benchmark]}}
out, start = {out!r}, time.perf_counter()
{work}
print(time.perf_counter() - start)
"""
RUN = "run_experiment(load_experiment(keys), out, jobs=1)"
STAGES = {
    "running": RUN,
    "resuming": RUN,
    "reporting": "write_report(score_results(ResultStore(out).read()), out)",
}


def timed(keys, jobs):
    """The seconds on the wall, and the sum of those that the solvers took."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        results = run_experiment(load_experiment(keys), out, jobs=jobs)
        wall = time.perf_counter() - start
        return wall, sum(run.checkpoints[-1].seconds for run in results.runs)


def main():
    timed({**BUSY, "steps": 1000, "seeds": 1}, 2)  # fills the compile cache
    # Taking turns keeps a change in the machine's load from favouring one side.
    turns = [(timed(BUSY, 1), timed(BUSY, 2)) for _ in range(3)]
    (one, alone), (two, side_by_side) = map(min, zip(*turns, strict=True))
    report("Two jobs against one", one / two, at_least=1.7, detail=f"{two:.0f} s and {one:.0f} s")
    report("The solvers' own time, side by side over alone", side_by_side / alone)
    with tempfile.TemporaryDirectory() as folder:
        for stage, work in STAGES.items():
            costs = []
            for runs in 200, 2000:
                code = STAGE.format(runs=runs, out=str(Path(folder, str(runs))), work=work)
                peak = peak_mebibytes(code, printed := [])
                costs.append((float(printed[-1]), peak))
            for what, unit, few, many in zip(("time", "memory"), ("s", "MiB"), *costs, strict=True):
                work, detail = f"{stage}: {what} per run", f"{many:.1f} {unit} and {few:.1f} {unit}"
                report(f"{work}, 2,000 runs over 200", many / few / 10, at_most=1.5, detail=detail)


if __name__ == "__main__":
    main()
