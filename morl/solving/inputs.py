"""Notices the data that a job reads, so that its result is reused only while they are the same.

An audit hook sees what Python opens and lists. Installed packages, caches and the system's files
do not count. Nor does what the job itself has made, such as its logs and checkpoints.
"""

import contextlib
import functools
import hashlib
import os
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, TypeAlias

import platformdirs

from morl.core.compile.sources import is_installed

Files: TypeAlias = dict[str, str | None]
"""By path, a digest of a file, `_PRESENT` if it was only looked for, or None if it was missing.

A path is relative if the job gave it so. `FOLDER/*` stands for a folder's names, and
`FOLDER/*|.log` for those without that suffix. `<module>` stands for the place of a module that
read a file beside itself, since a copy of the module would read another.
"""

_PRESENT = "present"
_LIBRARIES = Path(__file__).parents[1], Path(sysconfig.get_path("stdlib"))
_SYSTEM = "/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", platformdirs.user_cache_dir()
_NOT_DATA = tuple(os.path.join(each, "") for each in (*_LIBRARIES, *_SYSTEM))
_MACHINERY = (
    *("importlib._bootstrap", "importlib.metadata.", "zipimport.", "linecache.", "inspect."),
    *("numba.", "morl.core.compile.", "morl.reference.cache.", f"{__name__}."),
)

_open_blocks: list["_Block"] = []
_earlier: list[tuple[frozenset[str] | None, Files]] = []
_stat = os.stat


@contextlib.contextmanager
def files_read() -> Iterator[Files]:
    """Once the block has ended, the dict holds what it depends on.

    That includes what the user's code read in this process's earlier blocks, and may have kept.
    So a worker imports the user's modules within a block, too.
    """
    _listen()
    files: Files = {}
    _open_blocks.append(block := _Block())
    before, os.stat = os.stat, _noting_stat
    try:
        yield files
    finally:
        os.stat = before
        _open_blocks.remove(block)
        files.update(block.finish())


def depends_on(paths: Iterable[str], code: Iterable[str]) -> None:
    """Tell the open block which strings of a job may name files, and which user's code it reaches.

    Such files count although C code opens them. What earlier blocks read counts only if they
    shared some of that code.
    """
    for block in _open_blocks[-1:]:
        block.code = frozenset(code) | (block.code or frozenset())
        for name in paths:
            if os.path.isfile(name) and _is_data(path := os.path.abspath(name)):
                block.named[path] = name, _state(path)


def unchanged(files: Files) -> bool:
    """Whether a job would find now what it found then."""
    return all(_state(name, then) == then for name, then in files.items())


class _Block:
    """What one job has read and written, by absolute path."""

    def __init__(self) -> None:
        self.start, self.folder = time.time(), os.getcwd()
        self.code: frozenset[str] | None = None
        self.found: Files = {}
        self.listed: dict[str, list[str]] = {}
        self.named: dict[str, tuple[str, str | None]] = {}
        self.names: dict[str, str] = {}
        self.places: Files = {}
        self.made: set[str] = set()  # written without a look at what was there
        self.rewritten: set[str] = set()
        self.by_user = False

    def read(self, name: str, how: str, caller: FrameType) -> None:
        path = os.path.abspath(name)
        if not _is_data(path) or self._is_own(path) or (users := _users(caller)) is None:
            return
        relative = not os.path.isabs(name)
        self.names.setdefault(path, os.path.relpath(path, self.folder) if relative else path)
        self.by_user |= bool(users)
        for module, file in users.items():
            if not relative and Path(path).is_relative_to(Path(file).parent):
                self.places[f"<{module}>"] = os.path.dirname(file)
        if how == "list":
            self.listed.setdefault(path, _names_in(path))
        elif how == "look":
            self.found.setdefault(path, _state(path, _PRESENT))
        elif self._saved_from_c(path):
            self.made.add(path)
        elif self.found.get(path) in (None, _PRESENT) or path in self.rewritten:
            self.found[path] = _state(path)

    def write(self, name: str, appends: bool = False) -> None:
        path = os.path.abspath(name)
        (self.rewritten if path in self.found and not appends else self.made).add(path)

    def _is_own(self, path: str) -> bool:
        return path in self.made or any(str(each) in self.made for each in Path(path).parents)

    def _saved_from_c(self, path: str) -> bool:
        """A binary file that appears during the job, as `torch.save` makes them unseen."""
        if self.found.get(path) not in (None, _PRESENT) or not os.path.isfile(path):
            return False
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return os.path.getmtime(path) > self.start and b"\0" in file.read(1024)
        return False

    def finish(self) -> Files:
        for path, (name, state) in self.named.items():
            if self.found.get(path) in (None, _PRESENT) and not self._saved_from_c(path):
                self.names[path], self.found[path] = name, state
                if path not in self.rewritten or state == _state(path):
                    continue
                del self.found[path]
        own = dict(self.places)
        for path, state in self.found.items():
            changed = path in self.rewritten and (state == _PRESENT or _state(path) != state)
            if not (changed or self._is_own(path) or self._saved_from_c(path)):
                own[self.names[path]] = state
        for path, names in self.listed.items():
            written = [Path(each) for each in self.made | self.rewritten]
            suffixes = sorted({each.suffix for each in written if str(each.parent) == path})
            key = "|".join([f"{self.names[path]}/*", *suffixes])
            own[key] = _names_digest(names, suffixes)
        files: Files = {}
        for code, earlier in _earlier:
            if self.code is None or (self.code and (code is None or code & self.code)):
                files |= {k: v for k, v in earlier.items() if not self._is_own(os.path.abspath(k))}
        if self.by_user and own and (self.code, own) not in _earlier[-1:]:
            _earlier.append((self.code, own))
        return files | own


