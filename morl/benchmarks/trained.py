"""The files that `morl train` writes. Each names the command and the seed that made it."""

import json
from importlib.resources import files
from typing import Any

from morl.core.files import PathLike, check_format, write_atomically

FORMAT = 1


def write_trained(path: PathLike, command: str, seed: int, found: dict[str, Any]) -> None:
    content = {"format": FORMAT, "command": command, "seed": seed, **found}
    write_atomically(path, json.dumps(content) + "\n")


def read_trained(domain: str) -> dict[str, Any]:
    """The file that is stored in a domain's folder."""
    file = files(f"{__package__}.{domain}").joinpath("trained.json")
    content: dict[str, Any] = json.loads(file.read_bytes())
    check_format(content.get("format"), FORMAT, str(file))
    return content
