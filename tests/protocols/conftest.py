import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def serving():
    """Starts a `morl` server on a free loopback port; gives the process and the port."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "morl", *map(str, arguments), "--port", "0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(process := subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes))
        for line in process.stderr:
            if found := re.search(r"on 127\.0\.0\.1:(\d+)", line):
                return process, int(found[1])
        pytest.fail(f"the server did not start: {line}")

    yield start
    for process in started:
        process.kill()
        process.communicate()
