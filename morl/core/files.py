"""Reading text as people save it, and writing files so that a crash leaves the old one whole."""

import math
import os
import uuid
from pathlib import Path
from typing import TypeAlias

from pydantic import Field, field_validator

from morl.core.settings import Settings
from morl.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_WIDE = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]
_NARROW = ["utf_8", "utf_16", "cp1252", "latin_1"]


class Source(Settings):
    """A file's contents inside an instance, and its name for messages."""

    name: str
    text: str = Field(max_length=2**22)

    @field_validator("text")
    @classmethod
    def _with_plain_line_ends(cls, text: str) -> str:
        return text.replace("\r\n", "\n")


def find_encoding(data: bytes) -> str:
    """The encoding of a text: one of Unicode's, or else Windows' or Latin-1."""
    from charset_normalizer import from_bytes

    # Numbers give the detector little to go on, so it is offered only the usual encodings.
    usual = _WIDE if data.count(0) > len(data) // 8 else _NARROW
    fitting = from_bytes(data, cp_isolation=usual, threshold=math.inf, preemptive_behaviour=False)
    names = (name for match in fitting for name in match.could_be_from_charset)
    return (
        min(names, key=usual.index, default="latin_1")
        if usual is _NARROW
        else next(names, "latin_1")
    )


def read_text(path: PathLike) -> str:
    """The text of a file, without a byte-order mark and with plain line ends."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    text = data.decode(find_encoding(data)).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Write a file, and its folders, so that readers see all of the content or none of it."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_format(found: object, newest: int, what: str) -> None:
    """Refuse a format version that this release does not know."""
    if isinstance(found, bool) or not isinstance(found, int) or found < 1:
        raise InputError(f"the format of {what} must be a whole number from 1, not {found!r}")
    if found > newest:
        raise InputError(
            f"{what} has format {found}, but this morl reads formats up to {newest}: upgrade morl"
        )
