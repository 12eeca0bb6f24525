"""`python -m perf [NAME ...]` runs the benchmarks, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

folder = Path(__file__).parent
names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in folder.glob("bench_*.py")
)
failed = []
for name in names:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"perf.bench_{name}"], cwd=folder.parent).returncode:
        failed.append(name)
if failed:
    sys.exit(f"did not finish: {', '.join(failed)}")
