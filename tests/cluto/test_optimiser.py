import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.data.documents.reading import as_documents
from clustergauge.errors import InputError
from clustergauge.measures.cluto import criterion_values
from clustergauge.models import cluto
from clustergauge.models.cluto import METHODS, Cluto
from clustergauge.models.cluto_kernel import TERMS
from clustergauge.runtime.threads import Runner


def optimise(documents, ks, method="rb", **settings):
    return Cluto(name=method, **settings).optimise(documents, ks)


def counts(n, seed=0):
    return sparse.csr_array(np.random.default_rng(seed).poisson(0.7, (n, 15)))


def merit(documents, labels, criterion):
    return criterion_values(documents, labels)[criterion] * (-1 if criterion == "e1" else 1)


@pytest.fixture(scope="module")
def re0(reference_data):
    return as_documents(reference_data / "stopping" / "re0" / "re0.mat")


@pytest.mark.parametrize(("method", "target"), [("rb", 595), ("rbr", 603), ("direct", 602)])
def test_i2_on_re0_matches_vcluster(re0, method, target):
    runs = [optimise(re0, [13], method=method, random_state=seed)[13] for seed in range(5)]
    assert np.mean([merit(re0, labels, "i2") for labels in runs]) >= target


@pytest.mark.parametrize("criterion", list(TERMS))
@pytest.mark.parametrize("method", ["rbr", "direct"])
@pytest.mark.parametrize("k", [2, 4])
def test_no_single_move_improves_the_measured_criterion(method, criterion, k):
    """This ties the kernel's own terms to the formulas of the measures."""
    documents = as_documents(counts(24))
    labels = optimise(documents, [k], method=method, criterion=criterion, n_iter=100)[k]
    reached = merit(documents, labels, criterion)
    for row, target in itertools.product(range(24), range(k)):
        moved = np.where(np.arange(24) == row, target, labels)
        if len(set(moved)) == k:
            assert merit(documents, moved, criterion) <= reached + 1e-9 * abs(reached)


@pytest.mark.parametrize("criterion", list(TERMS))
def test_a_small_bisection_is_the_best_of_all(criterion):
    documents = as_documents(counts(8, seed=1))
    every = [np.array([0, *rest]) for rest in itertools.product([0, 1], repeat=7) if any(rest)]
    found = optimise(documents, [2], criterion=criterion, n_trials=40)[2]
    best = max(merit(documents, labels, criterion) for labels in every)
    assert merit(documents, found, criterion) == pytest.approx(best)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("similarity", ["cosine", "correlation"])
def test_vectors_and_their_graph_recover_planted_clusters(method, similarity):
    truth = np.repeat(np.arange(4), [30, 20, 12, 6])
    rates = 0.02 + 4.0 * (np.arange(40) // 10 == truth[:, None])
    vectors = as_documents(
        sparse.csr_array(np.random.default_rng(0).poisson(rates)), similarity=similarity
    )
    graph = as_documents(vectors.left @ vectors.right.T, similarity="graph")
    for documents in (vectors, graph):
        assert adjusted_rand_score(truth, optimise(documents, [4], method=method)[4]) == 1


@pytest.mark.parametrize("split", ["best", "large"])
def test_bisections_are_nested(split):
    solutions = optimise(as_documents(counts(60)), range(1, 9), split=split)
    for k in range(1, 8):
        assert len(set(zip(solutions[k], solutions[k + 1], strict=True))) == k + 1
        if split == "large":
            halved = [c for c in range(k) if len(set(solutions[k + 1][solutions[k] == c])) == 2]
            assert np.bincount(solutions[k])[halved[0]] == np.bincount(solutions[k]).max()


@pytest.mark.parametrize("method", METHODS)
def test_labels_depend_on_the_seed_alone(method, monkeypatch):
    documents = as_documents(counts(200))
    alone = optimise(documents, [5], method=method)[5]
    monkeypatch.setattr(cluto, "_WORK_PER_TASK", 1)
    assert (optimise(documents, range(1, 8), method=method, threads=Runner(3))[5] == alone).all()
    assert (optimise(documents, [5], method=method, random_state=1)[5] != alone).any()


@pytest.mark.parametrize("criterion", list(TERMS))
@pytest.mark.parametrize("method", METHODS)
def test_every_cluster_is_filled_even_among_duplicates(method, criterion):
    documents = as_documents(np.repeat(np.eye(2), 4, axis=0))
    for k, labels in optimise(documents, range(1, 9), method=method, criterion=criterion).items():
        assert set(labels) == set(range(k))


def test_clusters_are_numbered_from_the_tightest_down():
    documents = as_documents(counts(60))
    labels = optimise(documents, [6])[6]
    graph = (documents.left @ documents.right.T).toarray()
    inside = [labels == cluster for cluster in range(6)]
    gaps = [graph[rows][:, rows].mean() - graph[rows][:, ~rows].mean() for rows in inside]
    assert gaps == sorted(gaps, reverse=True)


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (5, {}, "Cannot make 5 clusters from 4 documents"),
        (0, {}, "Give k from 1"),
        (2, {"criterion": "h2"}, "add up to zero"),
    ],
)
def test_impossible_requests_are_explained(k, options, message):
    with pytest.raises(InputError, match=message):
        optimise(as_documents(np.vstack([np.eye(2), -np.eye(2)])), [k], **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "agglo"}, "no algorithm 'agglo'"),
        ({"criterion": "g1"}, "i1, i2, e1, h1, h2"),
        ({"split": "widest"}, "no split 'widest'"),
        ({"n_trials": 0}, "n_trials is 0"),
        ({"n_trials": 10**12}, "n_trials is"),
        ({"n_iter": 0}, "n_iter is 0"),
        ({"random_state": -1}, "random_state is -1"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        cg.choose_k(np.eye(4), k=[2], **{"algorithm": "rb", **options})
