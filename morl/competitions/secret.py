"""A competition's secret, and the other JSON files of its folder."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from morl.core.files import check_format, read_text, write_atomically
from morl.errors import InputError

FORMAT, SECRET_FORMAT = 1, 2


@dataclass(frozen=True)
class Secret:
    """What `secret.json` holds.

    Attributes
    ----------
    files
        The names of the files beside the rules that the hash covers. Format 1 had none.
    """

    seed: str
    files: tuple[str, ...]
    format: int = SECRET_FORMAT

    @classmethod
    def read(cls, folder: Path) -> Self:
        data = read_json(path := folder / "secret.json", SECRET_FORMAT)
        seed, files = data.get("secret"), data.get("files", [])
        if not (isinstance(files, list) and all(isinstance(each, str) for each in [seed, *files])):
            raise InputError(f"{path} is damaged: it needs a secret, and a list of files")
        return cls(str(seed), tuple(files), data["format"])

    def write(self, folder: Path) -> None:
        write_json(folder / "secret.json", format=self.format, secret=self.seed, files=self.files)

    def contents(self, folder: Path) -> dict[str, bytes]:
        """The covered files, as they are in this folder."""
        for name in self.files:
            path = (folder / name).resolve()
            if not (path.is_file() and path.is_relative_to(folder.resolve())):
                raise InputError(f"the rules need {name!r}, which is no file in {folder}")
        return {name: (folder / name).read_bytes() for name in self.files}

    def commitment(self, rules: str, ids: list[list[str]], folder: Path) -> str:
        """A hash of the rules, their files and these instances. The seed makes it unguessable."""
        files = [[name, _sha256(content)] for name, content in self.contents(folder).items()]
        return _sha256(json.dumps([self.seed, rules, ids, *files]).encode())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_json(path: Path, **data: Any) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **data}, indent=1))


def read_json(path: Path, newest: int = FORMAT) -> dict[str, Any]:
    try:
        data = dict(json.loads(read_text(path)))
    except (json.JSONDecodeError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(data.get("format"), newest, str(path))
    return data
