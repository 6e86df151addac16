"""Commands on small tables as whole processes: their first run ever, which compiles, and later.

The unit is a process that imports `sklearn.metrics`. It imports pandas too if that is installed.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Row

EXAMPLES = Path(__file__).parents[2] / "examples"
ROUNDS, LATER_RUNS = 3, 2


def seconds_of(arguments, folder):
    """Wall-clock and processor time, with compiled kernels kept in `folder`."""
    # Without cached bytecode, both sides would mostly time Python's compiler.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "NUMBA_CACHE_DIR": folder}
    start, before = time.perf_counter(), os.times()
    subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, env=environment, cwd=folder
    )
    after = os.times()
    used = after.children_user + after.children_system
    return time.perf_counter() - start, used - before.children_user - before.children_system


def first_and_later(command, file, *flags, targets=(None, None)):
    """Medians. The unit is timed between the runs, so that both meet the same load."""
    arguments = ["-m", "clustergauge", command, EXAMPLES / file, *flags, "--html", "page.html"]
    unit, first, later = [], [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as empty_cache:
            first.append(seconds_of(arguments, empty_cache))
            for _ in range(LATER_RUNS):
                unit.append(seconds_of(["-c", "import sklearn.metrics"], empty_cache))
                later.append(seconds_of(arguments, empty_cache))
    unit_wall, unit_cpu = map(statistics.median, zip(*unit, strict=True))
    pandas = "with" if importlib.util.find_spec("pandas") else "without"
    for when, times, most in zip(("first run", "later"), (first, later), targets, strict=True):
        wall, cpu = map(statistics.median, zip(*times, strict=True))
        yield Row(
            f"`{command} {file} --html`, {when}",
            f"{wall / unit_wall:.2f} times as long",
            "" if most is None else f"at most {most}",
            None if most is None else wall <= most * unit_wall,
            f"{wall:.2f} s against {unit_wall:.2f} s for the unit, {pandas} pandas; "
            f"{cpu / unit_cpu:.2f} times the processor time ({cpu:.2f} s)",
        )


def choose_k_customers():
    yield from first_and_later("choose-k", "customers.csv", targets=(5, 2))


def choose_k_iris():
    yield from first_and_later("choose-k", "iris.csv", "--ignore", "species,cluster")


def score():
    flags = "--labels", "cluster", "--truth", "species"
    yield from first_and_later("score", "iris.csv", *flags, targets=(10, 1.5))


def explain():
    yield from first_and_later("explain", "iris.csv", "--labels", "cluster")


CASES = [choose_k_customers, choose_k_iris, score, explain]
