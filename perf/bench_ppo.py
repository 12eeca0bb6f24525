"""What `conditioned-ppo` learns with its default settings, and how fast.

`python -m perf.bench_ppo [PART[:SEEDS] ...]` runs some of: short, long, three, plain, warped,
hopper. Times are those of `morl.solve`, so they include the evaluation.
"""

import sys
import time

import numpy as np
import torch

import morl
from morl import metrics
from morl.benchmarks import Regulator
from perf.measure import report


def runs(instances, steps, score):
    """The median score and steps a second, and the detail. Instance i is run with seed i."""
    morl.solve(instances[0], "conditioned-ppo", steps=200)  # compiles
    scores, times = [], []
    for seed, instance in enumerate(instances):
        start = time.process_time()
        found = morl.solve(instance, "conditioned-ppo", steps=steps, seed=seed)
        times.append(time.process_time() - start)
        scores.append(score(instance, found))
        print(f"  seed {seed}: {scores[-1]:.5g} in {times[-1]:.0f} s", flush=True)
    detail = f"{len(scores)} seeds, from {min(scores):.5g} to {max(scores):.5g}"
    return np.median(scores), steps / np.median(times), detail


def published(seeds, d, steps, target, least_speed=None):
    corner, unit = {2: (-310, 160**2), 3: (-500, 350**3)}[d]

    def score(instance, found):
        # Hypervolume grows with the number of points, so as many as for the published optimum.
        count = {2: 99, 3: 4851}[d]
        values = morl.evaluate_conditioned(instance, found.policies[0].agent, count).values
        print(f"  at 100 weights: {metrics.hypervolume(found.values, [corner] * d) / unit:.5g}")
        return metrics.hypervolume(values, [corner] * d) / unit

    instance = Regulator(preset="published", n_objectives=d).instance(0)
    volume, speed, detail = runs([instance] * seeds, steps, score)
    work = f"hypervolume × 100, {d} objectives, {steps:,} steps"
    report(work, 100 * volume, "", at_least=100 * target, detail=detail)
    report("its steps a second", speed, "", at_least=least_speed)


def share_of_idle_regret(instance, found):
    """Doing nothing is the action 0 of the system without its warp."""
    plain = instance.replace(warp=0.0)
    best = plain.best_linear(found.weights)[0]
    idle = morl.evaluate(plain, lambda observation: np.zeros(6), episodes=1000).value
    return (
        100 * np.sum((best - found.values) * found.weights) / np.sum((best - idle) * found.weights)
    )


def drawn(seeds, warp, target):
    instances = Regulator(n_states=16, n_actions=6, n_objectives=3, warp=warp).sample(seeds)
    share, speed, detail = runs(instances, 5_000_000, share_of_idle_regret)
    work = f"regret beside doing nothing, 16 states, warp {warp:g}, 5M steps"
    report(work, share, "%", at_most=target, detail=detail)
    report("its steps a second", speed, "")


def hopper(seeds):
    def score(instance, found):
        print(f"  best of each objective: {found.values.max(axis=0).round(1)}")
        return metrics.hypervolume(found.values, [-100, -100])

    instance = morl.instance_from_gymnasium("mo-hopper-2obj-v5", gamma=0.99)
    volume, speed, detail = runs([instance] * seeds, 1_500_000, score)
    report("hypervolume, mo-hopper-2obj-v5, 1.5M steps", volume, "", detail=detail)
    report("its steps a second", speed, "")


PARTS = {
    "short": lambda seeds: published(seeds, 2, 300_000, 1.1457),
    "long": lambda seeds: published(seeds, 2, 3_000_000, 1.16, least_speed=40_000),
    "three": lambda seeds: published(seeds, 3, 3_000_000, 0.84),
    "plain": lambda seeds: drawn(seeds, 0.0, 5),
    "warped": lambda seeds: drawn(seeds, 1.0, 10),
    "hopper": hopper,
}


def main():
    torch.set_num_threads(1)
    for argument in sys.argv[1:] or PARTS:
        name, _, seeds = argument.partition(":")
        PARTS[name](int(seeds or 5))


if __name__ == "__main__":
    main()
