import subprocess
import sys

import pytest

HEAVY = {"numba", "matplotlib", "pandas", "pymoo", "torch"}


@pytest.mark.parametrize(
    "program",
    ["import morl", "import morl.metrics", "from morl import cli; cli.build_app()"],
)
def test_nothing_heavy_is_loaded(program):
    listing = f"{program}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert "morl" in loaded
    assert not HEAVY & set(loaded)
