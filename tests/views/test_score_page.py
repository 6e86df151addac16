"""What a reader can find on the page of a score or a comparison."""

import html
import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg


def table_of(page, title):
    """Its lines, as dictionaries of texts."""
    body = re.search(f'aria-label="{title}">(.*?)</table>', page, re.DOTALL)[1]
    lines = re.findall("<tr>(.*?)</tr>", body.replace("<wbr>", ""))
    header, *rows = (re.findall("<t[hd][^>]*>(.*?)</t[hd]>", line) for line in lines)
    return [dict(zip(map(html.unescape, header), row, strict=True)) for row in rows]


@pytest.fixture
def shops(tmp_path):
    """Cluster 2 has four rows of another class, cluster 0 one, and the last five are noise."""
    labels = np.repeat([0, 1, 2, -1], [20, 20, 20, 5])
    kinds = np.array(["inn", "bar", "pub", "inn"], object)[labels]
    kinds[[3, 41, 45, 50, 58]] = "bar"
    noise = np.random.default_rng(0).normal(size=(2, 65))
    columns = {"id": [f"s{n}" for n in range(65)], "sales": 9 * labels + noise[0], "rent": noise[1]}
    columns |= {"segment": labels, "other": np.arange(65) // 33, "kind": kinds.tolist()}
    pl.DataFrame(columns).write_csv(tmp_path / "shops.csv")
    return tmp_path / "shops.csv"


def test_the_worst_clusters_wrong_rows_come_first_and_all_can_be_saved(cli, shops, tmp_path):
    outputs = "--html", tmp_path / "page.html", "--save-points", tmp_path / "points.csv"
    assert cli("score", shops, "--labels", "segment", "--truth", "kind", *outputs).code == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    wrong = table_of(page, "Rows in the wrong cluster")
    assert [row["id"] for row in wrong] == ["s41", "s45", "s50", "s58", "s3"]
    assert list(wrong[0].values()) == ["s41", "2", "bar", "pub"]
    assert "in cluster 2, 4 of 20 rows are not pub" in page
    assert "--save-points" in page
    saved = pl.read_csv(tmp_path / "points.csv").filter("wrong")
    assert saved["id"].to_list() == ["s3", "s41", "s45", "s50", "s58"]
    assert set(saved["class"]) == {"bar"}


def test_a_page_names_its_file_and_columns_and_calls_noise_noise(shops):
    options = {"truth": "kind", "columns": ["sales", "rent"]}
    score = cg.evaluate(shops, "segment", **options).to_html()
    comparison = cg.compare(shops, ["segment", "other"], **options).to_html()
    assert "<title>Clustering scores: segment in shops.csv, against kind</title>" in score
    assert "<title>Clusterings compared: shops.csv, against kind</title>" in comparison
    for page in (score, comparison):
        assert "on sales, rent." in page
        assert shops.parent.name not in page
        assert ">-1<" not in page.partition('id="settings"')[0]
    assert [row["cluster"] for row in table_of(score, "Clusters")] == ["noise", "0", "1", "2"]


@pytest.mark.parametrize("columns", [["segment", "kind"], ["id", "segment", "kind"]])
def test_a_file_of_clusters_and_classes_alone_gets_external_scores(cli, shops, columns):
    table = pl.read_csv(shops)
    table.select(columns).write_csv(shops)
    found = cli("score", shops, "--labels", "segment", "--truth", "kind", "--json").json["measures"]
    expected = adjusted_rand_score(table["kind"], table["segment"])
    assert found["adjusted_rand"]["value"] == pytest.approx(expected)
    assert "silhouette" not in found
    asked = cli("score", shops, "--labels", "segment", "--truth", "kind", "--measures", "dunn")
    assert asked.code == 2


@pytest.mark.parametrize("k", [600, 1200])
def test_the_worst_of_many_clusters_is_on_the_page_though_it_is_the_smallest(k):
    labels = np.append(np.repeat(np.arange(k - 1), 3), [k - 1, k - 1])
    x = 10.0 * labels + np.random.default_rng(0).normal(size=len(labels))
    x[-1] = 0
    listed = table_of(cg.evaluate(x, labels, measures="silhouette").to_html(), "Clusters")
    assert min(listed, key=lambda row: float(row["silhouette"]))["cluster"] == str(k - 1)


def test_one_stray_row_rounds_to_neither_none_nor_all():
    truth = np.arange(10_000) % 3
    page = cg.evaluate(None, np.append(-1, truth[1:]), truth=truth).to_html()
    assert "with &lt;0.1% of the rows as noise" in page
    assert "(adjusted Rand over 0.99)" in page
    assert "holds &gt;99.9% of the rows" in page
