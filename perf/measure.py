"""Timing, peak memory and reporting, shared by the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable


def seconds(work: Callable[[], object], *, repeats: int = 5, at_least: float = 0.1) -> float:
    """Processor time of one call: the best of `repeats` batches, after a call to warm up."""
    work()
    best = float("inf")
    for _ in range(repeats):
        calls, start = 0, time.process_time()
        while (elapsed := time.process_time() - start) < at_least or not calls:
            work()
            calls += 1
        best = min(best, elapsed / calls)
    return best


def peak_mebibytes(code: str, printed: list[str] | None = None) -> float:
    """Peak memory of a fresh process that runs `code` (Linux); keeps what it prints."""
    # VmHWM starts afresh at exec, where ru_maxrss would inherit this process's peak.
    probe = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run(
        [sys.executable, "-c", code + probe], check=True, stdout=subprocess.PIPE, text=True
    )
    *lines, peak = done.stdout.splitlines()
    if printed is not None:
        printed += filter(None, lines)
    return int(peak) / 1024


def report(
    work: str,
    figure: float,
    unit: str = "×",
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    detail: str = "",
) -> None:
    """Print one figure beside its target."""
    verdict = ""
    if at_least is not None:
        verdict = f"target ≥ {at_least:g}: {'met' if figure >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"target ≤ {at_most:g}: {'met' if figure <= at_most else 'MISSED'}"
    print(f"{work:<64} {figure:>14,.2f} {unit:<8} {verdict:<22} {detail}".rstrip(), flush=True)
