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

ANY_CODE = "*"
"""Among the code that a job reaches: it may share anything with another job."""

_PRESENT, _OPAQUE = "present", "<an object that has no fingerprint>"
_LIBRARIES = Path(__file__).parents[1], Path(sysconfig.get_path("stdlib"))
_SYSTEM = "/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", platformdirs.user_cache_dir()
_NOT_DATA = tuple(os.path.join(each, "") for each in (*_LIBRARIES, *_SYSTEM))
_MACHINERY = (
    *("importlib._bootstrap", "importlib.metadata.", "zipimport.", "linecache.", "inspect."),
    *("numba.", "morl.core.compile.", "morl.reference.cache.", "morl.solving.fingerprints."),
    f"{__name__}.",
)

_open_blocks: list["_Block"] = []
_earlier: dict[frozenset[str], Files] = {}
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


def is_watching() -> bool:
    return bool(_open_blocks)


def depends_on(paths: Iterable[str], code: Iterable[str], opaque: bool) -> None:
    """Tell the open block which strings of its job may name files, and which code it reaches.

    Such files count although C code opens them. What earlier blocks read then counts only if they
    share some of that code. The result of an `opaque` job is never `unchanged`.
    """
    block = _open_blocks[-1]
    block.code = frozenset(code) | (block.code or frozenset())
    block.named.update(paths)
    block.is_opaque |= opaque


def unchanged(files: Files) -> bool:
    """Whether a job would find now what it found then."""
    return _OPAQUE not in files and all(_state(name, then) == then for name, then in files.items())


def agree(one: Files, other: Files) -> bool:
    """Whether two jobs found the same in the files that both of them used."""
    shared = ((one[name], other[name]) for name in one.keys() & other.keys() if name[0] != "<")
    return all(a == b or (a and b and _PRESENT in (a, b)) for a, b in shared)


class _Block:
    """What one job has read and written, by absolute path."""

    def __init__(self) -> None:
        self.start, self.folder = time.time(), os.getcwd()
        self.code: frozenset[str] | None = None
        self.found: Files = {}
        self.listed: dict[str, list[str]] = {}
        self.named: set[str] = set()
        self.opened: set[str] = set()
        self.names: dict[str, str] = {}
        self.places: Files = {}
        self.made: set[str] = set()  # written without a look at what was there
        self.rewritten: set[str] = set()
        self.is_opaque = False

    def read(self, name: str, how: str, caller: FrameType) -> None:
        path = os.path.abspath(name)
        if not _is_data(path) or self._is_own(path) or (users := _users(caller)) is None:
            return
        relative = not os.path.isabs(name)
        self.names.setdefault(path, os.path.relpath(path, self.folder) if relative else path)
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
            self.opened.add(self.names[path])

    def write(self, name: str, appends: bool = False) -> None:
        path = os.path.abspath(name)
        (self.rewritten if path in self.found and not appends else self.made).add(path)

    def _is_own(self, path: str) -> bool:
        return path in self.made or any(str(each) in self.made for each in Path(path).parents)

    def _is_new(self, path: str) -> bool:
        return self.start < _stat(path).st_mtime <= time.time() + 1

    def _saved_from_c(self, path: str) -> bool:
        """A binary file that appears during the job, as `torch.save` makes them unseen."""
        if self.found.get(path) not in (None, _PRESENT) or not os.path.isfile(path):
            return False
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return self._is_new(path) and b"\0" in file.read(1024)
        return False

    def finish(self) -> Files:
        own, files = self._own_files(), dict[str, str | None]()
        code = frozenset([ANY_CODE]) if self.code is None else self.code
        written = self.made | self.rewritten
        for theirs, earlier in _earlier.items():
            for name in [name for name in earlier if os.path.abspath(name) in written]:
                del earlier[name]
            if code and (code & theirs or ANY_CODE in code | theirs):
                files = _merged(files, earlier)
        # A file that it only names or looks for may have been read earlier, and edited since.
        files = _merged(own, files) | {name: own[name] for name in self.opened & own.keys()}
        if code and own:
            _earlier.setdefault(code, {}).update({name: files[name] for name in own})
        return files | ({_OPAQUE: None} if self.is_opaque else {})

    def _own_files(self) -> Files:
        for name in self.named:
            path = os.path.abspath(os.path.join(self.folder, name))
            unread = self.found.get(path) in (None, _PRESENT) and os.path.isfile(path)
            if unread and _is_data(path) and not self._is_new(path):
                self.names[path], self.found[path] = name, _state(path)
        own = dict(self.places)
        for path, state in self.found.items():
            changed = path in self.rewritten and (state == _PRESENT or _state(path) != state)
            if not (changed or self._is_own(path) or self._saved_from_c(path)):
                own[self.names[path]] = state
        written = self.made | self.rewritten
        for path, names in self.listed.items():
            suffixes = sorted({_suffix(each) for each in written if os.path.dirname(each) == path})
            own["|".join([f"{self.names[path]}/*", *suffixes])] = _names_digest(
                path, names, suffixes
            )
        return own


def _merged(first: Files, second: Files) -> Files:
    """The second decides, unless it knows only that a file was there."""
    return second | first | {name: state for name, state in second.items() if state != _PRESENT}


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
_EVENTS |= {"sqlite3.connect", "subprocess.Popen", "exec"}


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _open_blocks:
        return
    block, caller = _open_blocks[-1], sys._getframe(1)
    if event == "os.stat":
        caller = caller.f_back or caller
    if event == "exec":
        return _hear_import(block, getattr(arguments[0], "co_filename", "<"), caller)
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


def _hear_import(block: _Block, file: str, frame: FrameType | None) -> None:
    """A module that a function imports, perhaps by a name that it computes, counts as data."""
    while frame and str(frame.f_globals.get("__name__")).startswith("importlib"):
        frame = frame.f_back
    in_function = frame and frame.f_code.co_name != "<module>"
    if frame and in_function and _is_users(frame.f_code.co_filename) and os.path.isfile(file):
        block.read(file, "open", frame)


def _is_users(file: str) -> bool:
    return _is_data(file) and not file.startswith(("<string>", "<frozen"))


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
        if _is_users(file):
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
        return _names_digest(folder, _names_in(folder), suffixes.split("|")[1:])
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


def _suffix(path: str) -> str:
    """A folder has none, although it be called `lr0.01_seed3`."""
    return "" if os.path.isdir(path) else Path(path).suffix


def _names_digest(folder: str, names: list[str], but: list[str]) -> str:
    kept = [name for name in names if not but or _suffix(os.path.join(folder, name)) not in but]
    return hashlib.sha256(ascii(kept).encode()).hexdigest()[:24]
