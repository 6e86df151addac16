"""Corpora kept as one-column tables or as JSON, and slips in naming them."""

import json

import pandas as pd
import pytest

import clustergauge as cg

PROSE = [
    "the cat, a pet of ours, sleeps all day long",
    "nobody likes to pay the tax on a pet",
    "the tax rose again this year, they all said",
]


@pytest.mark.parametrize(
    "header",
    ["", "text\n", "Full text\n", "Survey, May 2020\n\ntext\n", "Survey of May 2020\n\ntext\n\n"],
)
@pytest.mark.parametrize("row", ["{}\n", '"{}"\n', '"Well" {}\n'])
def test_one_column_of_prose_loses_no_word(header, row, tmp_path):
    (tmp_path / "texts.csv").write_text(header + "".join(map(row.format, PROSE)))
    read = cg.evaluate_topics([["cat", "pet"]], tmp_path / "texts.csv").settings["corpus"]
    assert (read["documents"], read["tokens"]) == (3, 28 + 3 * ("Well" in row))


def test_a_table_without_a_header_keeps_its_first_document(tmp_path):
    frame = pd.DataFrame(PROSE, ["cats", "pets", "taxes"])
    frame.to_csv(tmp_path / "a.tsv", sep="\t", header=False)
    frame.to_excel(tmp_path / "a.xlsx", header=False, index=False)
    for path in tmp_path.iterdir():
        assert cg.evaluate_topics([["cat", "pet"]], path).settings["corpus"]["tokens"] == 28


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"id": 1, "body": "cat\\npet"}\n{"id": "x", "body": "tax caf\\u00e9 pet"}\n'),
        ("a.jsonl", '{"id": 1, "tokens": ["cat", "pet"]}\n{"tokens": ["tax", "café", "pet"]}\n'),
        ("a.json", '[{"body": "cat pet"},\n {"body": "tax café pet"}]'),
        ("a.json", '["cat pet", "tax café pet"]'),
        ("a.ndjson", '["cat", "pet"]\n["tax", "café", "pet"]\n'),
    ],
)
def test_the_keys_and_escapes_of_json_are_no_words(name, text, tmp_path):
    (tmp_path / name).write_text(text, "utf-8")
    topics = [["cat", "pet"], ["tax", "café"]]
    expected = cg.evaluate_topics(topics, ["cat pet", "tax café pet"])
    result = cg.evaluate_topics(topics, tmp_path / name)
    assert result.settings["corpus"]["tokens"] == 5
    assert result["c_npmi"] == expected["c_npmi"]


def test_documents_without_a_label_are_noted():
    result = cg.evaluate_topics(labels=[0, None, -1, 0], texts=["a b"] * 4, random_state=None)
    assert "Left out the 1 document without a label." in result.notes


def test_clusters_and_texts_from_json_records(cli, tmp_path):
    records = [json.dumps({"group": n % 2, "body": text}) for n, text in enumerate(PROSE)]
    (path := tmp_path / "texts.jsonl").write_text("\n".join(records))
    got = cli("topics", "--corpus", path, "--labels", "group", "--text", "body", "--json").json
    assert [topic["topic"] for topic in got["topics"]] == [0, 1]


def test_sheets_columns_and_files_are_named_as_on_the_command_line(tmp_path):
    book, groups = tmp_path / "book.xlsx", ["pets", "taxes", "taxes"]
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame({"remark": ["none"]}).to_excel(writer, sheet_name="Notes", index=False)
        pd.DataFrame({"group": groups, "body": PROSE}).to_excel(writer, sheet_name="Posts")
        pd.DataFrame({"words": ["cat pet", "tax pay"]}).to_excel(writer, sheet_name="Topics")
    pd.DataFrame({"a": 0, "b": groups}).to_csv(tmp_path / "labels.csv", index=False)
    topics = [["cat", "pet"], ["tax", "pay"]]
    expected = cg.evaluate_topics(topics, PROSE)["c_npmi"]
    assert cg.evaluate_topics(f"{book}:Topics", f"{book}:Posts")["c_npmi"] == expected
    assert cg.evaluate_topics(book, PROSE, sheet="Topics")["c_npmi"] == expected
    assert cg.evaluate_topics(topics, book, sheet="Posts")["c_npmi"] == expected
    clusters = cg.evaluate_topics(texts=PROSE, labels=groups).ranked_words("weight")
    for labels in ("group", f"{tmp_path / 'labels.csv'}:b"):
        result = cg.evaluate_topics(texts=f"{book}:Posts", labels=labels)
        assert result.ranked_words("weight") == clusters


def test_documents_given_as_topics_are_doubted():
    with pytest.warns(cg.ClusterGaugeWarning, match="as documents do"):
        cg.evaluate_topics([f"the cat saw the number {n}" for n in range(20)])


def test_a_sum_over_fewer_words_is_pointed_out():
    words = list("abcdefghijk")
    result = cg.evaluate_topics([words], reference=[words[:10], ["z"]])
    assert any("external_coherence_per_pair" in note for note in result.notes)


def test_a_flat_list_of_tokens_is_doubted():
    with pytest.warns(cg.ClusterGaugeWarning, match="one flat list"):
        cg.evaluate_topics([["a", "b"]], ["a", "a", "b", "c"])
