import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from clustergauge.data.documents.reading import as_documents
from clustergauge.measures.cluto import criterion_values
from clustergauge.tallies.documents import leading_features, row_similarities

SEEDS = st.integers(0, 10_000)


def example(seed, similarity):
    """Sparse counts, their unit vectors in full, and labels that leave some rows out."""
    generator = np.random.default_rng(seed)
    values = generator.random((20, 60)) * (generator.random((20, 60)) < 0.06)
    values[np.arange(20), generator.integers(60, size=20)] += 1
    values[:, 0] += 0.3
    values[generator.integers(20, size=60), np.arange(60)] += generator.random(60)
    unit = values - values.mean(axis=1, keepdims=True) * (similarity == "correlation")
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    labels = generator.permutation(np.repeat([-1, 0, 1, 2], [2, 1, 5, 12]))
    return as_documents(sparse.csr_array(values), similarity=similarity), unit, labels


def textbook(unit, labels):
    """The criteria from centroids and cosines, as Zhao and Karypis first define them."""
    clusters = [unit[labels == label] for label in range(labels.max() + 1)]
    everything = unit[labels >= 0]

    def cosine(a, b):
        return a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    i1 = sum(len(rows) * (rows @ rows.T).mean() for rows in clusters)
    i2 = sum(cosine(row, rows.mean(axis=0)) for rows in clusters for row in rows)
    e1 = sum(len(rows) * cosine(rows.mean(axis=0), everything.mean(axis=0)) for rows in clusters)
    e1 *= np.linalg.norm(everything.sum(axis=0))
    cuts = np.array([(rows @ everything.T).sum() / (rows @ rows.T).sum() for rows in clusters])
    g1p = cuts @ [len(rows) ** 2 for rows in clusters]
    return {
        "i1": i1,
        "i2": i2,
        "e1": e1,
        "g1": cuts.sum(),
        "g1p": g1p,
        "h1": i1 / e1,
        "h2": i2 / e1,
    }


@pytest.mark.parametrize("similarity", ["cosine", "correlation"])
@given(SEEDS)
def test_criteria_of_vectors_and_of_their_graph_equal_the_textbook(similarity, seed):
    documents, unit, labels = example(seed, similarity)
    expected = pytest.approx(textbook(unit, labels), rel=1e-9)
    assert criterion_values(documents, labels) == expected
    assert criterion_values(as_documents(unit @ unit.T, similarity="graph"), labels) == expected


@pytest.mark.parametrize("similarity", ["cosine", "correlation"])
@given(SEEDS)
def test_leading_features_equal_those_of_the_full_vectors(similarity, seed):
    documents, unit, labels = example(seed, similarity)
    found = list(leading_features(documents, row_similarities(documents, labels), 4))
    for cluster in range(3):
        inside = unit[labels == cluster].sum(axis=0)
        rest = unit[labels >= 0].sum(axis=0) - inside
        gap = inside / np.linalg.norm(inside) - rest / np.linalg.norm(rest)
        for kind, vector in [("descriptive", inside), ("discriminating", gap)]:
            shares = vector**2 / (vector @ vector)
            features = [f for f in found if (f.cluster, f.kind) == (cluster, kind)]
            columns = [int(feature.name.removeprefix("col")) - 1 for feature in features]
            largest = np.sort(shares[shares > 0])[::-1][:4]
            assert [feature.share for feature in features] == pytest.approx(largest)
            assert shares[columns] == pytest.approx(largest)
            assert [feature.lacking for feature in features] == (vector[columns] < 0).tolist()


def test_criteria_that_would_divide_by_zero_are_undefined():
    cross = as_documents([[1, 0], [-1, 0], [0, 1], [0, -1]])
    cancelling = criterion_values(cross, np.array([0, 0, 1, 1]))
    assert [name for name, value in cancelling.items() if not math.isnan(value)] == ["i1", "i2"]
    centred = criterion_values(cross, np.array([0, 1, 0, 1]))
    assert [name for name, value in centred.items() if math.isnan(value)] == ["h1", "h2"]
