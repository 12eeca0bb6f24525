"""The classic domains and tile-coded SARSA(λ), beside Gymnasium and NumPy."""

import gymnasium
import numpy as np

import morl
from morl.core.registry import GYMNASIUM_IDS
from perf.bench_envs import BATCH, batch_seconds, step_seconds
from perf.measure import report, seconds

TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi-"))
PEERS = {
    "mountain-car": "MountainCar-v0",
    "acrobot": "Acrobot-v1",
    "cart-pole": "CartPole-v1",
    "taxi": TAXI,
}


def numpy_sarsa(steps, tilings=8, tiles=8, alpha=0.2, fade=0.99 * 0.9):
    """Our agent's defaults, with replacing traces."""
    env, rng = gymnasium.make("MountainCar-v0", max_episode_steps=1000), np.random.default_rng(0)
    low, high = env.observation_space.low, env.observation_space.high
    shifts = np.outer(np.arange(tilings), [1, 3]) % tilings / tilings
    weights, traces = np.zeros((2, tilings * (tiles + 1) ** 2, 3))

    def look(observation):
        cells = ((observation - low) / (high - low) * tiles + shifts).astype(int)
        rows = (np.arange(tilings) * (tiles + 1) + cells[:, 0]) * (tiles + 1) + cells[:, 1]
        values = weights[rows].mean(axis=0)
        return rows, rng.integers(3) if rng.random() < 0.1 else values.argmax(), values

    rows, action, _ = look(env.reset(seed=0)[0])
    for _ in range(steps):
        observation, reward, terminated, truncated, _ = env.step(action)
        error, traces[rows, action] = reward - weights[rows, action].mean(), 1.0
        rows, action, values = look(observation)
        weights += alpha * (error + 0.99 * values[action] * (not terminated)) * traces
        traces *= fade * (not (terminated or truncated))
        if terminated or truncated:
            rows, action, _ = look(env.reset()[0])


def main():
    for domain, peer in PEERS.items():
        ours, theirs = (
            step_seconds(gymnasium.make(each)) for each in (GYMNASIUM_IDS[domain], peer)
        )
        report(f"{domain}: one step", theirs / ours, at_least=1.5, detail=f"{ours * 1e6:.2f} µs")
        native = gymnasium.spec(peer).vector_entry_point is not None
        ours, theirs = (
            batch_seconds(gymnasium.make_vec(each, BATCH), 20 if native else 5)
            for each in (GYMNASIUM_IDS[domain], peer)
        )
        work = f"{domain}: {BATCH} in step, against the {'NumPy' if native else 'synchronous'} form"
        report(work, theirs / ours, at_least=1.5 if native else 100, detail=f"{ours * 1e6:.0f} µs")
    car = {"domain": "mountain-car"}
    ours = (
        seconds(lambda: morl.solve(car, "sarsa", steps=10**6, judge_policy=False), repeats=2)
        / 10**6
    )
    theirs = seconds(lambda: numpy_sarsa(20_000), repeats=1) / 20_000
    report(
        "SARSA(λ) on Mountain Car", theirs / ours, at_least=30, detail=f"{ours * 1e9:.0f} ns a step"
    )


if __name__ == "__main__":
    main()
