"""The pages of explanations and assignments, in a browser."""

import numpy as np
import pandas as pd
import pytest

import clustergauge as cg
from tests.browser import browser, fits, open_page  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

HOSTILE = '<img src=x onerror="window.ran=1">$x^2$'


@pytest.mark.parametrize("k", [2, 200])
def test_every_cluster_has_a_card_and_a_line_on_a_phone(k, open_page, tmp_path):  # noqa: F811
    rng, labels = np.random.default_rng(0), np.arange(k * 8) % k
    values = rng.normal(size=(k, 5))[labels] * 9 + rng.normal(size=(len(labels), 5))
    result = cg.explain(pd.DataFrame(values).add_prefix("a rather long column name "), labels)
    result.to_html(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html", width=375)
    assert page.locator(".card").count() == k
    assert page.locator(".card:visible").count() == min(k, 12)
    assert page.locator("table.heat tbody tr").count() == k + 1
    key = page.locator(".key bdi").all_text_contents()
    assert key[0] == f"0: {result.names[0]}"
    assert key[20:] == ["the 180 smaller clusters"] * (k > 20)
    assert fits(page)


def test_the_heat_map_is_orange_where_a_cluster_is_high(make_shop, open_page, tmp_path):  # noqa: F811
    cg.explain(*make_shop(300)).to_html(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    column = page.locator("table.heat th").all_text_contents().index("Income") + 1
    cells = page.locator(f"table.heat td:nth-child({column})")
    colours = cells.evaluate_all("cells => cells.map(c => getComputedStyle(c).backgroundColor)")
    (red, _, blue), _, (more_red, _, less_blue), white = (
        map(int, c[4:-1].split(",")) for c in colours
    )
    assert (blue > red + 50, more_red > less_blue + 50, list(white)) == (True, True, [255] * 3)


def test_users_text_stays_text(make_shop, open_page, tmp_path):  # noqa: F811
    frame, segment = make_shop(300)
    frame = frame.rename(columns={"Income": HOSTILE}).replace({"web": HOSTILE})
    frame["Customer ID"] += HOSTILE
    labels = np.array([HOSTILE, "b", "c"])[segment]
    explained = cg.explain(frame, labels, [f"{HOSTILE} {row}" for row in range(300)])
    frame.to_csv(tmp_path / "new.csv", index=False)
    pd.read_csv(tmp_path / "new.csv").assign(Height=999).to_csv(tmp_path / "new.csv", index=False)
    for result in (explained, cg.assign(explained.model, tmp_path / "new.csv")):
        result.to_html(tmp_path / "page.html")
        page = open_page(tmp_path / "page.html", width=375)
        assert page.locator("img").count() == 0
        assert HOSTILE in page.locator("main").inner_text()
        assert HOSTILE in str(result)
        assert "<img" not in result._repr_html_()
        assert fits(page)
        result.plot().figure.canvas.draw()
