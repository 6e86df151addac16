"""Tasks and traffic on Dask clusters of several sizes, and what a hundred machines would do."""

import contextlib
import functools
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np

import clustergauge as cg
from benchmarks.harness import Row
from benchmarks.suites.scale import write_blobs
from benchmarks.traffic import LOOPBACK, watched
from clustergauge.data import chunks
from clustergauge.runtime.cluster import _MERGED_AT_ONCE, ClusterRunner
from clustergauge.runtime.shipping import bytes_in
from clustergauge.runtime.threads import Runner
from clustergauge.tallies import blocks
from clustergauge.tallies.bands import n_bands

COLUMNS = 32
MACHINES, CORES_EACH = 100, 16
CORES = MACHINES * CORES_EACH
BYTES_A_SECOND = 1e9
ROWS_IN_FILE = 500_000

_WORKERS_SCRIPT = """
import asyncio, sys, dask
from distributed import Worker

async def main():
    settings = dict(nthreads=1, memory_limit=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    workers = [await Worker(sys.argv[1], **settings) for _ in range(int(sys.argv[2]))]
    for worker in workers:
        for timer in worker.periodic_callbacks.values():
            timer.stop()
    await asyncio.gather(*(worker.finished() for worker in workers))

dask.config.set({
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "1h",
})
asyncio.run(main())
"""


async def _stop(timers):
    for timer in timers.values():
        timer.stop()


