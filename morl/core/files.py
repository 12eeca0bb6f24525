"""Reading text as people save it, and writing files so that a crash leaves the old one whole."""

import codecs
import os
import uuid
from pathlib import Path
from typing import TypeAlias

from pydantic import Field, field_validator

from morl.core.settings import Settings
from morl.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


class Source(Settings):
    """A file's contents inside an instance, and its name for messages."""

    name: str
    text: str = Field(max_length=2**22)

    @field_validator("text")
    @classmethod
    def _with_plain_line_ends(cls, text: str) -> str:
        return text.replace("\r\n", "\n")


def read_text(path: PathLike, lenient: bool = False) -> str:
    """The text of a UTF-8 or UTF-16 file, with or without a byte-order mark.

    `lenient` reads any other file as Latin-1.
    """
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        if not lenient:
            advice = f"(byte {error.start}): save it as such"
            raise InputError(f"{path} is not UTF-8 text {advice}") from None
        text = data.decode("latin-1")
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
