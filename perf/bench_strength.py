"""How well the interaction solvers do on the layouts of Zintgraf et al. (2015)."""

import json
import os
import re
from pathlib import Path

import numpy as np

import morl
from morl import metrics
from perf.measure import report

DATA = Path(os.environ.get("MORL_CONFORMANCE_DATA", "../shared/data")) / "traveller/problems.json"
PLAIN = {"share_nodes": False, "cut_loops": False}
ROUNDING = 1e-9


def answers(problems: list[dict], solver: str, steps: int, **settings: object) -> list[tuple]:
    """Each problem's found values and true front."""
    return [
        (morl.solve(each["instance"], solver, steps=steps, **settings).values, each["pareto_front"])
        for each in problems
    ]


def share_found(runs: list[tuple]) -> float:
    hits = [
        metrics.additive_epsilon(found, [point]) <= ROUNDING
        for found, front in runs
        for point in front
    ]
    return 100 * float(np.mean(hits))


def main() -> None:
    if not DATA.exists():
        print("skipped: set MORL_CONFORMANCE_DATA to the folder with the authors' layouts")
        return
    problems = json.loads(DATA.read_text())
    large = [each for each in problems if re.fullmatch(r"large_\d", each["name"])]
    small = [each for each in problems if re.fullmatch(r"small_\d|convex_hull", each["name"])]

    for label, settings, target in ("", {}, 10), (", random walk", {"exploration": "random"}, None):
        runs = answers(large, "chvi", 30_000, **settings)
        solved = sum(metrics.max_utility_loss(*run) <= ROUNDING for run in runs)
        report(f"chvi{label}, 10×10, 30,000 steps: MUL 0", solved, "of 10", at_least=target)

    variants = {"": {}, ", plain": PLAIN, ", plain staircase": {**PLAIN, "projection": "staircase"}}
    for label, settings in variants.items():
        runs = answers(small, "momcts", 100_000, **settings)
        solved = sum(metrics.additive_epsilon(*run) <= ROUNDING for run in runs)
        work = f"momcts{label}, 4×4 and convex hull, 100,000 steps: ε 0"
        report(work, solved, "of 11", at_least=None if label else 11)

    entrants = [("momcts", label, settings) for label, settings in variants.items()]
    for solver, label, settings in [*entrants, ("random-archive", "", {})]:
        runs = answers(large, solver, 500_000, **settings)
        report(
            f"{solver}{label}, 10×10, 500,000 steps: points found",
            share_found(runs),
            "%",
            at_least=50 if solver + label == "momcts" else None,
            detail=f"median ε {np.median([metrics.additive_epsilon(*run) for run in runs]):g}",
        )


if __name__ == "__main__":
    main()
