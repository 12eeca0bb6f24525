"""The one stored form of arrays: a NumPy `.npz` file with a JSON header. Nothing is pickled.

`header.json` is the caller's, and so is each named array. `policies.json` gives each policy's kind
and the names of its arrays. Those of one type lie end to end in a member `policies/N.npy`, where
`places.json` finds them. In a file without `places.json`, each is a member of its own.
"""

import contextlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from morl.core import policy_arrays
from morl.core.arrays import Array
from morl.core.policy import Policy
from morl.errors import InputError

_DAMAGE = (EOFError, LookupError, RuntimeError, TypeError, ValueError)
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED


def encode(
    header: dict[str, Any],
    policies: Sequence[Policy] = (),
    arrays: Mapping[str, Array] | None = None,
) -> bytes:
    """Equal content gives equal bytes. The policies are left out unless all are made of arrays."""
    entries, theirs = policy_arrays.to_arrays(policies)
    places, joined = _joined(theirs)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in ("header", header), ("policies", entries), ("places", places):
            with archive.open(f"{name}.json", "w") as member:
                member.write(json.dumps(data, default=np.ndarray.tolist).encode())
        for name, array in {**(arrays or {}), **joined}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def _joined(arrays: Mapping[str, Array]) -> tuple[dict[str, Any], dict[str, Array]]:
    """Each array's member, start and shape; and the members."""
    by_type: dict[np.dtype[Any], list[str]] = {}
    for name, array in arrays.items():
        by_type.setdefault(array.dtype, []).append(name)
    places, members = {}, {}
    for number, (dtype, names) in enumerate(by_type.items()):
        member, start = f"policies/{number}", 0
        members[member] = np.concatenate([arrays[name].ravel() for name in names], dtype=dtype)
        for name in names:
            places[name] = member, start, arrays[name].shape
            start += arrays[name].size
    return places, members


def read_header(source: Path | bytes, verify: bool = False) -> dict[str, Any] | None:
    """None if the file is missing or damaged. `verify` also checks the arrays' checksums."""
    with contextlib.suppress(InputError), _opened(source, "the header") as archive:
        if "header.json" in archive.namelist():
            header = json.loads(archive.read("header.json"))
        else:  # the first saved learners
            header = json.loads(_array(archive, "header.npy").item())
        if isinstance(header, dict) and not (verify and archive.testzip()):
            return header
    return None


def read_arrays(source: Path | bytes) -> dict[str, Array]:
    """The named arrays."""
    with _opened(source, "the arrays") as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy") and "/" not in name]
        return {name.removesuffix(".npy"): _array(archive, name) for name in names}


def read_policies(source: Path | bytes) -> tuple[Policy, ...]:
    with _opened(source, "the policies") as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {name.removesuffix(".npy"): _array(archive, name) for name in names}
        if "places.json" in archive.namelist():
            arrays = {
                name: arrays[member][start : start + math.prod(shape)].reshape(shape)
                for name, (member, start, shape) in json.loads(archive.read("places.json")).items()
            }
        return policy_arrays.from_arrays(json.loads(archive.read("policies.json")), arrays)


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array: Array = np.lib.format.read_array(member, allow_pickle=False)
        member.read()  # the checksum is compared at the member's end
    return array


@contextlib.contextmanager
def _opened(source: Path | bytes, what: str) -> Iterator[zipfile.ZipFile]:
    where = "" if isinstance(source, bytes) else f" in {source}"
    try:
        with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as file:
            # We write no other method, and each would fail with an error class of its own.
            if any(each.compress_type not in _METHODS for each in file.infolist()):
                raise zipfile.BadZipFile("a member has an unknown compression")
            yield file
    except OSError as error:
        raise InputError(f"cannot read {what}{where}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"cannot read {what}{where}: {error}") from None
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot read {what}{where}, as the file is damaged: {error}") from None
