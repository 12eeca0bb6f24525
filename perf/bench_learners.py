"""Steps per second of the tabular learners, beside morl-baselines' on the same Traveller."""

import time

import numpy as np
from morl_baselines.multi_policy.pareto_q_learning.pql import PQL
from morl_baselines.single_policy.ser.mo_q_learning import MOQLearning

import morl
from perf.measure import report, seconds

OURS, THEIRS, GAMMA = 1_000_000, 20_000, 0.95
FAMILY = {"width": 5, "height": 5, "n_resources": 3, "amounts": (0.2, 3), "gamma": GAMMA}


def main():
    instance = morl.benchmarks.CollectingTraveller(**FAMILY).instance(0)
    common = {"gamma": GAMMA, "log": False, "seed": 0}

    def their_pql():
        env = morl.make_env(instance)
        PQL(env, np.array([-21.0, -1, -1]), **common).train(THEIRS, env)

    def their_q():
        learner = MOQLearning(morl.make_env(instance), weights=np.ones(3) / 3, **common)
        learner.train(time.time(), THEIRS)

    for name, peer, variants in (
        ("pql", their_pql, [({}, 100)]),
        ("linear-q", their_q, [({"n_weights": 1}, 100), ({}, 100)]),
    ):
        theirs = THEIRS / seconds(peer, repeats=1)
        for settings, target in variants:
            taken = seconds(lambda n=name, s=settings: morl.solve(instance, n, steps=OURS, **s))
            detail = f"{OURS / taken:,.0f} steps a second against {theirs:,.0f}"
            report(
                f"{name} {settings or ''}", OURS / taken / theirs, at_least=target, detail=detail
            )


if __name__ == "__main__":
    main()