@functools.cache
def _listen() -> None:
    sys.addaudithook(_hear)
    for functions in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
        if _stat in functions:
            functions.add(_noting_stat)


def _noting_stat(path: Any, **options: Any) -> os.stat_result:
    """`Path.exists` and its like raise no audit event."""
    if options.get("dir_fd") is None:
        _hear("os.stat", (path,))
    return _stat(path, **options)


_EVENTS = {"open", "os.stat", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rename"}
_EVENTS |= {"sqlite3.connect", "subprocess.Popen"}


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _open_blocks:
        return
    block, caller = _open_blocks[-1], sys._getframe(1)
    if event == "os.stat":
        caller = caller.f_back or caller
    with contextlib.suppress(TypeError, ValueError, OSError):  # a descriptor, or not a path
        name = os.fsdecode(arguments[0] or ".")
        if event == "open":
            flags = arguments[2]
            if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL | os.O_APPEND):
                block.read(name, "open", caller)
            if flags & (os.O_WRONLY | os.O_RDWR):
                block.write(name, appends=bool(flags & os.O_APPEND))
        elif event == "os.stat":
            block.read(name, "look", caller)
        elif event in ("os.listdir", "os.scandir"):
            block.read(name, "list", caller)
        elif event == "sqlite3.connect":
            block.read(name.removeprefix("file:").partition("?")[0], "open", caller)
        elif event == "subprocess.Popen":
            for word in " ".join(map(os.fsdecode, arguments[1][1:])).split():
                if _users(caller) and os.path.isfile(word):
                    block.read(word, "open", caller)
        elif event == "os.rename":
            block.write(name)
            block.write(os.fsdecode(arguments[1]))
        elif event == "os.remove" or not os.path.lexists(name):
            block.write(name)


def _is_data(path: str) -> bool:
    elsewhere = path.startswith(_NOT_DATA) and not path.startswith("/dev/shm/")
    return not (elsewhere or is_installed(Path(path)) or "__pycache__" in path)


def _users(frame: FrameType | None) -> dict[str, str] | None:
    """The files of the user's modules on the stack; None if imports or compilers are at work."""
    users: dict[str, str] = {}
    while frame:
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if f"{module}.".startswith(_MACHINERY):
            return users or None
        if _is_data(file) and not file.startswith(("<string>", "<frozen")):
            users[module] = file
        frame = frame.f_back
    return users


def _state(name: str, then: str | None = None) -> str | None:
    """What `Files` would hold now."""
    if name.startswith("<"):
        file = getattr(sys.modules.get(name[1:-1]), "__file__", None)
        return os.path.dirname(file) if file else then
    folder, is_listed, suffixes = name.partition("/*")
    if is_listed:
        return _names_digest(_names_in(folder), suffixes.split("|")[1:])
    try:
        status = _stat(name)
        if then == _PRESENT or not os.path.isfile(name):
            return _PRESENT
        # Clocks are coarse: a file that has just changed may do so again, with the same times.
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        digest = _digest if time.time() - status.st_ctime > 2 else _digest.__wrapped__
        return digest(os.path.abspath(name), stamp)
    except OSError:
        return None


@functools.cache
def _digest(path: str, stamp: object) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def _names_in(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        return sorted(name for name in os.listdir(folder) if not name.startswith((".", "__pyc")))
    return []


def _names_digest(names: list[str], but: list[str]) -> str:
    kept = [name for name in names if Path(name).suffix not in but]
    return hashlib.sha256(ascii(kept).encode()).hexdigest()[:24]
