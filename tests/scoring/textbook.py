"""The definitions, written as slowly and plainly as possible, to check the kernels against."""

import itertools
import math

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist


def silhouettes(distances, labels):
    """Each row's silhouette, and its nearest other cluster."""
    values, neighbours = [], []
    for row, own in enumerate(labels):
        means = {c: distances[row, labels == c].mean() for c in np.unique(labels) if c != own}
        neighbours.append(min(means, key=means.get))
        others, b = np.sum(labels == own) - 1, min(means.values())
        a = distances[row, labels == own].sum() / others if others else b
        values.append((b - a) / max(a, b) if max(a, b) else 0.0)
    return np.array(values), np.array(neighbours)


def distance_measures(distances, labels, sigma):
    clusters = [labels == c for c in np.unique(labels)]
    upper = np.triu_indices(len(labels), 1)
    d, apart = distances[upper], (labels[:, None] != labels)[upper]
    within, between, ranked = d[~apart], d[apart], np.sort(d)
    least, greatest = ranked[: len(within)].sum(), ranked[-len(within) :].sum()
    signs = np.sign(between[:, None] - within)
    affinity = np.exp(-(distances**2) / (2 * sigma**2)) - np.eye(len(labels))
    values, _ = silhouettes(distances, labels)
    nearest = np.sort([distances[i, labels != own].min() for i, own in enumerate(labels)])
    # SciPy reads a zero as no edge, so every edge is lengthened by one.
    trees = [minimum_spanning_tree(distances[np.ix_(c, c)] + 1) for c in clusters if c.sum() > 1]
    result = {
        "silhouette": values.mean(),
        "silhouette_macro": np.mean([values[c].mean() for c in clusters]),
        "beta_cv": within.mean() / between.mean(),
        "c_index": (within.sum() - least) / (greatest - least),
        "dunn": between.min() / within.max(),
        "point_biserial": np.corrcoef(d, apart)[0, 1],
        "baker_hubert_gamma": signs.sum() / np.abs(signs).sum(),
        "widest_gap": max(tree.max() for tree in trees) - 1,
        "separation_index": nearest[: len(labels) // 10].mean(),
        "w_in": within.sum(),
        "w_out": between.sum(),
        "n_in": len(within),
        "n_out": len(between),
    }
    for kind, w in (("distance", distances), ("affinity", affinity)):
        result[f"normalized_cut_{kind}"] = sum(w[c][:, ~c].sum() / w[c].sum() for c in clusters)
        result[f"modularity_{kind}"] = sum(
            w[c][:, c].sum() / w.sum() - (w[c].sum() / w.sum()) ** 2 for c in clusters
        )
    return result


def centroid_measures(X, labels):
    names, codes = np.unique(labels, return_inverse=True)
    n, k, sizes = len(X), len(names), np.bincount(codes)
    centroids = np.array([X[codes == c].mean(axis=0) for c in range(k)])
    to_all = cdist(X, centroids)
    own = to_all[np.arange(n), codes]
    to_other = np.where(np.eye(k, dtype=bool)[codes], np.inf, to_all).min(axis=1)
    gaps = cdist(centroids, centroids)
    off_diagonal = np.where(np.eye(k, dtype=bool), np.inf, gaps)
    wss, bss = (own**2).sum(), (sizes * ((centroids - X.mean(axis=0)) ** 2).sum(axis=1)).sum()
    radii, mean_squares = np.bincount(codes, own) / sizes, np.bincount(codes, own**2) / sizes
    upper = np.triu_indices(n, 1)
    d, centroid_d = cdist(X, X)[upper], gaps[np.ix_(codes, codes)][upper]

    def davies_bouldin(s):
        return ((s[:, None] + s) / off_diagonal).max(axis=1).mean()

    return {
        "wss": wss,
        "bss": bss,
        "calinski_harabasz": (bss / (k - 1)) / (wss / (n - k)),
        "davies_bouldin": davies_bouldin(radii),
        "davies_bouldin_rms": davies_bouldin(np.sqrt(mean_squares)),
        "ball_hall": mean_squares.mean(),
        "xie_beni": wss / (n * off_diagonal.min() ** 2),
        "pbm": (np.linalg.norm(X - X.mean(axis=0), axis=1).sum() / own.sum() * gaps.max() / k) ** 2,
        "wemmert_gancarski": np.maximum(sizes - np.bincount(codes, own / to_other), 0).sum() / n,
        "hubert_internal": (d * centroid_d).mean(),
        "hubert_internal_normalized": np.corrcoef(d, centroid_d)[0, 1],
    }


def best_pairing_total(table):
    table = table if len(table) <= table.shape[1] else table.T
    return max(
        table[np.arange(len(table)), list(columns)].sum()
        for columns in itertools.permutations(range(table.shape[1]), len(table))
    )


def expected_mutual_information(cluster_sizes, class_sizes):
    n = sum(cluster_sizes)
    return sum(
        m / n * math.log(n * m / (a * b))
        * (math.comb(b, m) * math.comb(n - b, a - m) / math.comb(n, a))
        for a in cluster_sizes
        for b in class_sizes
        for m in range(max(1, a + b - n), min(a, b) + 1)
    )  # fmt: skip


def clustered(seed, n, d, k, spread=1.0):
    """Clusters of unequal size and shape, with a few wrong labels."""
    rng = np.random.default_rng(seed)
    labels = np.r_[np.arange(k), rng.choice(k, n - k, p=rng.dirichlet(np.ones(k)))]
    shapes = rng.lognormal(0, 0.7, (k, d)) * spread
    X = rng.normal(0, 3, (k, d))[labels] + shapes[labels] * rng.standard_t(5, (n, d))
    labels[k::7] = rng.integers(k, size=len(labels[k::7]))
    return X, labels
