"""Every form of solver, agent and policy that the manual of 0.1.0 shows."""

import copy

import numpy as np

import morl
from morl import extend

FIELD = morl.instance_from_dict({"domain": "traveller", "failure": 0.2, "horizon": 30})


def staircase(observation):
    return int(observation[0] < observation[1])


class Alternating:
    def start(self, seed=None):
        turns = iter(range(1000))
        return lambda observation: next(turns) % 2


class Upward(extend.Policy):
    deterministic = memoryless = True

    def start(self, seed=None):
        return lambda observation: int(observation[1] == 3)


def explorer(env, steps, seed, length=3):
    env.reset(seed=4)
    twin = copy.deepcopy(env)
    seen = [each.step(env.action_space.sample())[0] for each in (env, twin) * length]
    yield [-50.0 - np.sum(seen), env.unwrapped.instance.gamma, env.unwrapped.reward_dim]


class Planned(extend.Solver):
    name, seeks = "planned", "pareto"
    first: int = 0

    def run(self, task):
        for _ in task.checkpoints:
            plan = extend.Plan([self.first, 1 - self.first], loop_start=0)
            yield extend.Progress([plan], np.array([[-6.0, 0, 0]]))


class Stairs(extend.Agent):
    def start(self, observation, mask=None):
        return staircase(observation)

    def step(self, reward, observation, mask=None):
        return staircase(observation)


graph = extend.Controller(
    watched=np.array([0]),
    sights=np.arange(4)[:, None],
    actions=np.array([1, 0]),
    recovery=np.array([0, 0, 0, 1]),
)
policies = {
    "function": staircase,
    # A default is the function's own, whatever its name.
    "defaults": lambda observation, step=1, mask=None, reward=0, preference=0: (
        step + reward + preference if mask is None and observation[0] < 3 else 0
    ),
    "object": Alternating(),
    "subclass": Upward(),
    "table": morl.tabulate(FIELD, staircase),
    "controller": graph,
}
RESULT = {name: morl.evaluate(FIELD, each).value.tolist() for name, each in policies.items()}
RESULT["stepped"] = [each.start(0)(np.zeros(4, int)) for each in (graph, policies["table"])]
for solver in explorer, Planned(first=1), Stairs:
    RESULT[str(len(RESULT))] = morl.solve(FIELD, solver, steps=200, seed=1).values.tolist()
RESULT["planner"] = morl.solve(
    FIELD.replace(gamma=0.9), "random-search", steps=20_000, gamma=0.5, weights=[0.1, 1, 1]
).values.tolist()
