"""The first step: a file of any format becomes tables. No column has a role yet."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from morl.core.files import find_encoding
from morl.errors import InputError
from morl.fronts.formats import binary
from morl.fronts.formats.documents import document_tables
from morl.fronts.formats.text import text_table
from morl.fronts.literals import CALL
from morl.fronts.options import NoFrontError, Options, check_bytes
from morl.fronts.table import Table

_MAX_JSON_BYTES = 2**28
_BLOCK = 2**18
_PACKED: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ": lzma.open,
    rb"BZh.1AY&SY": bz2.open,
}
_BINARY = {
    rb"\x93NUMPY": binary.npy_tables,
    rb"PK\x03\x04": binary.archive_tables,
    rb"MATLAB \d\.\d MAT-file|(?s:\0{4}.{8}\0{4}.\0{3}[A-Za-z])": binary.mat_tables,
    rb"PAR1\x15": binary.parquet_tables,
}
# Brackets in brackets, perhaps after comments or a title. Lines of single vectors make a table.
_DOCUMENT = re.compile(
    r"(?:\s*#.*\n)*+\s*(?:[^\W\d][\w =.:]*\r?\n\s*){0,3}(?:[^\W\d][\w ]*[:=]\s*)?"
    rf"""(?:\{{\s*\d|(?:{CALL})?[\[({{]\s*(?:{CALL}|[\[({{'"]))"""
)
# What the libraries beneath us raise on a damaged file.
_DAMAGE = (EOFError, KeyError, MemoryError, OverflowError, ParseError, ValueError)
_BAD_PACKING = (lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def file_tables(path: Path, options: Options) -> list[Table]:
    try:
        with _unpacked(path) as data:
            return _tables(data, str(path), options)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (*_DAMAGE, *_BAD_PACKING) as error:
        raise InputError(f"cannot read {path}, which may be damaged: {error}") from error


@contextlib.contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes. Those of a pipe or a packed file are copied, to be read more than once."""
    with path.open("rb") as file:
        unpack = next((way for magic, way in _PACKED.items() if re.match(magic, file.peek())), None)
        if not unpack and path.is_file():
            check_bytes(path.stat().st_size, str(path))
            yield file
            return
        with tempfile.TemporaryFile() as copy, unpack(file) if unpack else file as stream:
            while copy.write(stream.read(2**20)):
                check_bytes(copy.tell(), str(path))
            copy.seek(0)
            yield copy


def _tables(data: IO[bytes], source: str, options: Options) -> list[Table]:
    head = data.read(_BLOCK)
    data.seek(0)
    for magic, read in _BINARY.items():
        if re.match(magic, head):
            return read(data, source, options)
    # The first block with more than ASCII in it shows the encoding.
    while (block := data.read(_BLOCK)) and block.isascii() and b"\0" not in block:
        pass
    whole_characters = block if b"\0" in block else block + data.readline(_BLOCK)
    encoding = find_encoding(whole_characters) if block else "utf_8"
    start = head.decode(encoding, "replace").removeprefix("\ufeff")
    if head[:1] == b"\x80" or len(re.findall("[\0-\x08]", start[:4096])) > len(start[:4096]) // 50:
        raise NoFrontError(
            f"{source} is not text, JSON, .npy, .npz, .mat, .parquet or .xlsx: save it as one of "
            "these (a pickle is never loaded, since it can run code)"
        )
    if not encoding.startswith("utf"):
        options.note(source, f"it is not UTF-8, so its names are read as {encoding}")
    document = _DOCUMENT.match(start) or re.search(r"\.(nd)?jsonl?(\.\w+)?$", source.lower())
    if options.labels or re.match(r'\s*\[[^\]\n]*"', start):  # each list is a row, not one cell
        document = document or re.match(r"\s*\[[^\]\n]*\]\s*\n", start)
    if document:
        check_bytes(data.seek(0, os.SEEK_END), source, _MAX_JSON_BYTES)
    data.seek(0)
    # Python's csv module doubles the carriage return on Windows.
    with io.TextIOWrapper(data, encoding, newline="\n" if "\r\r\n" in start else None) as text:
        if text.read(1) != "\ufeff":
            text.seek(0)
        if document:
            return document_tables(text, source, options)
        return [text_table(text, source, options)]
