"""Finding the files that paths stand for, and handing each to the reader of its format."""

import glob
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError

from morl.core.files import PathLike
from morl.errors import InputError
from morl.fronts.binary_files import read_archive, read_npy
from morl.fronts.json_files import read_json
from morl.fronts.reading import NoFrontError, Options, Part
from morl.fronts.streams import (
    find_encoding,
    open_bytes,
    open_file,
    text_blocks,
    text_lines,
)
from morl.fronts.text_files import read_text

_SUFFIX = re.compile(
    r"(?<=.)(\.(csv|tsv|tab|txt|dat|out|pf|ref|set|json|jsonl|ndjson|table|npy|npz|xlsx|gz|xz|bz2))+$",
    re.IGNORECASE,
)
# What lies beside fronts in a folder. jMetal writes variables to VAR files and times to TIME files.
_NOT_A_FRONT = re.compile(
    r"^(~\$|(VAR|TIME)(?![a-z])|(?i:readme|licen[cs]e|makefile))"
    r"|(?i:\.(md|rst|py|pyc|r|sh|ipynb|log|toml|ya?ml|ini|cfg|png|jpe?g|svg|pdf|html|tex)$)"
)
# What the libraries beneath us raise on a damaged file.
_DAMAGE = (EOFError, KeyError, OverflowError, ParseError, ValueError)
_BAD_PACKING = (lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def read_paths(paths: Iterable[PathLike], options: Options) -> dict[Path, list[Part]]:
    """Read files, folders and patterns. A file that is reached twice is read once."""
    found: dict[Path, list[Part]] = {}
    seen = set()
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"expected the path of a file or folder, not {given!r:.60}")
        fronts = 0
        for path, named in _files(Path(given).expanduser()):
            try:
                if (real := path.resolve()) not in seen:
                    found[path] = _read_file(path, options)
                    seen.add(real)
                fronts += 1
            except NoFrontError as refusal:
                if named:
                    raise
                options.notes.append(f"skipped a file: {refusal}")
        if not fronts:
            raise InputError(f"{given} holds no files with fronts")
    return found


def short_names(paths: list[Path]) -> list[str]:
    """Name files by what tells them apart: their paths below the folder that they share."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    try:
        shared = Path(os.path.commonpath([path.parent for path in whole]))
        names = [path.relative_to(shared).as_posix() for path in whole]
    except ValueError:  # on different drives
        names = [path.as_posix() for path in whole]
    stems = [_SUFFIX.sub("", name) for name in names]
    return stems if len(set(stems)) == len(stems) else names


def _files(path: Path) -> Iterator[tuple[Path, bool]]:
    """Yield each file, and whether it was asked for by name."""
    if path.is_dir():
        for file in sorted(path.rglob("*"), key=_natural_order):
            hidden = any(part.startswith((".", "__")) for part in file.relative_to(path).parts)
            if file.is_file() and not hidden and not _NOT_A_FRONT.search(file.name):
                yield file, False
    elif path.exists():
        yield path, True
    elif matches := glob.glob(str(path), recursive=True):
        for match in sorted(map(Path, filter(os.path.exists, matches)), key=_natural_order):
            yield from _files(match)
    else:
        raise InputError(f"cannot read {path}: there is no such file or folder")


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix())


def _read_file(path: Path, options: Options) -> list[Part]:
    try:
        with open_file(path) as file:
            return _read_stream(open_bytes(file), str(path), options)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (*_DAMAGE, *_BAD_PACKING) as error:
        raise InputError(f"cannot read {path}, which may be damaged: {error}") from error


def _read_stream(data: IO[bytes], source: str, options: Options) -> list[Part]:
    start = data.read(4096)
    data.seek(0)
    if start.startswith(b"\x93NUMPY"):
        return read_npy(data, source, options)
    if start.startswith(b"PK\x03\x04"):
        return read_archive(data, source, options)

    def read_as(encoding: str) -> list[Part]:
        blocks = text_blocks(data, encoding, source)
        named_json = re.search(r"\.(nd)?jsonl?(\.\w+)?$", source, re.IGNORECASE)
        if named_json or re.match(r'\s*(\{\s*"|\[\s*[-\[{\d])', start.decode(encoding, "ignore")):
            return read_json(blocks, source, options)
        return read_text(text_lines(blocks, source), source, options)

    encoding = find_encoding(start, source)
    try:
        return read_as(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8-sig":
            raise
    options.notes.append(f"{source} is not UTF-8, so its names are read as Windows-1252")
    return read_as("cp1252")
