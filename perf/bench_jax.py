"""The JAX form's speed beside NumPy's and hand-written JAX, and the example beside `conditioned-q`.

`python -m perf.bench_jax [PART ...]` runs some of: steps, training.
"""

import functools
import os
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

import morl
from examples import jax_pqn
from morl.benchmarks import CollectingTraveller
from perf.measure import report

# Before JAX starts its threads.
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

COUNT, STEPS = 4096, 500
ACTIONS = np.random.default_rng(0).integers(4, size=(STEPS, COUNT))
MOVES = jnp.array([[0, 1], [1, 0], [0, -1], [-1, 0]])


class ByHand:
    """The same problem as a gymnax user would write it. A state is an observation and a clock."""

    def __init__(self, instance):
        self.failure, self.horizon = instance.failure, instance.horizon
        self.goal = jnp.array([instance.width - 1, instance.height - 1])
        resources = instance.simulator.params.resources
        self.places = jnp.asarray(resources[:, :2], int)
        kinds = np.eye(instance.n_objectives - 1)[resources[:, 2].astype(int)]
        self.pays = jnp.asarray(kinds * resources[:, 3:4])

    def reset(self, key):
        observation = jnp.zeros(2 + len(self.places), int)
        return observation, (observation, jnp.int32(0))

    def step(self, key, state, action):
        seen, time = state
        move = MOVES[action]
        if self.failure:
            slip = jax.random.uniform(key) / self.failure
            move += (slip < 1) * MOVES[(4 * slip).astype(int) % 4]
        place = jnp.clip(seen[:2] + move, 0, self.goal)
        found = (self.places == place).all(axis=1) & (seen[2:] == 0)
        reward = jnp.concatenate([-jnp.ones(1), (found[:, None] * self.pays).sum(axis=0)])
        final = jnp.concatenate([place, seen[2:] | found])
        terminated = (place == self.goal).all()
        truncated = ~terminated & (time + 1 >= self.horizon)
        seen, time = (jnp.where(terminated | truncated, 0, each) for each in (final, time + 1))
        return seen, (seen, time), reward, terminated, truncated, {"final_observation": final}


def scanned(env, splitting):
    """Plays the actions with fresh keys, which are split in each step or else beforehand."""

    def step(carry, given):
        keys, actions = given
        keys = jax.random.split(keys, COUNT) if splitting else keys
        seen, state, *rest = jax.vmap(env.step)(keys, carry[0], actions)
        return (state, (seen, *rest[:3])), rest[0][0]  # carried, so that all must be computed

    key = jax.random.key(0)
    keys = jax.random.split(key, STEPS if splitting else (STEPS, COUNT))
    state = jax.vmap(env.reset)(jax.random.split(key, COUNT))[1]
    first = jax.jit(step)((state, None), (keys[0], ACTIONS[0]))[0]
    play, actions = jax.jit(functools.partial(jax.lax.scan, step)), jnp.asarray(ACTIONS)
    return lambda: jax.block_until_ready(play(first, (keys, actions)))


def looped(envs):
    envs.reset(seed=0)

    def play():
        for actions in ACTIONS:
            envs.step(actions)

    return play


def seconds(play):
    start = time.process_time()
    play()
    return time.process_time() - start


def compare(name, instance, splitting=True):
    env = morl.make_jax_env(instance)[0]
    ours, by_hand = scanned(env, splitting), scanned(ByHand(instance), splitting)
    if not instance.failure:
        np.testing.assert_allclose(ours()[1], by_hand()[1], rtol=1e-6)
    plays = ours, by_hand, looped(morl.make_vector_env(instance, COUNT))
    # In turns, so that a busy spell slows all alike.
    times = np.min([[seconds(play) for play in plays] for _ in range(10)], axis=0)
    speed, *others = COUNT * STEPS / times / 1e6
    for rival, theirs, target in zip(("JAX by hand", "NumPy"), others, (0.5, 0.8), strict=True):
        detail = f"{speed:.1f} against {theirs:.1f} million steps a second"
        report(f"{name}, against {rival}", speed / theirs, at_least=target, detail=detail)


def steps():
    family = CollectingTraveller(width=5, height=5, n_resources=4)
    compare("deterministic", family.instance(0))
    slipping = family.replace(failure=0.1).instance(0)
    compare("slipping, keys split beforehand", slipping, splitting=False)
    compare("slipping, keys split in each step", slipping)


def trained_pqn(instances, budget):
    """The agent, and its processor time without and with compiling, which is in the first half."""
    start, agents = time.process_time(), jax_pqn.train(instances, budget)
    next(agents)
    halfway = time.process_time()
    agent, end = next(agents)[1], time.process_time()
    return agent, 2 * (end - halfway), end - start


def training():
    """The first budget at which each learner's regret on unseen layouts is at most 0.06."""
    from perf.bench_agents import regret, trained

    instances, unseen = jax_pqn.FAMILY.split(train=5000, test=40)
    for name, train in {"jax_pqn.py": trained_pqn, "conditioned-q": trained}.items():
        for budget in 500_000, 750_000, 1_000_000, 1_500_000, 2_000_000, 3_000_000:
            agent, taken, *in_all = train(instances, budget)
            mean = np.mean([regret(instance, agent) for instance in unseen])
            detail = f"regret {mean:.3f}" + "".join(f", {s:.1f} s with compiling" for s in in_all)
            report(f"{name}, {budget:,} steps", taken, "s", detail=detail)
            if mean <= 0.06:
                break


if __name__ == "__main__":
    for part in sys.argv[1:] or ("steps", "training"):
        {"steps": steps, "training": training}[part]()