@contextlib.contextmanager
def cluster_of(n_workers):
    """Real workers that share one process, so that a hundred fit on a small machine. Timers are
    stopped, or the scheduler's time would follow how slowly those workers share the cores."""
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=0, scheduler_sync_interval="1h", **LOOPBACK) as cluster:
        cluster.sync(_stop, cluster.scheduler.periodic_callbacks)
        command = [sys.executable, "-c", _WORKERS_SCRIPT, cluster.scheduler_address, str(n_workers)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as workers:
            try:
                with Client(cluster.scheduler_address) as client:
                    client.wait_for_workers(n_workers, timeout=300)
                yield cluster
            finally:
                workers.kill()


@dataclass(frozen=True)
class ClientThreads(Runner):
    """One thread, which notes the seconds that a machine's cores would save on each pass."""

    saved: list = field(default_factory=list)

    def map(self, task, items, label):
        start = time.thread_time()
        parts = list(super().map(task, items, label))
        self.saved.append(
            (time.thread_time() - start) * (1 - 1 / np.clip(len(parts), 1, CORES_EACH))
        )
        return iter(parts)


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
    threads = ClientThreads()
    on_client = mock.patch.object(ClusterRunner, "local", threads)
    with small, on_client, watched(cluster) as (client, traffic):
        client.sync(_stop, client._periodic_callbacks)
        found = panel(path, scheduler=client, **options)
    traffic.client_seconds -= sum(threads.saved)
    for name, score in expected.measures.items():
        other = found.measures[name]
        if score.certain or other.certain:  # a sure range depends on how rows are held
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
    seconds = work / CORES + sum(waits.values())
    share = work / CORES / seconds
    listed = ", ".join(f"{name} {wait:.2f} s" for name, wait in waits.items())
    times = f"{work:,.0f} core-seconds, or {work / CORES:.1f} s; {listed}; in all {seconds:.1f} s"
    return Row(
        f"{job} on {CORES:,} cores", f"{share:.0%} busy", "70%", share >= 0.7, f"{times}; {detail}"
    )


def client_seconds(traffic):
    return traffic.client_seconds + traffic.bytes / BYTES_A_SECOND


def rehearsal(path, chunk_rows, **options):
    with cluster_of(MACHINES) as cluster:
        return traffic_of(cluster, path, chunk_rows, **options)


def rehearsed(traffic):
    return f"rehearsal: {traffic.rounds} rounds, {described(traffic)}"


def client_alone(path, chunk_rows, **options):
    """Its seconds with one worker, once everything is loaded."""
    with cluster_of(1) as cluster:
        traffic_of(cluster, path, 10**6, **options)
        return client_seconds(traffic_of(cluster, path, chunk_rows, **options))


def worker_seconds(paths):
    """The CPU time of one worker on each of these, once everything is loaded."""
    from distributed import Client

    with cluster_of(1) as cluster, Client(cluster.scheduler_address) as client:
        clock = []
        for path in [paths[0], *paths]:
            panel(path, scheduler=client)
            clock += client.run(time.process_time).values()
    return np.diff(clock)


def merging_seconds(path):
    """Each pass ends with merges that nothing overlaps: of a worker's last chunks, and then of
    the workers' results, which must first travel."""
    between = _MERGED_AT_ONCE - 1 + math.ceil(MACHINES / _MERGED_AT_ONCE) - 1
    fold, seconds = Runner.fold, []

    def timed_fold(runner, task, items, merge, label):
        result, start = fold(runner, task, items, merge, label), time.thread_time()
        merge(result, result)
        each, travel = time.thread_time() - start, bytes_in(result) / BYTES_A_SECOND
        seconds.append((CORES_EACH + between) * each + between * travel)
        return result

    with mock.patch.object(Runner, "fold", timed_fold):
        panel(path, n_jobs=1)
    return sum(seconds)


def hundred_machines_estimated():
    """The client and scheduler are timed with as many workers, files and chunks as the job has,
    but few rows in each. The workers' time for a further row is scaled up from smaller runs."""
    n, (few, many) = 10**9, (2_000_000, 6_000_000)
    n_files, cores = n // ROWS_IN_FILE, ClusterRunner(CORES)
    n_chunks = math.ceil(n / chunks.even_rows_per_chunk(n, COLUMNS + 2, cores))
    with parquet_of(few) as less, parquet_of(many) as more:
        work = np.diff(worker_seconds([less, more]))[0] / (many - few) * n
        merging = merging_seconds(less)
    rows = 1000 * n_chunks  # enough for each to hold every label
    with parquet_of(rows, part_rows=rows // n_files) as path:
        traffic = rehearsal(path, rows // n_chunks)
    waits = {
        "client": client_seconds(traffic),
        "scheduler": traffic.scheduler_seconds,
        "uneven shares": work / n_chunks * math.ceil(n_chunks / CORES) - work / CORES,
        "merging": merging,
    }
    detail = f"{n_files:,} files, {n_chunks:,} chunks; {rehearsed(traffic)}"
    yield busy_row(f"estimated panel, 1 billion x {COLUMNS}", work, waits, detail)


def hundred_machines_exact():
    """Rehearsed as above, with one thread's time scaled by the pairs. All of the client's time with
    one worker is scaled by the rows, which overstates it."""
    n, rows, bands = 10**7, 60_000, n_bands(MACHINES)
    with parquet_of(rows) as many:
        work = on_one_thread(many, exact=True)[1] * (n / rows) ** 2
        each_row = client_alone(many, 2000, exact=True) / rows
        n_chunks = math.ceil(n / chunks.rows_per_chunk(COLUMNS + 2))
        with mock.patch.object(blocks, "_WANTED_BLOCKS", 2 * bands):  # enough to fill every band
            traffic = rehearsal(many, rows // n_chunks, exact=True)
    each_worker = bands * bands / 2 / MACHINES
    # A worker fetches all rows to sort one band. For each task it moves two bands and their sums.
    moved = n * COLUMNS * 4 + math.ceil(each_worker) * 2 * n / bands * (COLUMNS * 4 + 16 + 44)
    waits = {
        "uneven shares": work / CORES * (math.ceil(each_worker) / each_worker - 1),
        "between workers": moved / BYTES_A_SECOND,
        "client": client_seconds(traffic) + each_row * n,
        "scheduler": traffic.scheduler_seconds,
    }
    detail = f"{1e6 * each_row:.2f} µs a row; {rehearsed(traffic)}"
    yield busy_row(f"exact panel, 10 million x {COLUMNS}", work, waits, detail)


CASES = [tasks_estimated, tasks_exact, hundred_machines_estimated, hundred_machines_exact]
