"""The evidence for each of a pool of clusterings, as the numbers that the ranker weighs.

None depends on the data's units, and only differences within a pool matter.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.models.family import View
from clustergauge.models.gmm import shared_covariance
from clustergauge.models.model import cluster_means
from clustergauge.models.neighbour_graph import LINKED_NEIGHBOURS
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.selection.borders import Borders, measure_borders
from clustergauge.tallies.spanning import components

_SHAPED_AXES = 6
# For each measure of a border: values under which it is taken for none, from lenient to strict.
_FAINT_BORDERS = {"depth": (0.35, 0.6), "distance": (1.6, 2.0, 2.7), "cut": (1.0, 1.8, 2.6)}
_LIKELIHOODS = ("round", "tied", "full")
# In the logarithm of k: how near counts as the same, and how far as another level.
_SAME_K, _OTHER_K = 0.12, 0.3

# The kinds of evidence, by the first words of their features' names. The rest describe the sizes.
KINDS = {
    "borders": ("depth", "distance", "cut", "faint", "missed", "leakiest", "silhouette"),
    "agreement": ("families", "kin", "strangers", "centrality", "same"),
    "stability": ("views", "finer"),
    "likelihood": (*_LIKELIHOODS, "surplus"),
}


@dataclass(frozen=True, eq=False)
class Geometry:
    """What the partitions of one view are measured against."""

    view: View

    def measure(self, codes: Ints) -> dict[str, float]:
        """What can be said of a partition by itself."""
        codes, n = codes.astype(np.int64), len(codes)
        sizes = np.bincount(codes)
        shares, k = sizes / n, len(sizes)
        moments = cluster_means(self._terms, codes)
        means, products = np.split(moments, [self._rows.shape[1]], axis=1)
        means, entropy = np.ascontiguousarray(means), entropy_of(shares)
        covariance = shared_covariance(self._scatter, means, sizes)
        links = self.view.graph.links_between(codes)
        borders = measure_borders(self._rows, codes, means, covariance, links)
        found = {
            "log k": math.log(k),
            "entropy": entropy,
            "evenness": entropy / math.log(k),
            "smallest": math.log(shares.min() * k),
            "leakiest": ((np.diag(links) / shares - shares) / (1 - shares)).min(),
        }
        gains = self._likelihoods(sizes, means, products, covariance)
        found |= {name: gain - entropy for name, gain in zip(_LIKELIHOODS, gains, strict=True)}
        return found | self._of_borders(borders, sizes)

    def _likelihoods(
        self, sizes: Ints, means: Floats, products: Floats, covariance: Floats
    ) -> list[float]:
        """What Gaussians for the clusters gain on one for all, a row, with BIC's penalty."""
        n, (k, width), few = sizes.sum(), means.shape, min(means.shape[1], _SHAPED_AXES)
        whole = shared_covariance(self._scatter, means[:1] * 0, sizes.sum(keepdims=True))
        shapes, (left, right) = np.empty((k, few, few)), np.triu_indices(few)
        shapes[:, left, right] = shapes[:, right, left] = products
        shapes -= means[:, :few, None] * means[:, None, :few]
        weights = (sizes / (sizes + few))[:, None, None]
        shapes = weights * shapes + (1 - weights) * covariance[:few, :few]
        gains = [
            width * math.log(np.trace(whole) / np.trace(covariance)),
            _log_determinant(whole) - _log_determinant(covariance),
            _log_determinant(whole[:few, :few]) - sizes @ _log_determinant(shapes) / n,
        ]
        n_parameters = k * (1 + np.array([width, width, few * (few + 3) / 2]))
        return list((np.array(gains) - n_parameters * math.log(n) / n) / 2)

    def _of_borders(self, borders: Borders, sizes: Ints) -> dict[str, float]:
        """For each measure: its mean over the rows' faintest borders, and the entropy that is left
        once the clusters with faint borders are joined."""
        shares, smaller = sizes / sizes.sum(), sizes[borders.pairs].min(axis=1)
        # A cut through even rows crosses a share of links that falls as their surface does.
        surface = (smaller / LINKED_NEIGHBOURS) ** (-1 / self._dimension)
        crossing = borders.links + 0.3 / LINKED_NEIGHBOURS / smaller + 0.002
        values = {
            "depth": borders.depth,
            "distance": np.clip(borders.distance, 0.5, 5),
            "cut": np.log(surface / crossing),
        }
        found = {}
        for name, own in values.items():
            faintest = np.full(len(sizes), np.inf)
            np.minimum.at(faintest, borders.pairs, own[:, None])
            found[name] = shares @ (np.log(faintest) if name == "distance" else faintest)
            for step, least in enumerate(_FAINT_BORDERS[name]):
                joined = components(borders.pairs[own < least].T, len(sizes))
                found[f"{name} {step}"] = entropy_of(np.bincount(joined, shares))
        return found

    @lazy
    def _rows(self) -> Floats:
        return np.asarray(self.view.rows - self.view.rows.mean(axis=0))

    @lazy
    def _terms(self) -> Floats:
        left, right = np.triu_indices(min(self._rows.shape[1], _SHAPED_AXES))
        return np.column_stack([self._rows, self._rows[:, left] * self._rows[:, right]])

    @lazy
    def _scatter(self) -> Floats:
        return self._rows.T @ self._rows

    @lazy
    def _dimension(self) -> float:
        """Levina and Bickel's estimate, from how the distances to neighbours grow."""
        near = self.view.graph.distances[:, :LINKED_NEIGHBOURS]
        return float(np.clip(1 / (np.log(near[:, -1:] / near[:, :-1]).mean() + 1e-9), 1.5, 40))


