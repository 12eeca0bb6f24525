"""Our environments and agents as clients of someone else's server."""

from collections.abc import Callable

import numpy as np

from morl.core.agent import Agent, Reward, Spaces
from morl.core.instance import Instance
from morl.envs.making import make_env
from morl.errors import ProtocolError
from morl.protocols.glue import task_spec
from morl.protocols.glue.codec import Value
from morl.protocols.glue.connection import Connection
from morl.protocols.glue.translation import ForeignTask, checked_action, describe, to_value


class EnvironmentClient:
    """Each `env_init` moves on to the next instance. The horizon ends an episode as terminal."""

    def __init__(
        self, server: Connection, instances: list[Instance], vector: bool | None, seed: int
    ) -> None:
        self._server, self._instances, self._vector, self._seed = server, instances, vector, seed
        self._env, self._inits = make_env(instances[0]), 0

    def env_init(self) -> str:
        instance = self._instances[self._inits % len(self._instances)]
        self._env = make_env(instance)
        self._env.reset(seed=self._seed + self._inits)
        self._inits += 1
        self._server.vector = instance.n_objectives > 1 if self._vector is None else self._vector
        rewards = float(self._env.reward_space.low.min()), float(self._env.reward_space.high.max())
        return str(describe(Spaces.of(instance), self._server.vector, rewards))

    def env_start(self) -> Value:
        if not self._inits:
            raise ProtocolError("env_start came before env_init")
        return to_value(self._env.reset()[0])

    def env_step(self, action: Value) -> tuple[int, tuple[float, ...], Value]:
        observation, reward, *ends, _ = self._env.step(
            checked_action(self._env.action_space, action)
        )
        return int(any(ends)), tuple(np.ravel(reward).tolist()), to_value(observation)

    def env_cleanup(self) -> None:
        self._env.close()

    def env_message(self, text: str) -> str:
        return ""


class AgentClient:
    """Each `agent_init` makes a fresh agent."""

    def __init__(
        self, server: Connection, new_agent: Callable[[Spaces], Agent], vector: bool | None
    ) -> None:
        self._server, self._new_agent, self._vector = server, new_agent, vector
        self._running: tuple[Agent, ForeignTask] | None = None

    @property
    def _run(self) -> tuple[Agent, ForeignTask]:
        if self._running is None:
            raise ProtocolError("the server did not begin with agent_init")
        return self._running

    def agent_init(self, text: str) -> None:
        spec = task_spec.parse(text)
        self._server.vector = spec.objectives is not None if self._vector is None else self._vector
        task = ForeignTask(spec)
        self._running = self._new_agent(task.spaces), task

    def agent_start(self, observation: Value) -> Value:
        agent, task = self._run
        return task.action(agent.start(task.observation(observation)))

    def agent_step(self, reward: tuple[float, ...], observation: Value) -> Value:
        agent, task = self._run
        return task.action(agent.step(_public(reward), task.observation(observation)))

    def agent_end(self, reward: tuple[float, ...]) -> None:
        self._run[0].end(_public(reward))

    def agent_cleanup(self) -> None:
        if self._running:
            self._running[0].close()

    def agent_message(self, text: str) -> str:
        asked = text == "getSolutionSet" and self._running
        claimed = self._run[0].progress().claimed if asked else None
        rows = [] if claimed is None else np.asarray(claimed, dtype=float).tolist()
        return ",".join(f"({','.join(map(repr, row))})" for row in rows)


def _public(reward: tuple[float, ...]) -> Reward:
    return reward[0] if len(reward) == 1 else np.array(reward)
