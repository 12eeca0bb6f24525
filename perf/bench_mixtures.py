"""The optimum under SER, beside the convex reference of the same instance."""

import os
import tempfile
import warnings
from functools import partial

import morl
from morl import metrics
from perf.measure import report, seconds

SLIPPERY = {"domain": "traveller", "failure": 0.2, "gamma": 0.95, "horizon": 16}


def cases():
    sea = morl.instance_from_gymnasium("deep-sea-treasure-concave-v0", gamma=1)
    yield "Deep sea", sea, metrics.Constrained(0, {1: -10})
    yield "Deep sea", sea, metrics.Egalitarian(offset=[0, 30])
    fruit = morl.instance_from_gymnasium("fruit-tree-v0", gamma=0.99)
    for utility in metrics.Egalitarian(), metrics.Nash(), metrics.GeneralisedGini():
        yield "Fruit tree", fruit, utility
    yield "Fruit tree", fruit, metrics.Constrained(0, {1: 4, 2: 4})
    yield "Space Traders", {"domain": "space-traders"}, metrics.Constrained(1, {0: 0.88})
    yield "Slippery Traveller", SLIPPERY, metrics.Nash(objectives=[1, 2])
    yield "Slippery Traveller", SLIPPERY, metrics.Constrained(1, {0: -7, 2: 0.3})
    regulator = morl.benchmarks.Regulator(n_states=4, n_actions=2, n_objectives=3).instance(0)
    middle = morl.reference_front(regulator, "convex").values.mean(axis=0)
    yield "Regulator", regulator, metrics.Constrained(0, {1: middle[1], 2: middle[2]})


def main():
    warnings.simplefilter("ignore")
    with tempfile.NamedTemporaryFile() as no_folder:
        os.environ["MORL_CACHE"] = no_folder.name  # so that no reference is kept
        for name, instance, utility in cases():
            reference = seconds(partial(morl.reference_front, instance, "convex"))
            optimum = seconds(partial(morl.optimal_policy, instance, utility, "ser"))
            report(
                f"{name}, {type(utility).__name__}, over the convex reference",
                optimum / reference,
                at_most=2,
                detail=f"{1e3 * optimum:.1f} ms and {1e3 * reference:.1f} ms",
            )


if __name__ == "__main__":
    main()
