"""A vector environment that takes and gives PyTorch tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import concatenate, create_empty_array

from morl.core.arrays import Array, Flags
from morl.envs.vector import VectorEnvironment
from morl.errors import InputError


class TorchVectorEnvironment(VectorWrapper):
    """Steps on the host. There its tensors share NumPy's memory; to another device they are moved.

    Tensors have the types of NumPy's arrays. `info["final_obs"]` is a batch like the observations,
    which is zero where no episode ended.
    """

    def __init__(self, envs: VectorEnvironment, device: Any) -> None:
        super().__init__(envs)
        try:
            self.device = torch.zeros(0, dtype=torch.float64, device=device).device
        except (AssertionError, ImportError, RuntimeError, TypeError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"PyTorch cannot use the device {device!r} ({reason}): "
                "give 'cpu', or one of this machine's, such as 'cuda'"
            ) from error
        self._moves = self.device.type != "cpu"

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=_mapped(_on_host, options))
        return _mapped(self._tensor, observations), _mapped(self._tensor, info)

    def step(self, actions: Any) -> Any:
        outcome = self.env.step(_mapped(_on_host, actions))
        if "final_obs" in (info := outcome[4]):
            info["final_obs"] = self._stacked(info["final_obs"], info["_final_obs"])
        return _mapped(self._tensor, outcome)

    def _stacked(self, observations: Array, present: Flags) -> Any:
        def spread(rows: Array) -> Array:
            batch = np.zeros((self.num_envs, *rows.shape[1:]), rows.dtype)
            batch[present] = rows
            return batch

        space, given = self.single_observation_space, list(observations[present])
        empty: Any = create_empty_array(space, len(given))
        return _mapped(spread, concatenate(space, given, empty))

    def _tensor(self, array: Array) -> Any:
        if array.dtype == object:  # such as text in a domain's `info`
            return array
        tensor = torch.from_numpy(array)
        return tensor.to(self.device) if self._moves else tensor

    def __getattr__(self, name: str) -> Any:
        """Gymnasium's wrappers hide `reward_space`, `reward_dim`, `instances` and `next_cost`."""
        if name.startswith("_") or name == "env":
            raise AttributeError(name)
        return getattr(self.env, name)


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(function, each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(_mapped(function, each) for each in value)
    return function(value)


def _on_host(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    if value.dtype == torch.bfloat16:  # mixed precision gives this type, which NumPy lacks
        value = value.float()
    return value.numpy(force=True)
