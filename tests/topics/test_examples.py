"""The example documents on the page of clusters."""

import re

import pytest

import clustergauge as cg

# The long documents of "mixed" hold more of the other clusters' top words than their own do.
TEXTS = {
    "food": [
        f"{a} {b} number {n}" for n, (a, b) in enumerate([("oven", "flour"), ("salt", "egg")] * 9)
    ],
    "sport": ["goal match"] * 40 + ["goal team", "team coach"],
    "mixed": [f"oven flour salt egg goal match team {'misc ' * n}" for n in range(40, 44)],
    "tiny": ["one alone"],
}


@pytest.mark.parametrize("chunked", [False, True])
def test_each_cluster_shows_three_different_documents_of_its_own(chunked, tmp_path, monkeypatch):
    if chunked:
        monkeypatch.setattr("clustergauge.data.texts.reading.CHUNK_TOKENS", 30)
    labels, texts = zip(*((name, t) for name, own in TEXTS.items() for t in own), strict=True)
    for result in (cg.evaluate_topics(labels=labels, texts=texts), cg.termite(labels, texts)):
        result.to_html(page := tmp_path / "page.html")
        shown = {int(number) for number in re.findall(r"Document (\d+), with", page.read_text())}
        found = {name: {texts[n] for n in shown if labels[n] == name} for name in TEXTS}
        assert list(map(len, found.values())) == [3, 3, 3, 1]
        assert len(shown) == 10
