"""Opening a file as text, whatever its compression and encoding."""

import bz2
import codecs
import gzip
import io
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from morl.errors import TooLargeError
from morl.fronts.reading import MAX_BYTES, NoFrontError

_MAX_LINE = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def open_bytes(data: IO[bytes]) -> IO[bytes]:
    """Unpack a seekable stream, from its start, if it is compressed."""
    data.seek(0)
    magic = data.read(10)
    data.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(data))
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(data)
    return bz2.open(data) if magic.startswith(b"BZh") and magic.endswith(b"1AY&SY") else data


def open_file(path: Path) -> IO[bytes]:
    """Open a file, or take in all of a pipe, since readers look at the start twice."""
    if path.is_file():
        check_bytes(path.stat().st_size, str(path))
        return path.open("rb")
    with path.open("rb") as pipe:
        data = io.BytesIO()
        while block := pipe.read(2**20):
            data.write(block)
            check_bytes(data.tell(), str(path))
    return data


def check_bytes(size: int, source: str, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise TooLargeError(f"{source} is larger than the limit of {limit >> 20:,} MiB")


def find_encoding(start: bytes, source: str) -> str:
    """The encoding that a file's first bytes show; UTF-8 if they show none."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) // 4 and min(even, odd) <= len(start) // 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    if even + odd > len(start) // 50 or start.startswith(b"\x80"):
        raise NoFrontError(
            f"{source} is not text, JSON, .npy, .npz or .xlsx: save it as one of these "
            "(a pickle is never loaded, since it can run code)"
        )
    return "utf-8-sig"


def text_blocks(data: IO[bytes], encoding: str, source: str) -> Iterator[str]:
    """Decode a stream from its start, in pieces."""
    data.seek(0)
    decoder, size = codecs.getincrementaldecoder(encoding)(), 0
    while block := data.read(2**18):
        check_bytes(size := size + len(block), source)
        yield decoder.decode(block)
    yield decoder.decode(b"", final=True)


def text_lines(blocks: Iterator[str], source: str) -> Iterator[str]:
    """Cut text into lines, without their ends."""

    def cut(text: str) -> list[str]:
        # Python's csv module doubles the carriage return on Windows.
        return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")

    rest = ""
    for block in blocks:
        text = rest + block
        # A line's end may go on in the next block.
        whole = text.rstrip("\r")
        *lines, rest = cut(whole)
        rest += text[len(whole) :]
        if len(rest) > _MAX_LINE:
            raise TooLargeError(f"{source} has a line of more than {_MAX_LINE:,} characters")
        yield from lines
    yield from cut(rest)
