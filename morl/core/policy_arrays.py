"""Sets of policies as plain arrays. An array that several policies share is kept once."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from morl.core.arrays import Array
from morl.core.policy import Policy, policy_from_arrays
from morl.core.registry import POLICIES


def _take_apart(policies: Sequence[Policy]) -> tuple[list[dict[str, Any] | None], dict[str, Array]]:
    """Each policy's kind and the names of its arrays, or None if it has no such form."""
    entries: list[dict[str, Any] | None] = []
    arrays: dict[str, Array] = {}
    named: dict[int, tuple[str, Array]] = {}  # holds each array, so that its id is not reused
    for policy in policies:
        try:
            fields = policy.to_arrays()
        except ValueError:
            fields = None
        if (
            fields is None
            or _borrows_kind(policy)
            or any(a.dtype.hasobject for a in fields.values())
        ):
            entries.append(None)
            continue
        for array in fields.values():
            if id(array) not in named:
                content = f"{array.dtype}{array.shape}".encode() + array.tobytes()
                name = hashlib.sha256(content).hexdigest()[:24]
                named[id(array)], arrays[name] = (name, array), array
        names = {key: named[id(array)][0] for key, array in fields.items()}
        entries.append({"kind": policy.kind, "arrays": names})
    return entries, arrays


def _borrows_kind(policy: Policy) -> bool:
    """Read back, it would be of another class, and might act otherwise."""
    owner = POLICIES[policy.kind] if policy.kind in POLICIES.entries else type(policy)
    return owner.__qualname__ != type(policy).__qualname__


def policy_digests(policies: Sequence[Policy]) -> list[bytes | None]:
    """Equal for policies with equal arrays; None for one that is not made of arrays."""
    pairs = zip(policies, _take_apart(policies)[0], strict=True)
    return [f"{type(policy)}{entry}".encode() if entry else None for policy, entry in pairs]


def to_arrays(policies: Sequence[Policy]) -> tuple[list[Any], dict[str, Array]]:
    """A JSON description and the arrays that it names; both empty unless all can be stored."""
    entries, arrays = _take_apart(policies)
    return (entries, arrays) if all(entries) else ([], {})


def from_arrays(entries: Sequence[Any], stored: Mapping[str, Array]) -> tuple[Policy, ...]:
    names = {name for entry in entries for name in entry["arrays"].values()}
    arrays = {name: np.asarray(stored[name]) for name in names}
    return tuple(
        policy_from_arrays(entry["kind"], {key: arrays[n] for key, n in entry["arrays"].items()})
        for entry in entries
    )
