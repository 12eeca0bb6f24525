"""The standard problems beside MO-Gymnasium's, and minecart's search."""

import os
import statistics
import tempfile
import time
import warnings

import mo_gymnasium
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

import morl
from perf.bench_envs import BATCH, batch_seconds, step_seconds
from perf.measure import report

BOTTLES = "breakable-bottles-v0"
PROBLEMS = (
    *("deep-sea-treasure-v0", "fruit-tree-v0", "resource-gathering-v0", "fishwood-v0", BOTTLES),
    *("four-room-v0", "minecart-v0", "water-reservoir-v0", "mo-mountaincar-v0"),
    "mo-mountaincarcontinuous-v0",
)


def main() -> None:
    warnings.simplefilter("ignore")  # the peer's own, about its spaces
    steps, batches = [], []
    for name in PROBLEMS:
        twin = morl.instance_from_gymnasium(name)
        ours, theirs = step_seconds(morl.make_env(twin)), step_seconds(mo_gymnasium.make(name))
        steps.append(theirs / ours)
        target, detail = 1 if name == BOTTLES else 2, f"{ours * 1e6:.2f} µs"
        report(f"{name}: one step", theirs / ours, at_least=target, detail=detail)
        ours = batch_seconds(morl.make_vector_env(twin, BATCH))
        makers = [lambda name=name: mo_gymnasium.make(name)] * BATCH
        batches.append(batch_seconds(MOSyncVectorEnv(makers), 10) / ours)
        report(f"{name}: {BATCH} in step", batches[-1], detail=f"{ours * 1e6:.0f} µs")
    report("one step, geometric mean", statistics.geometric_mean(steps), at_least=2)
    report(f"{BATCH} in step, geometric mean", statistics.geometric_mean(batches), at_least=300)

    cart = morl.instance_from_gymnasium("minecart-deterministic-v0", gamma=0.98)
    with tempfile.TemporaryDirectory() as os.environ["MORL_CACHE"]:
        for work in "minecart's search", "the same from the cache":
            start, front = time.process_time(), morl.reference_front(cart)
            report(work, time.process_time() - start, "s", detail=f"{len(front)} points")
    volume = morl.metrics.hypervolume(front.values, [-1, -1, -200])
    report("its hypervolume", volume, "", at_least=762.6)


if __name__ == "__main__":
    main()
