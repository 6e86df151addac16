"""Documents in one JSON object, as people and pandas write it."""

import json

import pandas as pd
import pytest

import clustergauge as cg

TEXTS = ["the boot has a soft sole", "a watch with a strap", "boot and watch", "the sole"] * 3
TOPICS = [["boot", "sole"], ["watch", "strap"]]
RECORDS = [{"name": f"buyer {n}", "text": text, "stars": n % 5} for n, text in enumerate(TEXTS)]
BY_ID = {f"item{n}.buyer{n}": record for n, record in enumerate(RECORDS)}
FRAME = pd.DataFrame(RECORDS)
VALUES = {
    "records by id": BY_ID,
    "records with nested and missing fields": {
        key: record
        | ({"votes": {"up": 1} if record["stars"] > 2 else {"up": "no"}} if record["stars"] else {})
        for key, record in BY_ID.items()
    },
    "texts by id": dict(zip(BY_ID, TEXTS, strict=True)),
    "tokens by id": dict(zip(BY_ID, map(str.split, TEXTS), strict=True)),
    "records by group": {"shoes": RECORDS[:6], "watches": RECORDS[6:]},
    "texts by group": {"shoes": TEXTS[:5], "watches": TEXTS[5:]},
    "wrapped records": {"version": 1, "data": RECORDS},
    "wrapped records by id": {"reviews": BY_ID},
    "wrapped texts": {"documents": TEXTS},
    "columns": FRAME.to_dict("list"),
    "columns by id": FRAME.set_axis(list(BY_ID)).to_dict(),
    **{
        f"pandas' {orient}": json.loads(FRAME.to_json(orient=orient))
        for orient in ("columns", "index", "split", "table", "records")
    },
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", VALUES)
def test_every_document_is_found(name, indent, tmp_path):
    (path := tmp_path / "reviews.json").write_text(json.dumps(VALUES[name], indent=indent))
    result = cg.evaluate_topics(TOPICS, path, baseline=False)
    assert result.settings["corpus"]["documents"] == len(TEXTS)
    assert result["c_npmi"] == cg.evaluate_topics(TOPICS, TEXTS, baseline=False)["c_npmi"]


def test_the_fields_of_keyed_records_are_columns(tmp_path):
    (path := tmp_path / "reviews.json").write_text(json.dumps(BY_ID))
    result = cg.evaluate_topics(texts=path, labels="stars", text_column="text")
    assert result.per_topic["topic"].tolist() == [0, 1, 2, 3, 4]