def information(links: Floats) -> float:
    """What a row's cluster tells about its neighbours' clusters, in nats.

    It rises with the number of clusters, and falls with every link that they cut.
    """
    margins = entropy_of(links.sum(axis=0)) + entropy_of(links.sum(axis=1))
    return round(margins - entropy_of(links), 12)


def features_of(
    measured: Sequence[Mapping[str, float]],
    agreement: Floats,
    views: AnyArray,
    families: AnyArray,
    follows_density: Bools,
    n_classes: int | None,
) -> dict[str, Floats]:
    """Each clustering's own measures, set against the others of its view, and its agreement with
    the rest of the pool. `n_classes` is as many latent classes as the categories bear out."""
    own = {name: np.array([one[name] for one in measured], float) for name in measured[0]}
    same_view = views[:, None] == views

    def shortfall(values: Floats) -> Floats:
        return np.asarray(np.where(same_view, values, -np.inf).max(axis=1) - values)

    def best_match(among: Bools) -> Floats:
        return np.asarray(np.where(among, agreement, 0).max(axis=1))

    def mean_best_match(groups: AnyArray, among: Bools) -> Floats:
        """Over the groups other than its own that it may be matched with."""
        others = [among & (groups == one) & (groups != one)[:, None] for one in np.unique(groups)]
        counts = np.sum([each.any(axis=1) for each in others], axis=0)
        return np.asarray(np.sum([best_match(each) for each in others], 0) / np.maximum(counts, 1))

    features = dict(own)
    for name in _LIKELIHOODS:
        behind = shortfall(features.pop(name))
        features[f"{name} shortfall"] = np.log1p(5 * behind)
        features[f"{name} best"] = np.exp(-20 * behind)
    features["tied gain"] = np.arcsinh(own["tied"])
    for name, steps in _FAINT_BORDERS.items():
        for step in range(len(steps)):
            features[f"faint {name} {step}"] = own["entropy"] - features.pop(f"{name} {step}")
    features["missed cuts"] = shortfall(own["cut 2"])
    features["surplus"] = np.maximum(own["log k"] - math.log(n_classes or math.inf), 0)
    is_kin = follows_density[:, None] == follows_density
    finer = own["log k"] - own["log k"][:, None]
    features |= {
        "families": -np.log(1.03 - mean_best_match(families, same_view)),
        "kin": best_match(same_view & is_kin & (families[:, None] != families)),
        "strangers": best_match(same_view & ~is_kin),
        "centrality": agreement.mean(axis=1),
        "same k": np.mean(agreement, axis=1, where=np.abs(finer) < _SAME_K),
        "finer": best_match(same_view & (finer > _OTHER_K)),
    }
    features["views"] = features["kin"] if same_view.all() else mean_best_match(views, ~same_view)
    return features


def entropy_of(shares: AnyArray) -> float:
    held = shares[shares > 0]
    return float(-held @ np.log(held))


def _log_determinant(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.slogdet(matrices)[1])
