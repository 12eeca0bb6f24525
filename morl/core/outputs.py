"""The files that commands write for people. A command replaces only what it wrote itself.

A folder's hidden ledger has a line for each file written there: the command, a digest of the
content, and the name. A file that has no line is someone else's, or has been edited since.
Lines are only ever appended, and before the file is written, so neither a second process nor a
crash can make a file of ours look foreign.
"""

import contextlib
import hashlib
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from morl.core.files import PathLike, write_atomically
from morl.errors import InputError

LEDGER = ".morl-written"


class Outputs:
    """One command's files in a folder, by their paths below it. `inputs` are never replaced."""

    def __init__(self, folder: PathLike, command: str, inputs: Iterable[PathLike] = ()) -> None:
        self.folder, self._command = Path(folder), command
        self._inputs = {Path(each).resolve() for each in inputs}
        self._lines, self._written = self._read_ledger(), set[str]()

    @property
    def is_new(self) -> bool:
        """Whether the ledger had nothing from this command."""
        return not self._lines

    def may_replace(self, name: str, content: bytes | None = None) -> bool:
        """Whether nothing is lost if the file goes, or is replaced by `content`."""
        path = self.folder / name
        if path.resolve() in self._inputs or path.is_dir():
            return False
        try:
            present = path.read_bytes()
        except FileNotFoundError:
            return not path.is_symlink()
        line = self._line(name, present)
        # Another process may have written the file since the ledger was read.
        return present == content or line in self._lines or line in self._read_ledger()

    def write(self, name: str, content: bytes | str) -> Path:
        """Write a file, under another name and with a warning if its own is taken."""
        data, free = content.encode() if isinstance(content, str) else content, name
        while not self.may_replace(free, data):
            stem, suffix = os.path.splitext(free)
            free = f"{stem}-morl{suffix}"
        if free != name:
            warnings.warn(
                f"{self._objection(name)}, so it is kept as it is. The new one is "
                f"{self.folder / free}",
                stacklevel=2,
            )
        self.adopt({free: data})
        write_atomically(self.folder / free, data)
        self._written.add(free)
        return self.folder / free

    def require(self, name: str, content: bytes | None = None) -> None:
        if not self.may_replace(name, content):
            raise InputError(f"{self._objection(name)}: choose another name, or delete it first")

    def adopt(self, contents: Mapping[str, bytes]) -> None:
        """Count files with these contents as the command's own."""
        if lines := {self._line(*each) for each in contents.items()} - self._lines:
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / LEDGER).open("ab", buffering=0) as ledger:
                # The first line break ends a line that a crash has cut short.
                ledger.write("\n".join(["", *sorted(lines)]).encode())
            self._lines |= lines

    def remove_stale(self) -> None:
        """Delete the command's earlier files that were not written again, unless edited."""
        for name in {unquote(line.rpartition(" ")[2]) for line in self._lines} - self._written:
            path = self.folder / name
            inside = path.resolve().is_relative_to(self.folder.resolve())
            if inside and self.may_replace(name):
                path.unlink(missing_ok=True)

    def _objection(self, name: str) -> str:
        if (path := self.folder / name).resolve() in self._inputs:
            return f"{path} is an input of this command"
        return f"{path} was not written by `morl {self._command}`, or has been changed since"

    def _line(self, name: str, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()[:20]
        return f"{self._command} {digest} {quote(os.fsencode(name))}"

    def _read_ledger(self) -> set[str]:
        path = self.folder / LEDGER
        lines = path.read_text("ascii", "replace").splitlines() if path.is_file() else []
        return {line for line in lines if line.startswith(f"{self._command} ")}


def write_output(path: Path, command: str, content: bytes | str) -> None:
    """Write a file that the user has named. No other name would do, so a taken one is refused."""
    outputs = Outputs(path.parent, command)
    outputs.require(path.name, content.encode() if isinstance(content, str) else content)
    outputs.write(path.name, content)


@contextlib.contextmanager
def drafted(path: Path, command: str) -> Iterator[Path]:
    """`write_output` for a function that wants a path: it is given a temporary one."""
    with tempfile.TemporaryDirectory() as folder:
        yield (draft := Path(folder, path.name))
        write_output(path, command, draft.read_bytes())
