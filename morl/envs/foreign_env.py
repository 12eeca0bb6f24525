"""Our Gymnasium environment of someone else's."""

from typing import Any

from morl.core.arrays import Floats
from morl.core.family import Family
from morl.core.instance import Instance
from morl.envs.foreign import GymnasiumInstance
from morl.envs.foreign_rules import Playing
from morl.envs.single import Environment


class ForeignEnvironment(Environment):
    """Shows the ends of episodes and the attributes of someone else's environment."""

    @property
    def _playing(self) -> Playing:
        playing: Playing = self._simulator.params.playing(self._world.state)
        return playing

    @property
    def state(self) -> Any:
        return self.__getattr__("state")

    @state.setter
    def state(self, state: Any) -> None:
        self._playing.env.set_wrapper_attr("state", state)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, _, at_horizon, info = super().step(action)
        terminated, truncated = self._playing.ends
        return observation, reward, terminated, truncated or at_horizon, info

    def pareto_front(self, gamma: float | None = None) -> list[Floats]:
        instance: Any = self.instance if gamma is None else self.instance.replace(gamma=gamma)
        front = instance.declared_front()
        return super().pareto_front(gamma) if front is None else list(front)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._playing.env.get_wrapper_attr(name)


def environment_of(source: Instance | Family[Any], render_mode: str | None) -> Environment:
    foreign = isinstance(source, GymnasiumInstance)
    return (ForeignEnvironment if foreign else Environment)(source, render_mode)
