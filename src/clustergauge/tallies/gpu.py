"""The task of the pass over pairs, on an NVIDIA GPU through CuPy, in float64 as on the CPU."""

import functools
from importlib import resources
from typing import Any

import numpy as np

from clustergauge.data.rows import Rows
from clustergauge.tallies.blocks import BlockSums, Side
from clustergauge.tallies.distances.metric import Distance

_THREADS = 128


def can_measure(points: Rows) -> bool:
    return not points.is_sparse and Distance.of(points).form is not None


def unavailable() -> str | None:
    """Why no GPU can be used, or None if one can."""
    try:
        import cupy

        cupy.cuda.runtime.getDeviceCount()
    except (ImportError, RuntimeError) as error:
        return str(error)
    return None


def block_sums(distance: Distance, extremes: bool, item: tuple[Side, Side, bool]) -> BlockSums:
    """Sums are taken in one direction only, so that no two threads add to the same one."""
    import cupy

    sources, queries, _ = item
    shape = len(sources.starts) - 1, len(queries.weights)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        left, right = (
            cupy.ascontiguousarray(cupy.asarray(distance.coordinates(side.block.values)).T)
            for side in (sources, queries)
        )
        found = cupy.empty((3, *shape))
        arguments = (
            *(left, cupy.asarray(sources.block.rows, np.int64), cupy.asarray(sources.weights)),
            *(cupy.asarray(sources.starts, np.int64), right),
            cupy.asarray(queries.block.rows, np.int64),
            *map(np.int32, (left.shape[1], right.shape[1], len(left))),
            *(np.float64(distance.sigma or 0), found),
        )
        _kernel(distance.form)((-(-shape[1] // _THREADS), shape[0]), (_THREADS,), arguments)
        sums, *least_and_greatest = found[: 3 if extremes else 1].get(stream)
    nothing = np.empty((0, 0))
    least, greatest = least_and_greatest or (nothing, nothing)
    return BlockSums(sums, least, greatest, nothing)


@functools.cache
def _kernel(form: int) -> Any:
    import cupy

    source = resources.files(__package__).joinpath("block_sums.cu").read_text(encoding="utf-8")
    return cupy.RawKernel(source, "block_sums", options=(f"-DFORM={form}", f"-DTHREADS={_THREADS}"))
