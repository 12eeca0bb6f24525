"""Gives a worker the values that the user's program has set in its modules since importing them.

A worker imports those modules afresh. Without this, a run would use the network that the file
makes, and be stored as a run of the one that the program has loaded into it.
"""

import contextlib
import pickle
import pkgutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from morl.errors import InputError
from morl.solving.fingerprints import Variable, fingerprint, named_variables
from morl.solving.user_code import pack

_MOST_BYTES = 2**27  # they travel with every job
_THIS_PROCESS = uuid.uuid4().hex


def pack_with_state(thing: Any, code: Any, modules: Iterable[ModuleType]) -> bytes:
    """As `pack`. Unpacking it also sets the variables that `code` names, where they differ."""
    modules, values = list(modules), {}
    for variable, value in named_variables(code).items():
        with contextlib.suppress(InputError):  # a lock or an open file is the worker's own affair
            pack(value, modules)
            values[variable] = value
    packed = pack(values, modules)
    digests = {variable: fingerprint(value) for variable, value in values.items()}
    state = _THIS_PROCESS, digests, packed if len(packed) <= _MOST_BYTES else None
    return pack(_WithState(thing, state), modules) if values else pack(thing, modules)


@dataclass(frozen=True)
class _WithState:
    thing: Any
    state: tuple[str, dict[Variable, str], bytes | None]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.thing, *self.state)


def _restored(thing: Any, sender: str, digests: dict[Variable, str], packed: bytes | None) -> Any:
    changed = [] if sender == _THIS_PROCESS else [v for v in digests if _differs(v, digests[v])]
    if changed and packed is None:
        raise InputError(
            f"{'.'.join(changed[0])} is not what importing its module gives, and the solver's "
            "global variables are too large to send to workers: load them inside the solver"
        )
    values = pickle.loads(packed) if packed and changed else {}
    for owner, name in changed:
        setattr(pkgutil.resolve_name(owner), name, values[owner, name])
    return thing


def _differs(variable: Variable, digest: str) -> bool:
    owner = pkgutil.resolve_name(variable[0])
    return fingerprint(getattr(owner, variable[1], None)) != digest
