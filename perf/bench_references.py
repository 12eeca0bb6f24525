"""Certified fronts under chance: beside Storm, and as the instances grow."""

import importlib.util
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import morl
from perf.measure import peak_mebibytes, report, seconds
from tests.reference.models import slippery_treasure

STORM_CAP = 300
AUTHORS = {
    "domain": "traveller",
    **{"width": 6, "height": 6, "failure": 0.4, "gamma": 0.95, "horizon": None},
    "resources": [
        {"x": 1, "y": 2, "type": 0, "reward": [0.5, 2]},
        {"x": 3, "y": 1, "type": 1, "reward": [1, 2.5]},
        {"x": 0, "y": 4, "type": 1, "reward": [0.3, 1]},
    ],
}
STORM = """
import sys, stormpy
program = stormpy.parse_prism_program(sys.argv[1])
query = stormpy.parse_property(open(sys.argv[1]).readlines()[1][3:], context=program)
settings = stormpy.Environment()
settings.modelchecker().multi().precision = stormpy.Rational("1/10000")
stormpy.model_checking(stormpy.build_model(program, [query]), query, environment=settings)
"""


def beside_storm():
    instance = morl.instance_from_dict(AUTHORS)
    ours = seconds(lambda: morl.reference_front(instance, "convex"), repeats=3)
    if not importlib.util.find_spec("stormpy"):
        report("Convex set at 1e-4, 6×6 (install stormpy to compare)", ours, "s")
        return
    with tempfile.TemporaryDirectory() as folder:
        morl.export_prism(instance, path := Path(folder, "model.prism"))
        start, outcome = time.perf_counter(), "finished in"
        try:
            subprocess.run([sys.executable, "-c", STORM, path], check=True, timeout=STORM_CAP)
        except subprocess.TimeoutExpired:
            outcome = "unfinished after"
        theirs = time.perf_counter() - start
    detail = f"{ours:.2f} s; Storm {outcome} {theirs:.0f} s"
    report("Convex set at 1e-4, 6×6, against Storm", theirs / ours, at_least=100, detail=detail)


def growth(kind, side, resources, types, tolerance=None, at_most=None, **keys):
    family = {"width": side, "height": side, "n_resources": resources, "n_types": types, **keys}
    code = f"""
import time, morl
family = morl.benchmarks.CollectingTraveller(amounts=(0.2, 3), **{family})
start = time.process_time()
try:
    front = morl.reference_front(family.instance(0), {kind!r}, tolerance={tolerance})
    taken = time.process_time() - start
    print(f"{{taken:.1f}} s, {{len(front)}} points, error {{front.error:.2g}}")
except morl.TooLargeError as refusal:
    print(f"refused after {{time.process_time() - start:.1f}} s")
"""
    notes = []
    peak = peak_mebibytes(code, notes)
    work = f"{kind}, {side}×{side}, {resources} resources, {types + 1} objectives"
    report(f"{work}, {keys}", peak, "MiB", at_most=at_most, detail=" ".join(notes))


def two_objectives():
    for columns, error in (6, 0), (10, 0.1):
        start = time.process_time()
        front = morl.reference_front(slippery_treasure(columns).instance)
        taken, volume = (
            time.process_time() - start,
            morl.metrics.hypervolume(front.values, [-25, 0]),
        )
        detail = f"{taken:.1f} s, {len(front):,} points, hypervolume {volume:.4f}"
        work = f"Error on stochastic deep-sea treasure, {columns} columns"
        report(work, front.error, "", at_most=error, detail=detail)


def like_the_suite():
    keys = {"failure": 0.2, "gamma": 0.95, "horizon": 100, "amounts": (0.2, 3)}
    family = morl.benchmarks.CollectingTraveller(width=5, height=5, n_resources=3, **keys)
    start = time.process_time()
    fronts = [morl.reference_front(each) for each in family.sample(5, seed=1)]
    detail = f"{(time.process_time() - start) / 5:.0f} s each"
    worst = max(100 * each.error / np.ptp(each.values, axis=0).max() for each in fronts)
    report("Largest error on the suite's slippery", worst, "% range", at_most=2, detail=detail)


def continuous_problems():
    def timed(instance):
        start = time.process_time()
        front = morl.reference_front(instance)
        return front, f"{time.process_time() - start:.1f} s, {len(front)} points"

    front, detail = timed({"domain": "water-reservoir"})
    share = 100 * front.error / np.ptp(front.values, axis=0).max()
    report("Error on the water reservoir", share, "% range", at_most=1, detail=detail)
    for preset, most in ("standard", 97.5), ("continuous", 65.5):
        front, detail = timed(morl.benchmarks.MOMountainCar(preset=preset).instance(0))
        work = f"Least time of the {preset} car"
        report(work, -front.values[:, 0].max(), "steps", at_most=most, detail=detail)


def main():
    for kind in "pareto", "convex":  # fills the compile cache
        for keys in {"failure": 0.2}, {"gamma": 0.9}, {"continuous": True}, {}:
            morl.reference_front({"domain": "traveller", **keys}, kind)
    slippery = {"failure": 0.4, "gamma": 0.95}
    growth("convex", 10, 5, 2, 1e-3, at_most=1024, **slippery)
    for size in (6, 3, 2), (10, 3, 2), (20, 3, 2), (6, 5, 2), (6, 8, 2), (6, 4, 3), (6, 4, 4):
        growth("convex", *size, 1e-3, **slippery)
    for resources in 10, 15:
        growth("convex", 10, resources, 2, 1e-3, **slippery)
    for size in (6, 3, 2), (10, 5, 2), (6, 4, 3):
        growth("pareto", *size, **slippery)
    for size in (10, 6, 2), (10, 10, 2), (20, 10, 3), (20, 12, 2):
        growth("pareto", *size, at_most=2048, gamma=0.95)
    for size in (50, 22, 3), (50, 24, 3):
        growth("pareto", *size)
    for size in (4, 2, 2), (7, 6, 2), (10, 10, 2), (10, 12, 2), (10, 16, 2):
        growth("pareto", *size, continuous=True)
    continuous_problems()
    two_objectives()
    like_the_suite()
    beside_storm()


if __name__ == "__main__":
    main()
