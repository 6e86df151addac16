"""Long names in charts are cut where they are alike, and kept where they differ."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustergauge.reports.views.charts import Curves, Intervals, Line
from clustergauge.reports.views.lettering import em_width, told_apart
from clustergauge.reports.views.svg import as_svg


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("kmeans_standardised_{}_euclidean_seed_0", ["pca10", "pca20", "umap"]),
        ("bbc_news_lemmatised_{}_k20_seed0", ["mallet", "nmf"]),
        ("Customers of the northern {} region, by income", ["coastal", "central"]),
        ("hierarchical clustering, eps={} on scaled data", ["0.25", "0.35", "0.255"]),
        ("客户按照收入和年龄分组{}之后得到的最终结果汇总", ["北", "南"]),
    ],
)
def test_names_that_differ_in_the_middle_show_the_difference(pattern, parts):
    labels = told_apart([*map(pattern.format, parts), "short"], 12)
    assert labels[-1] == "short"
    assert len(set(labels)) == len(labels)
    for label, part in zip(labels, parts, strict=False):
        assert part in label
        assert em_width(label) <= 12


def test_each_name_of_a_grid_shows_all_its_settings():
    grid = list(itertools.product(["10", "20"], ["ward", "mean"], ["7", "8"]))
    names = [f"experiment_with_dims_{a}_then_linkage_{b}_and_seed_{c}_final" for a, b, c in grid]
    for label, settings in zip(told_apart(names, 12), grid, strict=True):
        assert all(setting in label for setting in settings)


def test_ticks_and_legends_tell_names_apart():
    names = [f"kmeans_standardised_{part}_euclidean_seed_0" for part in ("pca10", "pca20")]
    ticks = Intervals(title="", labels=names, values=[1, 2])
    legend = Curves(title="", lines=[Line(name, {1: 1, 2: 2}) for name in names])
    for svg in (as_svg(ticks, 0), as_svg(legend, 0)):
        assert "pca10" in svg
        assert "pca20" in svg


@given(st.lists(st.text("ab _", max_size=30), max_size=12), st.sampled_from([4, 8, 12]))
def test_labels_are_alike_only_where_names_are(middles, em):
    names = [f"{'x' * 30}{middle}{'x' * 30}" for middle in middles]
    labels = told_apart(names, em)
    assert len(set(labels)) == len(set(names)) == len(set(zip(names, labels, strict=True)))
