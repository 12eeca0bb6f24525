"""A vector environment that takes and gives PyTorch tensors."""

from typing import Any

import torch
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import concatenate, create_empty_array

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
        options = options and {key: _on_host(value) for key, value in options.items()}
        observations, info = self.env.reset(seed=seed, options=options)
        return self._tensors(observations), self._tensors(info)

    def step(self, actions: Any) -> Any:
        outcome = self.env.step(_on_host(actions))
        if "final_obs" in (info := outcome[4]):
            info["final_obs"] = self._stacked(info["final_obs"], info["_final_obs"])
        return tuple(map(self._tensors, outcome))

    def _stacked(self, observations: Any, present: Any) -> Any:
        space = self.single_observation_space
        given = list(observations[present])
        rows: Any = concatenate(space, given, create_empty_array(space, len(given)))
        batch: Any = create_empty_array(space, self.num_envs)
        if isinstance(batch, dict):
            for key in batch:
                batch[key][present] = rows[key]
        else:
            batch[present] = rows
        return batch

    def _tensors(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._tensors(each) for key, each in value.items()}
        if value.dtype == object:  # such as text in a domain's `info`
            return value
        tensor = torch.from_numpy(value)
        return tensor.to(self.device) if self._moves else tensor

    def __getattr__(self, name: str) -> Any:
        """Gymnasium's wrappers hide `reward_space`, `reward_dim`, `instances` and `next_cost`."""
        if name.startswith("_") or name == "env":
            raise AttributeError(name)
        return getattr(self.env, name)


def _on_host(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    if value.dtype == torch.bfloat16:  # mixed precision gives this type, which NumPy lacks
        value = value.float()
    return value.numpy(force=True)
