"""Threads, forks, interruption, progress and installs that cannot be written to."""

import io
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import clustergauge as cg
from clustergauge.formats.files import write_atomically
from clustergauge.models import kmeans
from clustergauge.runtime import progress
from clustergauge.runtime.threads import Runner, one_blas_thread

rng = np.random.default_rng(0)
X, LABELS = rng.normal(size=(1500, 4)), rng.integers(5, size=1500)


def panel(_=None):
    return cg.evaluate(X, LABELS, n_jobs=2).to_dict()


def blas_threads():
    pools = threadpoolctl.threadpool_info()
    return [pool["num_threads"] for pool in pools if pool["user_api"] == "blas"]


def python(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_concurrent_callers_agree_and_give_blas_its_threads_back():
    expected = panel()
    with threadpoolctl.threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(panel, range(12))) == [expected] * 12
        assert set(blas_threads()) == {2}


def test_a_limit_in_another_thread_still_works_after_a_call():
    def limited():
        with threadpoolctl.threadpool_limits(3):
            return set(blas_threads())

    before = blas_threads()
    panel()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(limited).result() == {3}
    assert blas_threads() == before


def test_the_last_caller_to_leave_restores_blas_though_another_limited_it():
    before, later = blas_threads(), one_blas_thread()
    with ThreadPoolExecutor(1) as pool:
        with one_blas_thread():
            pool.submit(later.__enter__).result()
        assert set(blas_threads()) == {1}
        pool.submit(later.__exit__, None, None, None).result()
    assert blas_threads() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_in_mid_pass_can_score():
    expected = panel()
    held, done = threading.Event(), threading.Event()

    def hold():
        with one_blas_thread():
            held.set()
            done.wait()

    threading.Thread(target=hold).start()
    held.wait()
    try:
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(panel).get(timeout=120) == expected
    finally:
        done.set()


def test_an_interrupt_stops_the_pass_and_its_threads():
    started = []

    def task(item):
        started.append(item)
        if item == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Runner(2).run(task, range(10_000), "Work")
    assert len(started) < 20
    assert not [t for t in threading.enumerate() if t.name.startswith("clustergauge")]


def test_an_interrupt_ends_a_k_means_fit_that_is_under_way():
    started, finished = threading.Event(), []

    def task(item):
        if item == 0:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        for _ in range(5000):
            kmeans.lloyd(kmeans.Points(X), X[:20], 300, 0.0)
        finished.append(item)

    with pytest.raises(KeyboardInterrupt):
        Runner(2).run(task, range(2), "Work")
    assert not finished


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
@pytest.mark.parametrize(
    ("redirection", "message"),
    [("> /dev/full", "No space left on device"), (">&-", "Bad file descriptor"), ("| :", None)],
)
def test_lost_output_gives_one_message_or_for_a_pipe_none(redirection, message):
    script = (
        f'"$0" -c "from clustergauge.cli.app import main; main()" measures --json {redirection}'
    )
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    expected = f"Error: Cannot write to standard output: {message}.\n" if message else ""
    assert (done.returncode, done.stderr) == (1 if message else 0, expected)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "quiet_seconds", "shown"),
    [(Terminal, 0, True), (Terminal, 60, False), (io.StringIO, 0, False)],
)
def test_progress_is_for_long_work_on_a_terminal(monkeypatch, stream, quiet_seconds, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet_seconds)
    Runner(2).run(abs, range(4), "Distances")
    assert ("Distances [######---" in sys.stderr.getvalue()) == shown


def test_compiling_works_and_is_announced_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    done = python(
        "import clustergauge as cg, clustergauge.runtime.progress as p; p.announce_always()\n"
        "print(cg.adjusted_mutual_information([0, 0, 1, 1], [0, 1, 0, 1]))",
        # Permissions do not stop root, so Numba is left only a folder that cannot exist.
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"),
    )
    assert float(done.stdout) == pytest.approx(-0.5), done.stderr
    assert "Compiling" in done.stderr


def test_help_and_the_catalog_load_no_heavy_library():
    done = python(
        "import sys, contextlib, clustergauge as cg\n"
        "from clustergauge.cli.app import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "cg.list_measures()\n"
        "print(sorted({'numba', 'scipy', 'sklearn', 'polars', 'matplotlib'} & set(sys.modules)))"
    )
    assert done.stdout.splitlines()[-1] == "[]", done.stderr


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(cg.InputError, match="Cannot write"):
        write_atomically(tmp_path / "taken", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
