"""Calls a user's PyTorch module with NumPy's arrays. Only the user imports PyTorch."""

import sys
from typing import Any

from morl.core.arrays import Array


def is_module(act: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(act, torch.nn.Module)


class ModuleCaller:
    """Observations take the type of the module's parameters, unless it needs whole numbers."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self._needs_whole = False

    def __call__(self, observations: Array, *inputs: Array, **signals: Any) -> Any:
        torch = sys.modules["torch"]
        floats = (each for each in self._module.parameters() if each.is_floating_point())
        like = next(floats, torch.zeros(0))

        def call(seen: Any) -> Any:
            others = [torch.tensor(each).to(like) for each in inputs]
            named = {name: _signal_tensor(each, like) for name, each in signals.items()}
            with torch.no_grad():
                return self._module(seen, *others, **named)

        given = torch.tensor(observations, device=like.device)
        if given.is_floating_point():
            return call(given.to(like))
        # Floats come first, since a module may round its own results if it is given integers.
        whole, cast = given.long(), given.to(like)
        whole_first = self._needs_whole or not cast.long().equal(whole)
        try:
            return call(whole if whole_first else cast)
        except (RuntimeError, IndexError, TypeError):
            result = call(cast if whole_first else whole)
            self._needs_whole = not whole_first
            return result


def _signal_tensor(signal: Array | None, like: Any) -> Any:
    if signal is None:  # the mask of continuous actions
        return None
    tensor = sys.modules["torch"].tensor(signal, device=like.device)
    return tensor.to(like) if tensor.is_floating_point() else tensor
