"""Python takes the files that the commands take, and its results know where their rows are from."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import clustergauge as cg

rng = np.random.default_rng(0)
GOOD = np.arange(60) % 3
POOR = np.where(rng.random(60) < 0.3, 0, GOOD)
X = (rng.normal(size=(60, 2)) + 4 * GOOD[:, None]).round(3)
TABLE = pd.DataFrame({"größe": X[:, 0], "width": X[:, 1], "good": GOOD, "poor": POOR})
SILHOUETTES = {"good": metrics.silhouette_score(X, GOOD), "poor": metrics.silhouette_score(X, POOR)}


def assert_both_read(path, **options):
    result = cg.evaluate(path, "good", columns=["größe", "width"], **options)
    assert result["silhouette"] == pytest.approx(SILHOUETTES["good"])
    compared = cg.compare(path, ["good", "poor"], columns=["größe", "width"], **options)
    assert {name: compared[name]["silhouette"] for name in compared} == pytest.approx(SILHOUETTES)


def test_an_encoding_can_be_named(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False, encoding="cp850")
    assert_both_read(tmp_path / "table.csv", encoding="cp850")


def test_a_sheet_can_be_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        TABLE.assign(width=0).to_excel(book, sheet_name="draft", index=False)
        TABLE.to_excel(book, sheet_name="final", index=False)
    assert_both_read(tmp_path / "book.xlsx", sheet="final")


def test_a_column_of_text_can_be_named():
    texts = ["red apple", "green apple pie", "apple tart", "fast car", "red car", "car park"]
    labelings = {"good": [0, 0, 0, 1, 1, 1], "poor": [0, 1, 0, 1, 0, 1]}
    table = pd.DataFrame({"body": texts, **labelings})
    expected = cg.compare(texts, labelings)
    assert cg.evaluate(table, "good", text="body")["cluto_i2"] == expected["good"]["cluto_i2"]
    assert cg.compare(table, ["good", "poor"], text="body").to_pandas().equals(expected.to_pandas())


def test_a_path_and_a_frame_are_compared_on_one_panel(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    from_path, from_frame = (
        cg.compare(data, ["good", "poor"]).to_pandas() for data in (tmp_path / "table.csv", TABLE)
    )
    pd.testing.assert_frame_equal(from_path, from_frame)


def test_the_page_names_rows_by_the_files_own_ids(tmp_path):
    ids = [f"C-{1000 + 7 * row}" for row in range(60)]
    TABLE.drop(columns="good").assign(customer_id=ids).to_csv(tmp_path / "table.csv", index=False)
    result = cg.evaluate(tmp_path / "table.csv", "poor")
    assert list(result.row_ids["customer_id"]) == ids
    assert ids[metrics.silhouette_samples(X, POOR).argmin()] in result.to_html()
