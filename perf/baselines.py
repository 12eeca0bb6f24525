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

# Their default networks take many times as long for a step.
SMALL = {
    **{"net_arch": [64, 64], "batch_size": 32, "learning_rate": 3e-3},
    **{"initial_epsilon": 1.0, "final_epsilon": 0.05, "epsilon_decay_steps": 5000},
}
ONE_UPDATE = {"gradient_updates": 1, "timesteps_per_iter": 2500, "num_eval_episodes_for_front": 1}


def learners(linear=0.1, pareto=0.1):
    """The three Q-learners' chances of exploring are chosen on a track's tuning instances."""
    epsilons = {"linear-q": linear, "chebyshev-q": linear, "pql": pareto}
    tables = [{"name": name, "epsilon": epsilon} for name, epsilon in epsilons.items()]
    return ["chvi", "pareto-model", *tables, "nsga2", "momcts"]


def peer(name, steps, seeds, **settings):
    """A peer is too slow for the track's budget, so its label says which it had."""
    solver = {"name": name, "label": f"{name} ({steps // 1000}k steps)", **settings}
    return {"solvers": [solver], "steps": steps, "seeds": seeds}


# For each track, the changes to its file with which it is run.
PASSES = {
    "suite-v2-returns": [
        {"solvers": ["utility-model", "welfare-q", "accrued-q", "nlu-mcts", "chvi"]},
        peer("eupg", 10_000, 3),
    ],
    "suite-v2-generalisation": [
        {"solvers": ["conditioned-q", "traveller-direct"]},
        peer("envelope", 10_000, 3, **SMALL),
    ],
    "suite-v2-standard": [
        {"solvers": [*learners(0.9, 0.6), "conditioned-q", "pareto-vi", "random-archive"]},
        peer("envelope", 10_000, 6, **SMALL),
        peer("gpi-ls", 10_000, 6, **SMALL, **ONE_UPDATE),
        peer("pcn", 50_000, 6, learning_rate=5e-3, num_model_updates=10, num_points_pf=32),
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
