"""The GPU against the CPU. These need an NVIDIA GPU and CuPy."""

import numpy as np
import pytest

import clustergauge as cg
from clustergauge.tallies import blocks

pytest.importorskip("cupy", reason="the GPU tests need CuPy")

ON_PAIRS = ["silhouette", "dunn", "beta_cv", "separation_index", "modularity_affinity"]


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "manhattan"])
@pytest.mark.parametrize(("n", "d", "k"), [(30, 2, 3), (2500, 16, 7), (1500, 70, 400)])
def test_the_gpu_agrees_with_the_cpu(monkeypatch, metric, n, d, k):
    monkeypatch.setattr(blocks, "_FEWEST_BLOCK_ROWS", 50)
    rng = np.random.default_rng(n)
    labels = rng.integers(-1, k, size=n)
    X = (rng.normal(size=(k, d))[labels] + rng.normal(size=(n, d)) + 3).astype(np.float32)
    options = {"metric": metric, "measures": ON_PAIRS, "sample_weight": rng.integers(1, 4, size=n)}
    gpu, cpu = (cg.evaluate(X, labels, device=device, **options) for device in ("cuda", "cpu"))
    assert [gpu[name] for name in ON_PAIRS] == pytest.approx(
        [cpu[name] for name in ON_PAIRS], rel=1e-10
    )
    np.testing.assert_allclose(gpu.points["silhouette"], cpu.points["silhouette"], atol=1e-10)
