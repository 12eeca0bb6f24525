"""A plain glue server, between an outside experiment, agent and environment."""

from morl.protocols.glue.codec import TERMINATE, Role, Value
from morl.protocols.glue.connection import Connection
from morl.protocols.glue.task_spec import is_multi_objective

Reward = tuple[float, ...]


def relay(clients: dict[Role, Connection], vector: bool | None) -> None:
    """Serve one experiment. Without a dialect, each task spec decides."""
    if clients[Role.EXPERIMENT].answer(_Glue(clients, vector)):
        clients[Role.EXPERIMENT].send(TERMINATE)


class _Glue:
    """The counts follow the original's: a start is a step, and a terminal step is none."""

    def __init__(self, clients: dict[Role, Connection], vector: bool | None) -> None:
        self._clients, self._vector = clients, vector
        self._agent, self._environment = clients[Role.AGENT], clients[Role.ENVIRONMENT]
        self._action: Value = Value()
        self._begin("")

    def _begin(self, spec: str) -> None:
        vector = is_multi_objective(spec) if self._vector is None else self._vector
        for client in self._clients.values():
            client.vector = vector
        self._return: Reward = () if vector else (0.0,)
        self._steps = self._episodes = 0

    def rl_init(self) -> str:
        spec: str = self._environment.ask("env_init")[0]
        self._begin(spec)
        self._agent.ask("agent_init", spec)
        return spec

    def rl_env_start(self) -> Value:
        self._return, self._steps = (0.0,) * len(self._return), 1
        observation: Value = self._environment.ask("env_start")[0]
        return observation

    def rl_env_step(self, action: Value) -> tuple[int, Reward, Value]:
        terminal, reward, observation = self._environment.ask("env_step", action)
        before = self._return or (0.0,) * len(reward)
        if len(reward) != len(before):
            raise self._environment.fail(f"sent {len(reward)} rewards after {len(before)}")
        self._return = tuple(map(sum, zip(before, reward, strict=True)))
        self._episodes += terminal != 0
        self._steps += terminal == 0
        return terminal, reward, observation

    def rl_agent_start(self, observation: Value) -> Value:
        self._action = Value(*self._agent.ask("agent_start", observation)[0])
        return self._action

    def rl_agent_step(self, reward: Reward, observation: Value) -> Value:
        self._action = Value(*self._agent.ask("agent_step", reward, observation)[0])
        return self._action

    def rl_agent_end(self, reward: Reward) -> None:
        self._agent.ask("agent_end", reward)

    def rl_start(self) -> tuple[Value, Value]:
        observation = self.rl_env_start()
        return observation, self.rl_agent_start(observation)

    def rl_step(self) -> tuple[int, Reward, Value, Value]:
        terminal, reward, observation = self.rl_env_step(self._action)
        if terminal:
            self.rl_agent_end(reward)
        else:
            self.rl_agent_step(reward, observation)
        return terminal, reward, observation, self._action

    def rl_episode(self, limit: int) -> int:
        self.rl_start()
        terminal = 0
        while not terminal and (limit == 0 or self._steps < limit):
            terminal = self.rl_step()[0]
        return terminal

    def rl_cleanup(self) -> None:
        self._environment.ask("env_cleanup")
        self._agent.ask("agent_cleanup")

    def rl_return(self) -> Reward:
        return self._return

    def rl_num_steps(self) -> int:
        return self._steps

    def rl_num_episodes(self) -> int:
        return self._episodes

    def rl_agent_message(self, text: str) -> str:
        return str(self._agent.ask("agent_message", text)[0])

    def rl_env_message(self, text: str) -> str:
        return str(self._environment.ask("env_message", text)[0])
