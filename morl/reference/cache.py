"""References on disk, under a hash of all that made them: the model, the request and the code."""

import contextlib
import dataclasses
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import moocore
import numba
import numpy as np
import platformdirs
import scipy

from morl.core import archives
from morl.core.compile.sources import source_digest
from morl.core.files import write_atomically
from morl.core.solutions import SolutionSet
from morl.errors import InputError

LEAST_SECONDS = 1.0
"""What takes less than this is not worth a file."""
MAX_BYTES = 2**31


def cached(solve: Callable[..., SolutionSet], model: Any, *request: Any) -> SolutionSet:
    """`solve(model, *request)`, for a dataclass such as a tabular model.

    A file that cannot be read or written only costs the time.
    """
    folder = Path(os.environ.get("MORL_CACHE") or platformdirs.user_cache_path("morl"))
    path = folder / "references" / f"{_key(solve, model, request)}.npz"
    with contextlib.suppress(InputError):
        if header := archives.read_header(path):
            values = archives.read_arrays(path)["values"]
            return SolutionSet(values, archives.read_policies(path), **header)
    start = time.process_time()
    front = solve(model, *request)
    if time.process_time() - start >= LEAST_SECONDS:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)  # may fail, and spare the encoding
            header = {"kind": front.kind, "error": float(front.error), "method": front.method}
            content = archives.encode(header, front.policies, {"values": front.values})
            write_atomically(path, content)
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


def _drop_oldest(folder: Path) -> None:
    total = 0
    for path in sorted(folder.glob("*.npz"), key=os.path.getmtime, reverse=True):
        if (total := total + path.stat().st_size) > MAX_BYTES:
            path.unlink()
