"""The copy of an experiment, with the files that it needs, that repeats it from its folder."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from morl.core.files import write_atomically
from morl.core.outputs import Outputs
from morl.results.keys import digest


def save_source(folder: Path, source: str, inputs: Mapping[str, bytes]) -> str:
    """Returns the path of the experiment's file in the folder.

    Where a file of the user's is in the way, the copy gets a subfolder, so that it stays whole.
    """
    outputs, files = Outputs(folder, "run"), {**inputs, "experiment.toml": source.encode()}
    free = all(outputs.may_replace(*each) for each in files.items())
    prefix = "" if free else f"experiment-{digest(source)[:8]}/"
    for name, content in files.items():
        path = folder / prefix / name
        if (old := path.read_bytes() if path.is_file() else None) == content:
            continue
        if old is not None:  # the runs that it made stay too
            write_atomically(folder / "earlier" / hashlib.sha256(old).hexdigest()[:8] / name, old)
        outputs.write(prefix + name, content)
    return f"{prefix}experiment.toml"
