"""Which clusterings "auto" makes. The pool depends on the data alone, never on the k asked for."""

from collections.abc import Sequence

from clustergauge.errors import Notes
from clustergauge.models.family import Clustering, Family, View
from clustergauge.models.latent_class import MAX_CELLS, MAX_COLUMNS
from clustergauge.selection.features import entropy_of, information
from clustergauge.selection.options import DEFAULT_KS, LARGEST_AUTOMATIC_K
from clustergauge.selection.sample import Sample
from clustergauge.selection.sweeps import run_sweep

# Past the default range, each k is this factor above the last, and they go this far past the k at
# which the graph's communities are most telling.
_STEP, _REACH = 1.2, 1.3
_FEWEST_ROWS_A_CLUSTER = 4
# Mixtures with a shape for each component are slow, and gain little, past so many components.
_MOST_SHAPES, _MOST_SHAPES_IN_FEW_COLUMNS, _FEW_COLUMNS = 10, 20, 4
# Up to this many columns, a shared shape is little more than k-means for many components.
_COLUMNS_FOR_MANY_TIED = 12
# A clustering only sets outliers aside if one cluster has the first share of the rows, or the
# second share of its clusters is tiny.
_NEARLY_ALL, _MANY_TINY, _TINY = 0.95, 0.35, 5


def make_pool(sample: Sample, view: View, families: Sequence[Family]) -> list[Clustering]:
    """The clusterings of one view, in the order of the families."""
    most = max(2, min(LARGEST_AUTOMATIC_K, sample.data.n // _FEWEST_ROWS_A_CLUSTER))
    (leiden,) = (family for family in families if family.name == "leiden")
    communities = sweep_of(leiden, sample, view, range(2, most + 1))
    ks, pool = _ladder(communities, most), []
    for family in families:
        own = _within_means(family, sample, view, ks)
        pool += communities if family is leiden else sweep_of(family, sample, view, own)
    return [one for one in pool if one.k > 1]


def sweep_of(family: Family, sample: Sample, view: View, ks: Sequence[int]) -> list[Clustering]:
    """Latent classes need the categories themselves, and not their principal axes."""
    if family.name == "latent_class":
        view = View(sample.data)
    return run_sweep(family, view, ks, Notes()) if ks else []


def is_of_outliers(clustering: Clustering) -> bool:
    sizes = clustering.partition.sizes
    tiny = max(_TINY, sizes.sum() / 10 / max(10, len(sizes)))
    return bool(sizes.max() >= _NEARLY_ALL * sizes.sum() or (sizes < tiny).mean() >= _MANY_TINY)


def _ladder(communities: Sequence[Clustering], most: int) -> list[int]:
    """The values of k for the families that must be told one."""

    def merit(clustering: Clustering) -> float:
        links = clustering.view.graph.links_between(clustering.partition.codes)
        return information(links) - entropy_of(links.sum(axis=1)) / 2

    ks, peak = list(DEFAULT_KS[1:]), max(communities, key=merit).k if communities else 2
    while ks[-1] * _STEP <= _REACH * peak:
        ks.append(round(ks[-1] * _STEP))
    return sorted(k for k in {*ks, peak} if k <= most)


def _within_means(family: Family, sample: Sample, view: View, ks: Sequence[int]) -> list[int]:
    width, points = view.rows.shape[1], sample.data.vectors
    has_categories = not sample.views[0].is_continuous
    fits = points.d <= MAX_COLUMNS and points.n * points.d <= MAX_CELLS
    shapes = _MOST_SHAPES_IN_FEW_COLUMNS if width <= _FEW_COLUMNS else _MOST_SHAPES
    seeks_gaps = view is sample.views[0] or view.is_continuous
    most = {
        "hdbscan": ks[-1] * seeks_gaps,
        "single": ks[-1] * seeks_gaps,
        "gmm": shapes,
        "tied_gmm": ks[-1] if width > _COLUMNS_FOR_MANY_TIED else _MOST_SHAPES,
        "diagonal_gmm": _MOST_SHAPES * (not has_categories or view is not sample.views[0]),
        "latent_class": _MOST_SHAPES * (has_categories and fits and view is sample.views[0]),
    }
    return [k for k in ks if k <= most.get(family.name, k)]
