"""The stored form of a run or a reference: a NumPy `.npz` with a JSON header and plain arrays."""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from morl.core import policy_arrays
from morl.core.arrays import Floats
from morl.core.files import check_format
from morl.core.policy import Policy
from morl.core.solutions import checked_values
from morl.errors import InputError
from morl.solving.checkpoint import Checkpoint

FORMAT = 1

_DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


def encode(header: dict[str, Any], policies: Sequence[Policy] = ()) -> bytes:
    entries, arrays = policy_arrays.to_arrays(policies)
    text = json.dumps({"format": FORMAT, **header}, default=np.ndarray.tolist)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.json", text)
        archive.writestr("policies.json", json.dumps(entries))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def read_header(path: Path | io.BytesIO, *, verify: bool = False) -> dict[str, Any] | None:
    """None if the file is missing or damaged. `verify` also checks the policies' checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("header.json"))
            if not isinstance(header, dict) or (verify and archive.testzip()):
                return None
    except _DAMAGE:
        return None
    check_format(header.get("format"), FORMAT, str(path))
    return header


def read_policies(path: Path | io.BytesIO) -> tuple[Policy, ...]:
    try:
        file = path if isinstance(path, io.BytesIO) else path.open("rb")
        with file, np.load(file, allow_pickle=False) as archive:
            return policy_arrays.from_arrays(json.loads(archive["policies.json"]), archive)
    except (*_DAMAGE, TypeError) as error:
        raise InputError(f"cannot read the policies in {path}: {error}") from None


def checkpoint_data(checkpoint: Checkpoint) -> dict[str, Any]:
    """Without the optional fields that it does not use."""
    pairs = ((field, getattr(checkpoint, field.name)) for field in dataclasses.fields(checkpoint))
    data = {field.name: v for field, v in pairs if isinstance(v, np.ndarray) or v != field.default}
    return {"online_reward": [0.0] * checkpoint.values.shape[1], **data}


def checkpoint_from(data: dict[str, Any]) -> Checkpoint:
    online = tuple(data["online_reward"])
    tables: dict[str, Any] = {
        key: None if data.get(key) is None else table(data[key], len(online))
        for key in ("values", "standard_errors", "claimed", "weights", "selection")
    }
    if data.get("utilities") is not None:
        tables["utilities"] = np.array(data["utilities"], dtype=float)
    checked_values(tables["values"], "the run has the values")
    return Checkpoint(**{**data, **tables, "online_reward": online})


def table(rows: list[list[float]], n_objectives: int) -> Floats:
    return np.array(rows, dtype=float).reshape(len(rows), n_objectives)
