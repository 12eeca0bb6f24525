"""The regulator's references, and what its warp costs the best linear policy."""

import time
import warnings

import numpy as np

import morl
from morl.benchmarks import Regulator
from morl.benchmarks.regulator.warp import observed, shifted
from morl.core.compile.kernel import kernel
from morl.core.network_policy import NetworkPolicy
from perf.bench_envs import BATCH, batch_seconds
from perf.measure import report

SIZES = (1, 3, 2), (2, 4, 3), (4, 2, 2), (8, 3, 3), (16, 6, 3)
ROUNDS, EPISODES = 40, 100


def references() -> None:
    morl.reference_front(Regulator(n_objectives=3).instance(0))  # loads the compiled code
    for n, m, d in (16, 6, 2), (16, 6, 3), (16, 6, 4), (64, 16, 9):
        instance = Regulator(n_states=n, n_actions=m, n_objectives=d).instance(0)
        for kind in "convex", "pareto":
            start, front = time.process_time(), morl.reference_front(instance, kind)
            share = front.error / np.ptp(front.values, axis=0).max()
            report(
                f"{kind} front, {n} states, {d} objectives",
                time.process_time() - start,
                "s",
                at_most=1 if d < 4 else None,
                detail=f"{len(front)} points, error {share:.2g} of the range",
            )


def best_linear_policy(instance, weights):
    """A natural policy gradient on the model, with the optimal values as its baseline.

    A policy's regret is the discounted sum of δᵀHδ, where δ is its action less the optimal one. The
    gradient through later states is the noise's likelihood ratio, since the warp makes the exact
    one explode. The action limit is the family's, which is 1.
    """
    system, draws = instance.system, np.random.default_rng(0)
    (n, m), A, B = system.controls.shape, system.dynamics, system.controls
    best = instance.best_linear([weights])[1][0].feedback()
    stages = [best.stage(step, system.steps) for step in range(system.steps)]
    gains, offsets = best.gains[stages], best.offsets[stages]
    Q, R = (np.tensordot(weights, each, 1) for each in (system.state_costs, system.action_costs))
    P, curvatures = np.zeros((n, n)), []
    for step in reversed(range(system.steps)):
        curvatures.insert(0, R + system.gamma * B.T @ P @ B)
        P = Q + system.gamma * A.T @ P @ (A + B @ gains[step, 0])
    maps, layer = instance.simulator.params.warp, np.zeros((1 + n, m))
    discounts = system.gamma ** np.arange(system.steps)
    kept, least, rate = layer, np.inf, 0.5
    for number in range(ROUNDS):
        states, record = np.tile(system.start, (EPISODES, 1)), []
        for step, curvature in enumerate(curvatures):
            seen, shifts = bent(maps, states)
            inputs = np.column_stack([np.ones(EPISODES), seen])
            given = (inputs @ layer).clip(-1, 1)
            actions = (given + shifts) / (1 + shifts * given)
            slopes = (abs(given) < 1) * (1 - shifts**2) / (1 + shifts * given) ** 2
            errors = actions - states @ gains[step, 0].T - offsets[step, 0]
            pull, noise = discounts[step] * errors @ curvature, draws.normal(size=states.shape)
            record.append((inputs, slopes, pull, (pull * errors).sum(axis=1), noise @ B))
            states = states @ A.T + actions @ B.T + system.noise * noise
        inputs, slopes, pull, regrets, noise = map(np.array, zip(*record, strict=True))
        loss = regrets.sum(axis=0).mean()
        if loss < least:
            kept, least = layer.copy(), loss
        elif loss > 1.15 * least:  # a step too far, after which the gradient is mostly noise
            layer, rate = kept.copy(), 0.7 * rate
            continue
        later = regrets[::-1].cumsum(axis=0)[::-1] - regrets
        # At first its variance would swamp the rest.
        later = (later - later.mean(axis=1, keepdims=True)) * (number >= ROUNDS // 4)
        by_action = slopes * (2 * pull + noise * later[..., None] / system.noise)
        gradient = np.einsum("tki,tkj->ij", inputs, by_action)
        metric = np.einsum("t,tki,tkj->ij", discounts, inputs, inputs, optimize=True)
        change = np.linalg.solve(metric, gradient) @ np.linalg.inv(2 * curvatures[0])
        layer -= rate * (1 - number / ROUNDS) * change
    return NetworkPolicy.blank(instance.simulator).with_weights(kept.T)


@kernel(allocates=True)
def bent(maps, states):
    """The observations, and where each sends the action 0."""
    seen, shifts = np.empty_like(states), np.empty((len(states), len(maps.sources)))
    for row in range(len(states)):
        for entry in range(seen.shape[1]):
            seen[row, entry] = observed(maps, states[row], entry)
        for entry in range(shifts.shape[1]):
            shifts[row, entry] = shifted(maps, states[row], entry, 0.0, 1.0)
    return seen, shifts


def linear_losses(instance):
    """As shares of the range, for each objective alone and for equal weights."""
    d = instance.n_objectives
    weights = np.vstack([np.eye(d), np.full(d, 1 / d)])
    best = instance.best_linear(weights)[0]
    policies = [best_linear_policy(instance, each) for each in weights]
    earned = [morl.evaluate(instance, policy, episodes=400).value for policy in policies]
    return ((best - earned) * weights).sum(axis=1) / np.ptp(best, axis=0).max()


def main() -> None:
    warnings.simplefilter("ignore")  # of the errors, which are printed
    references()
    for n, m, d in SIZES:
        drawn = Regulator(n_states=n, n_actions=m, n_objectives=d, warp=1).sample(4)
        losses = np.array([linear_losses(each) for each in drawn])
        unbent = linear_losses(drawn[0].replace(warp=0)).max()
        detail = f"median {np.median(losses):.2f}, most {losses.max():.2f}; unwarped {unbent:.3f}"
        work = f"least loss of a linear policy, {n} states, {d} objectives"
        report(work, losses.min(), "ranges", at_least=0.25, detail=detail)
    for warp in 0, 1:
        seconds = batch_seconds(morl.make_vector_env(drawn[0].replace(warp=warp), BATCH))
        report(f"steps a second, 16 states, warp {warp}", BATCH / seconds, "")


if __name__ == "__main__":
    main()
