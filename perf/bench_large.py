"""The large competition domains: steps a second, and a competition's whole budget."""

import time

import numpy as np

import morl
from perf.measure import peak_mebibytes, report, seconds
from perf.plain.helicopter import PlainHelicopter
from perf.plain.tetris import PlainTetris

BATCH, STEPS = 256, 200


def single_seconds(instance):
    env = morl.make_env(instance)
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(STEPS)]

    def play():
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return seconds(play) / STEPS


def batched_seconds(instance, rounds=20):
    envs = morl.make_vector_env(instance, BATCH)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    # A helicopter under full random actions crashes at once, and resets are cheaper than steps.
    gentle = instance["domain"] == "helicopter"
    actions = [envs.action_space.sample() for _ in range(rounds)]
    actions = [each / 100 + (0, 0, 0, 0.23) for each in actions] if gentle else actions

    def play():
        for each in actions:
            envs.step(each)

    return seconds(play) / rounds / BATCH


def plain_helicopter():
    plain = PlainHelicopter()
    for _ in range(STEPS):
        plain.step((0, 0, 0, 0.23))


def plain_tetris(actions=tuple(np.random.default_rng(0).integers(6, size=STEPS).tolist())):  # noqa: B008
    plain = PlainTetris(10, 20, range(7))
    for action in actions:
        if plain.step(action)[2]:
            plain = PlainTetris(10, 20, range(7))


def main():
    plain = {"helicopter": plain_helicopter, "tetris": plain_tetris}
    for domain in ("helicopter", "tetris", "octopus", "keepaway", "rts", "mario"):
        one, many = single_seconds({"domain": domain}), batched_seconds({"domain": domain})
        report(f"{domain}: single", 1 / one, "steps/s")
        report(f"{domain}: batched", 1 / many, "steps/s")
        if domain in plain:
            ratio = seconds(plain[domain]) / STEPS / many
            report(f"{domain}: batched, against plain Python", ratio, at_least=50)
    for domain, solver, budget in (("helicopter", "trials", 6), ("tetris", "linear", 5)):
        run = f"import morl; morl.solve({{'domain': '{domain}'}}, '{domain}-{solver}'"
        run += ", judge_policy=False"
        peak_mebibytes(f"{run}, steps=10)")
        short, start = peak_mebibytes(f"{run}, steps={budget * 10**4})"), time.perf_counter()
        whole = peak_mebibytes(f"{run}, steps={budget * 10**6})")
        detail = f"{whole:.0f} MiB, {time.perf_counter() - start:.1f} s"
        work = f"{domain}: memory for {budget} million steps, against a hundredth"
        report(work, whole / short, at_most=1.05, detail=detail)


if __name__ == "__main__":
    main()
