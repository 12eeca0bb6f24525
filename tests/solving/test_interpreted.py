import os
import subprocess
import sys

import pytest

PLAY = """
import json
import numpy as np
from tests.released import freeze

for pin in map(json.loads, freeze.TRAJECTORIES.read_text().splitlines()):
    if pin["family"] == {}:
        steps = 25 if pin["domain"] in ("octopus", "vgdl") else 100
        sums = freeze.trajectory(freeze.pinned_instance(pin), steps)
        np.testing.assert_allclose(sums, pin["sums"][: len(sums)], 1e-5, 1e-5, err_msg=pin["id"])
"""


@pytest.mark.slow
def test_every_domain_plays_the_same_with_bounds_checks(pytestconfig):
    env = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-c", PLAY]
    done = subprocess.run(
        command, cwd=pytestconfig.rootpath, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
