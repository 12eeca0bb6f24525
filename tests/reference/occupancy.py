"""An independent optimum: a programme over the probability of each step, state and action."""

import numpy as np
from scipy.optimize import linprog

import morl


def random_instance(seed, d=3, branches=2, n_states=5, n_actions=3, horizon=5, **keys):
    rng = np.random.default_rng(seed)
    outcomes = [
        (state, action, int(after), float(probability), (rng.random(d) ** 3).tolist())
        for state in range(n_states)
        for action in range(n_actions)
        for after, probability in zip(
            rng.choice(n_states + 1, branches, replace=False) - 1,
            rng.dirichlet(np.ones(branches)),
            strict=True,
        )
    ]
    keys = {"gamma": (1.0, 0.9)[seed % 2], "horizon": horizon, **keys}
    return morl.instance_from_dict({"domain": "tabular", "outcomes": outcomes, **keys})


def best_of_all(instance, slopes, offsets=0.0, at_least=None):
    """The most of min(slopes @ mean + offsets), and the multipliers; None if it is infeasible."""
    (n_states, n_actions), horizon = instance.shape, instance.horizon
    flow = np.zeros((horizon + 1, n_states, horizon, n_states, n_actions))
    mean = np.zeros((instance.n_objectives, horizon, n_states, n_actions))
    for step in range(horizon):
        for state, action, after, probability, rewards in instance.outcomes:
            flow[step, state, step, state, action] = 1
            mean[:, step, state, action] += instance.gamma**step * probability * np.array(rewards)
            if after >= 0:
                flow[step + 1, after, step, state, action] -= probability
    flow, mean = flow[:-1].reshape(horizon * n_states, -1), mean.reshape(len(mean), -1)
    slopes, at_least = np.atleast_2d(slopes), at_least or {}
    rows = -np.vstack([slopes @ mean, mean[list(at_least)]])
    solved = linprog(
        np.r_[np.zeros(flow.shape[1]), -1],
        np.column_stack([rows, np.arange(len(rows)) < len(slopes)]),
        np.r_[np.broadcast_to(offsets, len(slopes)), -np.array(list(at_least.values()))],
        np.pad(flow, ((0, 0), (0, 1))),
        np.eye(len(flow))[0],
        [(0, None)] * flow.shape[1] + [(None, None)],
    )
    return (-solved.fun, -solved.ineqlin.marginals[len(slopes) :]) if solved.success else None
