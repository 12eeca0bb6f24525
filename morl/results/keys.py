"""The names under which runs and references are stored: digests of all that makes them."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

EVALUATOR_VERSION = 3
"""Raised when the evaluator or a solver's environment changes a result. It is stored with each
result, and `migrations.py` says which of the earlier ones still hold."""

KEY_FORMAT = 2
"""Part of every key. It stays as it is, so that stored results are still found."""


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def reference_key(instance: str, rules: str, kind: str, tolerance: float | None) -> str:
    return f"{instance}-{kind}-{digest(rules, tolerance, KEY_FORMAT)[:12]}"


def optimum_key(instance: str, rules: str, utility: Sequence[Any]) -> str:
    """`utility` is what identifies the function, and then the criterion."""
    return f"{instance}-{utility[-1]}-{digest(rules, utility, KEY_FORMAT)[:12]}"
