"""The domains. Each has one family class, such as `CollectingTraveller`, loaded on first use."""

import importlib
from typing import Any

from morl.core.registry import DOMAINS

_DOMAIN_OF_FAMILY = {
    entry.partition(":")[2]: name
    for name, entry in DOMAINS.entries.items()
    if isinstance(entry, str)
}

__all__ = sorted(_DOMAIN_OF_FAMILY)


def __getattr__(name: str) -> Any:
    if name == "gdl":
        return importlib.import_module(f"{__name__}.gdl")
    if name not in _DOMAIN_OF_FAMILY:
        raise AttributeError(f"module 'morl.benchmarks' has no attribute {name!r}")
    return DOMAINS[_DOMAIN_OF_FAMILY[name]]


def __dir__() -> list[str]:
    return __all__
