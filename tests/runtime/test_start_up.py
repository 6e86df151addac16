"""What spares small jobs a wait: kernels run by Python, and libraries left unloaded."""

import copy
import gc
import inspect
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import clustergauge as cg
from clustergauge.cli.app import main
from clustergauge.runtime import jit
from clustergauge.tallies.neighbours import NeighbourSearch

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
def test_python_and_machine_code_give_the_same_bits(monkeypatch):
    calls = {}

    def recorded(kernel, *arguments):
        calls.setdefault(kernel, []).append(copy.deepcopy(arguments))
        return kernel._dispatcher()(*arguments)

    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 3)) + 9 * rng.integers(2, size=(90, 1))
    with monkeypatch.context() as patch:
        patch.setattr(jit._DeferredKernel, "__call__", recorded)
        for rows in (X, X.round()):  # the second has ties and copies
            cg.evaluate(rows, cg.choose_k(rows).labels, measures=["dbcv"])
    assert len(calls) >= 8
    for kernel, own in calls.items():
        interpreted = jit._DeferredKernel(kernel.__wrapped__, 10**9)
        interpreted._has_sought_cache = True
        for arguments in own[:: 1 + len(own) // 20]:
            others = copy.deepcopy(arguments)
            found, expected = interpreted(*arguments), kernel._dispatcher()(*others)
            np.testing.assert_equal((found, arguments), (expected, others), kernel.__name__)
        assert interpreted._compiled is None


def scale(values, factor):
    for place in range(len(values)):
        values[place] *= factor


def test_a_kernel_is_compiled_once_its_work_adds_up_and_is_then_taken_from_the_cache(
    monkeypatch, tmp_path
):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def are_compiled(*arrays):
        kernel, found = jit.kernel_beyond(25)(scale), []
        for values in arrays:
            kernel(values, 3.0)
            assert (values == 3).all()
            found.append(bool(kernel._dispatcher().signatures))
        return found

    assert are_compiled(*np.ones((3, 10))) == [False, False, True]
    assert are_compiled(np.ones(10)) == [True]


def test_python_takes_an_unaligned_array():
    values = np.zeros(17, np.uint8)[1:].view(float)
    values[:] = 1
    jit.kernel_beyond(25)(scale)(values, 3.0)
    assert values.tolist() == [3, 3]


def loaded_by(arguments):
    import contextlib
    import sys

    from clustergauge.cli.app import main

    with contextlib.suppress(SystemExit):
        main(arguments)
    print(*sys.modules)


def test_a_small_table_is_explained_without_numba(tmp_path):
    arguments = ["explain", str(EXAMPLES / "iris.csv"), "--labels", "cluster"]
    code = f"{inspect.getsource(loaded_by)}\nloaded_by({arguments})"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"Profile" in done.stdout, done.stderr
    assert b"numba" not in done.stdout.split()


def test_a_command_leaves_the_collector_as_it_was():
    before = gc.get_threshold()
    with pytest.raises(SystemExit):
        main(["--version"])
    assert (gc.get_threshold(), gc.get_freeze_count()) == (before, 0)


@pytest.mark.parametrize("whole_numbers", [False, True])
def test_a_few_queries_find_what_the_kd_tree_would(whole_numbers):
    known, queries = np.random.default_rng(0).normal(size=(2, 100, 2)).round(9 - 9 * whole_numbers)
    found = NeighbourSearch.of_coordinates(known, indexed=True).query(queries, 2)
    lengths, places = KDTree(known).query(queries, 2)
    np.testing.assert_array_equal(found.indices, places)
    np.testing.assert_allclose(found.distances, lengths**2)
