"""The README's experiment of 0.1.0, at a small size."""

import morl
from morl.benchmarks import CollectingTraveller


def mine(env, steps, seed):
    yield lambda observation: int(observation[0] < observation[1])


family = CollectingTraveller(width=4, height=4, n_resources=3, amounts=(0.2, 3.0))
morl.save_instances(family.sample(2, seed=0), "batch.jsonl")
experiment = {"steps": 2000, "checkpoints": 2, "benchmarks": [{"file": "batch.jsonl"}]}
rows = morl.run(experiment, out="results/mine", solvers=["chvi", "momcts", mine], jobs=1)
RESULT = rows.drop(columns="seconds").to_dict("list")
