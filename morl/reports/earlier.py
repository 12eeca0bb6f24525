"""Recognises what versions 0.1 and 0.2 wrote, which kept no digests of their files."""

from collections.abc import Iterator
from pathlib import Path

from morl.core.files import write_atomically
from morl.core.outputs import Outputs

_PAGE = b" \xc2\xb7 morl</title>\n"
_HEADER = b"benchmark,instance,solver,seed,steps,seconds,eum,mul,additive_epsilon,convex_epsilon,"
_LAST_COLUMNS = b",gamma,final", b",reference_hypervolume"
_COPIES = ".morl-earlier"
_COPYING_SECONDS, _RENDERING_SECONDS = 2, 60


def adopt_page(outputs: Outputs, name: str) -> None:
    if outputs.is_new and _PAGE in (page := _content(outputs.folder / name)):
        outputs.adopt({name: page})


def adopt_report(outputs: Outputs) -> None:
    """Only its time tells that such a file was edited, and copying a folder resets the times.

    So all but the figures are copied to a hidden folder, before a new report replaces them.
    """
    if outputs.is_new:
        files = {name: _content(outputs.folder / name) for name in _unedited(outputs.folder)}
        for name, content in files.items():
            copy = outputs.folder / _COPIES / name
            if not name.endswith(".pdf") and not copy.exists():
                write_atomically(copy, content)
        outputs.adopt(files)


def _unedited(folder: Path) -> Iterator[str]:
    names, times = [], []
    header = _content(folder / "results.csv").partition(b"\n")[0]
    reported = any((folder / name).exists() for name in ("report.html", "experiment.toml"))
    if reported and header.startswith(_HEADER) and header.endswith(_LAST_COLUMNS):
        names.append("results.csv")
    if _PAGE in _content(folder / "report.html"):
        names += ["report.html", "table.tex"]
    for part in "tables", "figures":
        if listed := set(_content(listing := folder / part / ".written").split()):
            times.append(listing.stat().st_mtime)
            found = (path.name for path in listing.parent.iterdir())
            names += [f"{part}/{name}" for name in found if name.encode(errors="replace") in listed]
    # Nobody edits those lists, and only the page was written after them.
    ended = max(times, default=float("inf"))
    for name in names:
        slack = _RENDERING_SECONDS if name == "report.html" else _COPYING_SECONDS
        if (path := folder / name).is_file() and path.stat().st_mtime <= ended + slack:
            yield name


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
