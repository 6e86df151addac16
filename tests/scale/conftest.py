import pytest


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler with two one-thread worker processes, on loopback only."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    ) as started:
        yield started
