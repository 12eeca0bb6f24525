"""The state of a user's PyTorch modules. Nothing here imports PyTorch unless the user has."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from morl.evaluation.object_graph import reachable_objects

_LARGEST_STATE = 2**20
"""A larger tensor is data, such as a replay buffer, and is not watched."""


def modules_among(objects: list[Any]) -> list[Any]:
    torch = sys.modules.get("torch")
    return [each for each in objects if torch and issubclass(type(each), torch.nn.Module)]


@contextlib.contextmanager
def evaluation_mode(roots: list[Any]) -> Iterator[None]:
    """Afterwards the modules are as they were."""
    modules = {id(each): each for root in roots for each in root.modules()}.values()
    with contextlib.ExitStack() as afterwards:
        for module in modules:
            afterwards.enter_context(_state_kept(module))
        for module in roots:
            with contextlib.suppress(NotImplementedError):  # an exported graph has one mode
                module.eval()
        yield


@contextlib.contextmanager
def _state_kept(module: Any) -> Iterator[None]:
    """Its mode, attributes and buffers. Parameters change only by training."""
    torch, training = sys.modules["torch"], getattr(module, "training", False)
    # A lazy module gets its shapes in its first call, which cannot be undone.
    lazy = any(map(torch.nn.parameter.is_lazy, [*module.parameters(False), *module.buffers(False)]))
    attributes = dict(vars(module))
    buffers = {} if lazy else dict(module._buffers.items())
    held = [] if lazy else [*attributes.values(), *buffers.values()]
    tensors = [(each, each.detach().clone()) for each in held if torch.is_tensor(each)]
    try:
        yield
    finally:
        if not lazy:
            vars(module).clear()
            vars(module).update(attributes)
        for name, buffer in buffers.items():
            module._buffers[name] = buffer
        for tensor, before in tensors:
            if tensors_differ([tensor], [before]):
                tensor.data.copy_(before)
        module.training = training


def tensor_copies(root: Any) -> list[Any]:
    """Copies of the tensors that it reaches, other than parameters."""
    if root is None:
        return []
    plain = (each for each in reachable_objects(root) if type(each) is sys.modules["torch"].Tensor)
    return [each.detach().clone() for each in plain if each.numel() <= _LARGEST_STATE]


def tensors_differ(first: list[Any], second: list[Any]) -> bool:
    return len(first) != len(second) or not all(
        a.shape == b.shape and (a.is_sparse or a.nan_to_num().equal(b.nan_to_num()))
        for a, b in zip(first, second, strict=True)
    )
