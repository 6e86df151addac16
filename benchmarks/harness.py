"""What the benchmarks share: timing, peak memory, and a row of the report."""

import math
import subprocess
import sys
import time
import warnings
from dataclasses import dataclass

import clustergauge as cg


@dataclass(frozen=True)
class Row:
    """One figure beside its target. `met` is None where there is no target."""

    work: str
    measured: str
    target: str = ""
    met: bool | None = None
    detail: str = ""


def choose(X, **options):
    """`choose_k`, without its warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cg.ClusterGaugeWarning)
        return cg.choose_k(X, **options)


def best_time(function, repeats=3, warm_up=True, clock=time.perf_counter):
    """The least of several times, and the function's result."""
    if warm_up:
        function()
    best = math.inf
    for _ in range(repeats):
        start = clock()
        result = function()
        best = min(best, clock() - start)
    return best, result


def cpu_time(function, repeats=3):
    """As `best_time`, in CPU time over all threads."""
    return best_time(function, repeats, warm_up=False, clock=time.process_time)


def speed_row(work, ours, peer, target=None, detail=""):
    times = f"{ours:.3g} s against {peer:.3g} s"
    detail = f"{times}; {detail}" if detail else times
    if target is None:
        return Row(work, f"{peer / ours:.1f}x", detail=detail)
    return Row(work, f"{peer / ours:.1f}x", f"{target:g}x", peer / ours >= target, detail)


_MEMORY_SCRIPT = """
def megabytes(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024
{setup}
with open("/proc/self/clear_refs", "w") as peak:
    peak.write("5")
before_the_work = megabytes("VmRSS")
{work}
print(before_the_work, megabytes("VmHWM"))
"""


def memory_of(setup, work):
    """Resident megabytes of a new process after `setup`, and at its peak in `work` (Linux)."""
    script = _MEMORY_SCRIPT.format(setup=setup, work=work)
    done = subprocess.run(
        [sys.executable, "-c", script], check=True, stdout=subprocess.PIPE, text=True
    )
    before, peak = map(float, done.stdout.split()[-2:])
    return before, peak
