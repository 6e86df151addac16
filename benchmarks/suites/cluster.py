"""Tasks and traffic on Dask clusters of several sizes, and what a hundred machines would do."""

import contextlib
import functools
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import clustergauge as cg
from benchmarks.harness import Row
from benchmarks.suites.scale import write_blobs
from benchmarks.traffic import LOOPBACK, watched
from clustergauge.data import chunks
from clustergauge.tallies.bands import n_bands

COLUMNS = 32
MACHINES, CORES_EACH = 100, 16
CORES = MACHINES * CORES_EACH
BYTES_A_SECOND = 1e9

_WORKERS_SCRIPT = """
import asyncio, sys, dask
from distributed import Worker

async def main():
    settings = dict(nthreads=1, memory_limit=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    workers = [await Worker(sys.argv[1], **settings) for _ in range(int(sys.argv[2]))]
    for worker in workers:  # or the scheduler's time would follow how slowly they share the cores
        worker.periodic_callbacks["heartbeat"].stop()
    await asyncio.gather(*(worker.finished() for worker in workers))

dask.config.set({
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "1h",
})
asyncio.run(main())
"""


@contextlib.contextmanager
def cluster_of(n_workers):
    """Real workers that share one process, so that a hundred fit on a small machine."""
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=0, scheduler_kwargs={"worker_ttl": "1h"}, **LOOPBACK) as cluster:
        command = [sys.executable, "-c", _WORKERS_SCRIPT, cluster.scheduler_address, str(n_workers)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as workers:
            try:
                with Client(cluster.scheduler_address) as client:
                    client.wait_for_workers(n_workers, timeout=300)
                yield cluster
            finally:
                workers.kill()


def panel(path, **options):
    return cg.evaluate(path, "cluster", truth="truth", **options)


@functools.cache
def on_one_thread(path, **options):
    """The default panel, and its CPU time."""
    start = time.process_time()
    return panel(path, n_jobs=1, **options), time.process_time() - start


def traffic_of(cluster, path, chunk_rows, **options):
    """Of the default panel, whose values are checked against those from this machine."""
    expected, _ = on_one_thread(path, **options)
    small = mock.patch.object(chunks, "VALUES_PER_CHUNK", (COLUMNS + 2) * (chunk_rows - 1))
    with small, watched(cluster) as (client, traffic):
        found = panel(path, scheduler=client, **options)
    for name, score in expected.measures.items():
        other = found.measures[name]
        if score.certain or other.certain:  # a sure range is narrower for rows in memory
            ends = [(s.value,) * 2 if s.low is None else (s.low, s.high) for s in (score, other)]
            lows, highs = zip(*ends, strict=True)
            np.testing.assert_array_less(max(lows), min(highs) * (1 + 1e-9), err_msg=name)
        else:
            np.testing.assert_allclose(other.value, score.value, rtol=1e-9, err_msg=name)
    return traffic


@contextlib.contextmanager
def parquet_of(n, **options):
    with tempfile.TemporaryDirectory() as folder:
        write_blobs(Path(folder), n, **options)
        yield Path(folder)


def described(traffic):
    return f"{traffic.tasks:,} tasks, {traffic.bytes / 1e6:.1f} MB"


def _by_workers_and_rows(job, n, chunk_rows, **options):
    with parquet_of(n) as few, parquet_of(10 * n) as many:
        for workers in (1, 2, 8):
            with cluster_of(workers) as cluster:
                tenth, whole = (traffic_of(cluster, p, chunk_rows, **options) for p in (few, many))
            work = f"{job} panel on {workers} workers, {10 * n:,} x {COLUMNS}"
            met, detail = whole.tasks <= 1.2 * tenth.tasks, f"a tenth: {described(tenth)}"
            yield Row(work, described(whole), "about as many tasks as for a tenth", met, detail)


def tasks_estimated():
    yield from _by_workers_and_rows("estimated", 40_000, 5_000, tolerance=0.002)


def tasks_exact():
    yield from _by_workers_and_rows("exact", 4_000, 500, exact=True)


def busy_row(job, work, waits, detail):
    """Nothing overlaps: the cores stand idle through all the `waits`."""
    share = work / CORES / (work / CORES + sum(waits.values()))
    listed = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in waits.items())
    detail = f"{work:,.0f} core-seconds, or {work / CORES:.1f} s; {listed}; {detail}"
    return Row(f"{job} on {CORES:,} cores", f"{share:.0%} busy", "70%", share >= 0.7, detail)


def client_seconds(traffic):
    return traffic.client_seconds + traffic.bytes / BYTES_A_SECOND


def rehearsal(path, chunk_rows, **options):
    with cluster_of(MACHINES) as cluster:
        return traffic_of(cluster, path, chunk_rows, **options)


def client_alone(path, chunk_rows, **options):
    """Its seconds with one worker, once everything is loaded."""
    with cluster_of(1) as cluster:
        traffic_of(cluster, path, 10**6, **options)
        return [client_seconds(traffic_of(cluster, path, rows, **options)) for rows in chunk_rows]


def hundred_machines_estimated():
    """The client and scheduler are timed with a hundred real workers and little data. What the
    client spends on each further chunk, and the workers' time, are scaled up from smaller runs."""
    n, rows, options = 10**9, 100_000, {"tolerance": 0.002}
    n_chunks = math.ceil(n / chunks.rows_per_chunk(COLUMNS + 2))
    with parquet_of(rows, part_rows=rows // MACHINES) as path:
        few, many = client_alone(path, [rows // 40, rows // 400], **options)
        each_chunk = max(many - few, 0) / 360
        traffic = rehearsal(path, rows // 200, **options)
    with parquet_of(5_000_000) as path:
        work = on_one_thread(path)[1] * n / 5_000_000
    waits = {
        "uneven shares": work / n_chunks * math.ceil(n_chunks / CORES) - work / CORES,
        "client": client_seconds(traffic) + each_chunk * (n_chunks - 200),
        "scheduler": traffic.scheduler_seconds,
    }
    detail = f"{n_chunks:,} chunks at {1000 * each_chunk:.2f} ms; rehearsal: {described(traffic)}"
    yield busy_row(f"estimated panel, 1 billion x {COLUMNS}", work, waits, detail)


def hundred_machines_exact():
    """As above, with the workers' time scaled by the pairs. All of the client's time with one
    worker is scaled by the rows, which overstates it."""
    n, rows, bands = 10**7, 60_000, n_bands(MACHINES)
    with parquet_of(rows) as many:
        each_row = client_alone(many, [2000], exact=True)[0] / rows
        traffic = rehearsal(
            many, rows // math.ceil(n / chunks.rows_per_chunk(COLUMNS + 2)), exact=True
        )
        work = on_one_thread(many, exact=True)[1] * (n / rows) ** 2
    each_worker = bands * bands / 2 / MACHINES
    # A worker fetches all rows to sort one band. For each task it moves two bands and their sums.
    moved = n * COLUMNS * 4 + math.ceil(each_worker) * 2 * n / bands * (COLUMNS * 4 + 16 + 44)
    waits = {
        "uneven shares": work / CORES * (math.ceil(each_worker) / each_worker - 1),
        "between workers": moved / BYTES_A_SECOND,
        "client": client_seconds(traffic) + each_row * n,
        "scheduler": traffic.scheduler_seconds,
    }
    detail = f"{1e6 * each_row:.2f} µs a row; rehearsal: {described(traffic)}"
    yield busy_row(f"exact panel, 10 million x {COLUMNS}", work, waits, detail)


CASES = [tasks_estimated, tasks_exact, hundred_machines_estimated, hundred_machines_exact]
