"""The test for a valley, and the data without clusters that others are measured against."""

import math

import numpy as np
import pytest
from scipy import sparse

from clustergauge.selection.references import shuffled_entries, uniform_box
from clustergauge.selection.separation import empty_stretch_evidence, valley_evidence


def test_valleys():
    even = np.linspace(0, 1, 40)
    assert valley_evidence(even, even + 5, 0.1) == pytest.approx(40 * math.log(2))
    assert valley_evidence(even, even + 1.025, 0.1) < 0.3
    slope = np.linspace(0, 1, 400) ** 3
    assert valley_evidence(slope[:300], slope[300:], 0.1) == 0
    assert valley_evidence(even + 5, even, 0.1) == 0
    assert empty_stretch_evidence(even[::13], 2 * even + 5) == pytest.approx(2 * math.log(5))
    assert empty_stretch_evidence(even, even + 0.5) == 0


def test_shuffled_words_keep_their_margins_and_lose_their_topics():
    rng = np.random.default_rng(0)
    block = [rng.poisson(0.3, (40, 50)) for _ in range(2)]
    counts = sparse.csr_array(sparse.block_diag(block).toarray().astype(float))
    shuffled = shuffled_entries(counts, rng)
    assert (np.diff(shuffled.indptr) == np.diff(counts.indptr)).all()
    assert (np.sort(shuffled.toarray(), axis=0) == np.sort(counts.toarray(), axis=0)).all()
    assert shuffled[:40, 50:].nnz == pytest.approx(counts.nnz / 4, rel=0.15)


def test_reference_boxes_lie_along_the_principal_axes():
    rng = np.random.default_rng(0)
    diagonal = rng.normal(size=(500, 1)) + rng.normal(scale=0.01, size=(500, 2))
    box = uniform_box(diagonal)(rng)
    assert np.abs(box[:, 0] - box[:, 1]).max() < 0.1
