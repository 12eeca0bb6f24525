"""The settings `device` and `gamma`, which can be read without PyTorch."""

from typing import Annotated

from pydantic import Field

from morl.core.instance import Instance
from morl.errors import InputError, import_extra

Device = Annotated[
    str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$", description="auto, cpu, cuda or cuda:N")
]


def chosen_device(device: str) -> str:
    """Refuses a GPU that is not there, and so is also the check that PyTorch is installed."""
    gpus = import_extra("torch", "deep").cuda
    if device.startswith("cuda") and int(device[5:] or 0) >= (count := gpus.device_count()):
        raise InputError(f"device={device!r} is not among the {count} GPUs: use 'auto'")
    if device == "auto":
        return "cuda" if gpus.is_available() else "cpu"
    return device


def learning_discount(gamma: float | None, instance: Instance) -> float:
    return gamma or (instance.gamma if instance.gamma < 1 else 0.99)
