"""Trees against SciPy, and graphs against networkx. Times are CPU seconds, over all threads."""

from functools import partial

import networkx as nx
import numpy as np
import polars as pl
from scipy import sparse
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs

import clustergauge as cg
from benchmarks.harness import Row, cpu_time, memory_of, speed_row

ROWS = 20_000
NODES, EDGES, COMMUNITIES = 500_000, 5_000_000, 1_000

_TREE = f"""
import clustergauge as cg
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
X = make_blobs({ROWS}, 16, centers=10, cluster_std=4, random_state=0)[0]
Z = cg.evaluate_tree(X, "ward", k=2).linkage
"""


def tree():
    X = make_blobs(ROWS, 16, centers=10, cluster_std=4, random_state=0)[0]
    Z = cg.evaluate_tree(X, "ward").linkage
    ours, found = cpu_time(lambda: cg.evaluate_tree(X, Z))
    peer, expected = cpu_time(lambda: cophenet(Z, pdist(X))[0], repeats=1)
    np.testing.assert_allclose(found["cophenetic_correlation"], expected, rtol=1e-9)
    work = f"evaluate_tree with its 29 cuts, {ROWS:,} x 16, against SciPy's cophenet"
    yield speed_row(work, ours, peer, 1)
    ours, peer = (
        memory_of(_TREE, work)[1] for work in ("cg.evaluate_tree(X, Z)", "cophenet(Z, pdist(X))")
    )
    detail = f"{ours:,.0f} MB against {peer:,.0f} MB"
    yield Row("its process's peak memory", f"{ours / peer:.1%}", "10%", ours <= peer / 10, detail)


def _planted():
    """Four edges in five lie inside a community, whose nodes are scattered."""
    rng, drawn = np.random.default_rng(0), EDGES + EDGES // 10
    sources, inside = rng.integers(0, NODES, drawn), rng.random(drawn) < 0.8
    steps = rng.integers(1, NODES // COMMUNITIES, drawn) * COMMUNITIES
    targets = (sources + np.where(inside, steps, rng.integers(1, NODES, drawn))) % NODES
    pairs = np.unique(np.minimum(sources, targets) * NODES + np.maximum(sources, targets))
    edges = np.column_stack(np.divmod(rng.permutation(pairs)[:EDGES], NODES))
    names, labels = rng.permutation(NODES), np.empty(NODES, np.int64)
    labels[names] = np.arange(NODES) % COMMUNITIES
    return names[edges], rng.random(EDGES) + 0.5, labels


def graph():
    edges, weights, labels = _planted()
    network = nx.empty_graph(NODES)
    network.add_weighted_edges_from(zip(*edges.T.tolist(), weights.tolist(), strict=True))
    sets = [set(np.flatnonzero(labels == code).tolist()) for code in range(COMMUNITIES)]
    peer, expected = cpu_time(partial(nx.community.modularity, network, sets), repeats=2)
    half = sparse.csr_array((weights, tuple(edges.T)), (NODES, NODES))
    frame = pl.DataFrame({"source": edges[:, 0], "target": edges[:, 1], "weight": weights})
    forms = {
        "a sparse matrix": (half + half.T, labels),
        "an array of edges": (np.column_stack([edges, weights]), labels),
        "a frame of edges": (frame, labels),
        "a networkx graph and sets": (network, sets),
    }
    try:
        import igraph

        listed = igraph.Graph(NODES, edges, edge_attrs={"weight": weights.tolist()})
        forms["an igraph graph"] = listed, labels
    except ImportError:
        pass
    for form, (given, communities) in forms.items():
        ours, found = cpu_time(partial(cg.evaluate_graph, given, communities))
        np.testing.assert_allclose(found["modularity"], expected, rtol=1e-9)
        work = f"evaluate_graph, {EDGES:,} weighted edges in {form}, against networkx's modularity"
        yield speed_row(work, ours, peer, 30)


CASES = [tree, graph]
