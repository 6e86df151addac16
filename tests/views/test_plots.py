import io
import pickle
import subprocess
import sys
import warnings

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

import clustergauge as cg
from clustergauge.reports.views.lettering import em_width, shortened
from tests.views.samples import AWKWARD, CURVE, KINDS, WITH_WORDS, page_of, result_of


@pytest.mark.parametrize("kind", KINDS)
def test_plot_draws_on_the_axes_given_and_no_others(kind):
    figure, (ax, other) = plt.subplots(1, 2)
    assert result_of(kind).plot(ax) is ax
    assert ax.has_data()
    assert ax.get_title()
    assert not other.has_data()
    assert plt.get_fignums() == [figure.number]


@pytest.mark.filterwarnings("ignore:Glyph")  # where no font for Chinese is installed
@pytest.mark.parametrize("kind", WITH_WORDS)
def test_words_stay_text_in_plots(kind):
    figure = result_of(kind).plot().figure
    figure.savefig(io.BytesIO(), format="png")  # "$x^$" is no valid formula, so it would raise
    written = " ".join(text.get_text() for text in figure.findobj(mpl.text.Text))
    assert set(AWKWARD) <= set(written.split())


def test_plots_find_an_installed_font_for_other_scripts():
    fonts = mpl.font_manager
    real = (font for font in fonts.fontManager.ttflist if "Last Resort" not in font.name)
    if not any(fonts.get_font(font.fname).get_char_index(ord("数")) for font in real):
        pytest.skip("no font with Chinese characters is installed")
    with warnings.catch_warnings(action="error"):
        result_of("score").plot().figure.savefig(io.BytesIO(), format="png")


def test_the_curve_and_its_pick_are_drawn_where_they_are():
    curve, pick, *_ = result_of("stop").plot().lines
    assert dict(curve.get_xydata()) == CURVE
    assert set(pick.get_xdata()) == {2}


def test_a_page_neither_follows_nor_changes_the_users_style():
    expected = page_of("score")
    with mpl.style.context(["dark_background", {"text.usetex": True}]):
        before = dict(mpl.rcParams)
        assert result_of("score").to_html() == expected
        assert dict(mpl.rcParams) == before
    assert plt.get_fignums() == []


def test_a_pickled_result_gives_the_same_page():
    result = cg.evaluate(
        [[0, 1, 2], [1, 1, 2], [7, 0, 1], [9, 1, 1]],
        [0, 0, 1, 1],
        metric=lambda a, b: abs(a - b).sum(),
    )
    assert pickle.loads(pickle.dumps(result)).to_html() == result.to_html()


def test_printing_draws_nothing():
    script = """
import sys
import numpy as np
import clustergauge as cg
needs_tsne = np.random.default_rng(0).normal(size=(120, 200))
results = [
    cg.evaluate(needs_tsne, np.arange(120) % 2, measures="wss"),
    cg.evaluate([[0, 1, 2], [1, 1, 2], [7, 0, 1], [9, 1, 1]], [0, 0, 1, 1], measures="wss"),
    cg.stopping_rules({1: 30.7, 2: 70.8, 3: 76.7, 4: 81.8}),
    cg.evaluate_topics([["a", "b"], ["c", "d"]]),
]
for result in results:
    repr(result), result._repr_html_(), result.to_dict()
assert not {"matplotlib", "jinja2", "sklearn.manifold"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("kind", WITH_WORDS)
def test_words_stay_text_in_the_terminal_and_notebooks(kind):
    text, fragment = repr(result_of(kind)), result_of(kind)._repr_html_()
    assert all(word in text for word in AWKWARD)
    assert "&lt;/script&gt;" in fragment
    assert "</script>" not in fragment


def test_long_names_that_differ_at_the_end_stay_different():
    names = [shortened(f"customers of the northern region, group {n}", 12) for n in (1, 2)]
    assert names[0] != names[1]
    assert em_width(names[0]) <= 13
