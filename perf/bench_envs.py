"""The Traveller's environments beside MO-Gymnasium's resource gathering, and a second start."""

import os
import subprocess
import sys
import tempfile
import time
import warnings

import gymnasium
import mo_gymnasium
import numpy as np
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

import morl
from perf.measure import report, seconds

PEER = "resource-gathering-v0"
BATCH = 1024
FIRST_STEP = """
import morl
env = morl.make_env({"domain": "traveller"})
env.reset(seed=0)
env.step(0)
"""


def step_seconds(env: gymnasium.Env, steps: int = 2000) -> float:
    """Seconds per random step, resets included."""
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]
    env.reset(seed=0)

    def play() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return seconds(play) / steps


def batch_seconds(envs: gymnasium.vector.VectorEnv, steps: int = 20) -> float:
    """Seconds per random step of the whole batch."""
    envs.action_space.seed(0)
    actions = [np.asarray(envs.action_space.sample()) for _ in range(steps)]
    envs.reset(seed=0)
    return seconds(lambda: [envs.step(each) for each in actions]) / steps


def start_seconds(cache: str) -> float:
    start = time.perf_counter()
    variables = {**os.environ, "NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", FIRST_STEP], check=True, env=variables)
    return time.perf_counter() - start


def main() -> None:
    warnings.simplefilter("ignore")  # the peer's own, about its spaces
    settings = {"width": 5, "height": 5, "n_resources": 2}
    ours = step_seconds(gymnasium.make("morl/CollectingTraveller-v0", **settings))
    theirs = step_seconds(mo_gymnasium.make(PEER))
    detail = f"{ours * 1e6:.2f} µs against {theirs * 1e6:.2f} µs"
    report(
        f"step through gymnasium.make, against {PEER}", theirs / ours, at_least=1.5, detail=detail
    )

    instance = morl.benchmarks.CollectingTraveller(**settings).instance(0)
    ours = batch_seconds(morl.make_vector_env(instance, BATCH))
    theirs = batch_seconds(MOSyncVectorEnv([lambda: mo_gymnasium.make(PEER)] * BATCH))
    detail = f"{ours * 1e6:.0f} µs against {theirs * 1e6:.0f} µs"
    report(f"{BATCH} in step, against MOSyncVectorEnv", theirs / ours, at_least=300, detail=detail)

    with tempfile.TemporaryDirectory() as cache:
        cold, warm = start_seconds(cache), start_seconds(cache)
    detail = f"{cold:.1f} s against {warm:.1f} s"
    report("a first process's first step, against a second's", cold / warm, detail=detail)


if __name__ == "__main__":
    main()
