"""What a call of the `Recorder` costs, beside the bare metrics and one file write."""

import io
import tempfile
import time
from pathlib import Path

import numpy as np

import morl
from morl import metrics
from morl.benchmarks import CollectingTraveller
from morl.core.files import write_atomically
from perf.measure import report


def cost(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main():
    instance = CollectingTraveller().sample(1, seed=0)[0]
    front = morl.reference_front(instance).values
    low, high = front.min(axis=0), front.max(axis=0)
    # No two calls have the same points, and all 100 are best under some weight.
    points = np.abs(np.random.default_rng(0).normal(size=(1_010, 100, 3)))
    answers = low + 0.5 * (high - low) * points / np.linalg.norm(points, axis=2, keepdims=True)

    def bare(values):
        metrics.expected_utility(values)
        metrics.max_utility_loss(values, front)
        metrics.additive_epsilon(values, front)
        metrics.hypervolume(values, low - 1)

    with tempfile.TemporaryDirectory() as folder:

        def write(values):
            np.save(file := io.BytesIO(), values)
            write_atomically(Path(folder, "bare.npy"), file.getvalue())

        record = morl.Recorder(folder, instance, solver="mine", seed=0)
        # Taking turns keeps a change in the machine's load from favouring one side.
        costs = np.array(
            [
                [cost(record, steps, values), cost(bare, values), cost(write, values)]
                for steps, values in enumerate(answers, 1)
            ]
        )
    call, scoring, writing = np.median(costs, axis=0)
    detail = f"{call * 1e3:.2f} ms, against {scoring * 1e3:.2f} and {writing * 1e3:.2f} ms"
    work = "a call with 100 vectors, over four bare metrics and a write"
    report(work, call / (scoring + writing), at_most=3, detail=detail)
    relative = costs[:, 0] / costs[:, 1]
    early, late = np.median(relative[2:17]), np.median(relative[992:1_007])
    report("calls around the 1,000th, over those around the 10th", late / early)


if __name__ == "__main__":
    main()
