"""`python -m perf.baselines [TRACK ...]` makes the runs of the baselines that ship with suite-v2.

It resumes from results/baselines/, so after a change to one solver only its runs are made again.
"""

import datetime
import sys
from collections import defaultdict
from pathlib import Path

from morl.experiments.baselines import baselines_file, write_baselines
from morl.experiments.loading import load_experiment
from morl.experiments.runner import run_experiment


def learners(linear=0.1, pareto=0.1):
    """The three Q-learners' chances of exploring are chosen on a track's tuning instances."""
    epsilons = {"linear-q": linear, "chebyshev-q": linear, "pql": pareto}
    tables = [{"name": name, "epsilon": epsilon} for name, epsilon in epsilons.items()]
    return ["chvi", "pareto-model", *tables, "nsga2", "momcts"]


# For each track, the changes to its file with which it is run.
PASSES = {
    "suite-v2-returns": [
        {"solvers": ["utility-model", "welfare-q", "accrued-q", "nlu-mcts", "chvi"]},
    ],
    "suite-v2-generalisation": [
        {"solvers": ["conditioned-q", "traveller-direct"]},
    ],
    "suite-v2-standard": [
        {"solvers": [*learners(0.9, 0.6), "conditioned-q", "pareto-vi", "random-archive"]},
    ],
    "suite-v2": [
        {"solvers": [*learners(), "ols", "pareto-vi", "random-archive", "traveller-direct"]},
        {"solvers": ["conditioned-q"], "seeds": 1},
    ],
}


def processor():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next(line for line in lines if line.startswith("model name")).partition(": ")[2]


def make(track):
    runs = defaultdict(list)
    for number, changes in enumerate(PASSES[track]):
        changes = {**changes, "baselines": False, "references": []}
        experiment = load_experiment(track, changes=changes)
        results = run_experiment(experiment, Path("results", "baselines", track, str(number)))
        if results.failures:
            sys.exit(f"{track}: {results.failures[0]}")
        for run in results.runs:
            runs[run.benchmark].append(run)
        print(f"{track}: {len(results.runs)} runs", flush=True)
    made = {"date": datetime.date.today().isoformat(), "processor": processor()}
    for benchmark in experiment.benchmarks:
        file = baselines_file(benchmark, experiment.preferences)
        write_baselines(file, runs[benchmark.label], made)


if __name__ == "__main__":
    for name in sys.argv[1:] or PASSES:
        make(name)
