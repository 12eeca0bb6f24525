"""Ten times the usual sizes, under a cap on memory: each must finish or be refused. And
start-up.
"""

import subprocess
import sys
import time

from perf.measure import peak_mebibytes, report

CAPPED = """
import resource, time
resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
import numpy as np, morl
from morl import metrics
from morl.benchmarks import *
from morl.benchmarks.gdl import Game
rng, start = np.random.default_rng(0), time.perf_counter()
try:
    {work}
    print(f"done in {{time.perf_counter() - start:.0f}} s")
except morl.TooLargeError:
    print(f"refused in {{time.perf_counter() - start:.0f}} s")
"""
FIELD = "CollectingTraveller(width=70, height=70, n_resources={}).instance(0)"
MARIO = {"domain": "mario", "width": 3200, "horizon": 10_000}
VGDL = {"domain": "vgdl", "level": {"name": "", "text": "A" + ("=" * 259 + "\n") * 80}}
TRIPLES = """(role p) (goal p 1) (legal p a) (<= (init (f ?x)) (n ?x))
(<= terminal (true (f ?x)) (true (f ?y)) (true (f ?z)) (distinct ?x (g ?y ?z)))"""
TRIPLES += "".join(f"(n {n})" for n in range(1000))
SPARSE = """from scipy import sparse
    n = 10**6
    moves = sparse.csr_array((np.ones(4 * n), rng.integers(n, size=4 * n), np.arange(4 * n + 1)))
    instance = morl.instance_from_arrays(moves, rng.random((n, 4, 2)), gamma=0.9, horizon=6)
    instance.id, morl.reference_front(instance)"""
CASES = {
    "EUM of a million points in 5": "metrics.expected_utility(rng.normal(size=(10**6, 5)))",
    "hypervolume of 100,000 in 3": "metrics.hypervolume(rng.random((10**5, 3)), [0] * 3)",
    "exact front, 70×70, 6 resources": f"morl.reference_front({FIELD.format(6)})",
    "exact front, 70×70, 60 resources": f"morl.reference_front({FIELD.format(60)})",
    "sparse arrays, a million states and 4 actions": SPARSE,
    "chvi, 70×70, a million steps": f"morl.solve({FIELD.format(2)}, 'chvi', steps=10**6)",
    "10,240 Tetris boards": "morl.make_vector_env({'domain': 'tetris'}, 10_240).reset(seed=0)",
    "Mario, 3,200 columns": f"morl.solve({MARIO}, 'mario-planner', steps=500_000)",
    "VGDL, 80×260 cells": f"morl.solve({VGDL}, 'random', steps=1000, judge_policy=False)",
    "GDL, a billion ground rules": f"game = Game({TRIPLES!r}); game.goals(game.initial_state())",
}


def main():
    for name, work in CASES.items():
        peak = peak_mebibytes(CAPPED.format(work=work), printed := [])
        report(name, peak, "MiB", detail=printed[-1])
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "morl", "--help"], check=True, capture_output=True)
    report("morl --help", time.perf_counter() - start, "s")


if __name__ == "__main__":
    main()
