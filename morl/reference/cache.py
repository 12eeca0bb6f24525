"""References on disk, under a hash of all that made them: the model, the request and the code."""

import contextlib
import dataclasses
import hashlib
import io
import json
import os
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import moocore
import numba
import numpy as np
import platformdirs
import scipy

from morl.core.arrays import Array
from morl.core.compile.sources import source_digest
from morl.core.files import write_atomically
from morl.core.policy import policy_from_arrays
from morl.core.solutions import SolutionSet

LEAST_SECONDS = 1.0
"""What takes less than this is not worth a file."""
MAX_BYTES = 2**31

_DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


def cached(solve: Callable[..., SolutionSet], model: Any, *request: Any) -> SolutionSet:
    """`solve(model, *request)`, for a dataclass such as a tabular model.

    A file that cannot be read or written only costs the time.
    """
    folder = Path(os.environ.get("MORL_CACHE") or platformdirs.user_cache_path("morl"))
    path = folder / "references" / f"{_key(solve, model, request)}.npz"
    with contextlib.suppress(*_DAMAGE):
        return _read(path)
    start = time.process_time()
    front = solve(model, *request)
    if time.process_time() - start >= LEAST_SECONDS:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)  # may fail, and spare the encoding
            write_atomically(path, _encode(front))
            _drop_oldest(path.parent)
    return front


def _key(solve: Callable[..., SolutionSet], model: Any, request: Any) -> str:
    code = source_digest(solve.__module__), solve.__qualname__
    versions = [each.__version__ for each in (moocore, numba, np, scipy)]
    digest = hashlib.sha256(repr((code, versions, request)).encode())
    for field in dataclasses.fields(model):
        if isinstance(part := getattr(model, field.name), np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
            part = part.dtype, part.shape
        digest.update(repr(part).encode())
    return digest.hexdigest()[:32]


def _encode(front: SolutionSet) -> bytes:
    """Numbers go in the header, and an array that policies share is kept once."""
    named: dict[int, tuple[str, Array]] = {}

    def entry(array: Array) -> Any:
        if not array.ndim:
            return array.item()
        return named.setdefault(id(array), (f"array{len(named)}", array))[0]

    policies = [
        (policy.kind, {key: entry(array) for key, array in policy.to_arrays().items()})
        for policy in front.policies
    ]
    header = json.dumps([front.kind, float(front.error), front.method, policies]).encode()
    arrays: list[tuple[str, Array]] = [
        ("header", np.frombuffer(header, np.uint8)),
        ("values", front.values),
        *named.values(),
    ]
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def _read(path: Path) -> SolutionSet:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    kind, error, method, entries = json.loads(arrays["header"].tobytes())
    policies = tuple(
        policy_from_arrays(
            name, {key: np.asarray(arrays.get(entry, entry)) for key, entry in fields.items()}
        )
        for name, fields in entries
    )
    return SolutionSet(arrays["values"], policies, kind, error, method=method)


def _drop_oldest(folder: Path) -> None:
    total = 0
    for path in sorted(folder.glob("*.npz"), key=os.path.getmtime, reverse=True):
        if (total := total + path.stat().st_size) > MAX_BYTES:
            path.unlink()
