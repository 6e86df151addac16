"""What pages about topics say first: the verdict, and what they are about."""

import html
import json
import re
import shutil

import pytest

import clustergauge as cg
from tests.views.samples import blocks_of

FIRST, SECOND = "Alg. A", "Alg. B"


def text_of(result, pattern):
    return html.unescape(re.search(pattern, result.to_html())[1])


def headline(result):
    return text_of(result, "<strong>(.*?)</strong>")


def opening(result):
    """The page's title, and its first paragraph."""
    return text_of(result, "<title>(.*?)</title>"), text_of(result, "<main.*>\n<p>(.*?)</p>")


@pytest.fixture(scope="module")
def themes(examples):
    return [line.split() for line in (examples / "topics.txt").read_text().splitlines()[:6]]


@pytest.fixture(scope="module")
def documents(examples):
    return (examples / "corpus.txt").read_text().splitlines()


def spoiled(themes):
    """Each topic has four words of another's, which no other topic lists."""
    return [words[:6] + themes[n - 1][6:10] for n, words in enumerate(themes)]


def test_a_clear_winner_is_named_whole(themes, documents):
    comparison = cg.compare_topics({FIRST: themes, SECOND: spoiled(themes)}, documents)
    assert headline(comparison).startswith(f"Model {FIRST} has the best c_npmi")
    assert f"clearly ahead of {SECOND}" in repr(comparison)


def test_a_lead_within_its_interval_names_no_winner(themes, documents):
    comparison = cg.compare_topics({FIRST: themes[:4], SECOND: themes[1:5]}, documents)
    assert headline(comparison) == "No model is clearly the best by c_npmi."


@pytest.mark.parametrize("other", ["topic_diversity", "exclusivity"])
def test_a_measure_that_favours_the_other_model_is_in_the_headline(themes, documents, other):
    """One model repeats two coherent topics. Only exclusivity has an interval."""
    vocabulary = sorted({word for words in themes for word in words})
    models = {
        name: [
            [1 + n / 100 if word in words[:10] else 0.01 for word in vocabulary]
            for n, words in enumerate(lists)
        ]
        for name, lists in {FIRST: themes[:2] * 3, SECOND: spoiled(themes)}.items()
    }
    comparison = cg.compare_topics(
        models, documents, vocabulary=vocabulary, measures=["c_npmi", other], top_n=10
    )
    assert comparison.difference(FIRST, SECOND).winner == FIRST
    assert headline(comparison) == (
        f"The measures disagree: {FIRST} leads on c_npmi, and {SECOND} on {other}."
    )
    assert f"{other} ({comparison[SECOND][other]:.3f} against" in repr(comparison)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("Aw At", f"The topics of {FIRST} made the most sense to raters."),
        (
            "Aw Bt",
            f"The tests disagree: word intrusion favours {FIRST}, and topic intrusion {SECOND}.",
        ),
        ("Aw Bw Bt", f"Topic intrusion favours {SECOND}, and word intrusion has no winner."),
    ],
)
def test_an_intrusion_headline_heeds_both_kinds_of_item(themes, documents, found, expected):
    """Simulated raters find the intruders of the models and kinds in `found`, and no others."""
    shares = [[0.1 + sum(map(text.count, words)) for words in themes] for text in documents]
    study = cg.intrusion_study({FIRST: themes, SECOND: themes}, documents, doc_topic=shares)
    items = list(
        zip(*(study.key[name] for name in ("item", "model", "kind", "intruder")), strict=True)
    )
    answers = [
        (f"simulated {rater}", item, n if model[-1] + kind[0] in found else n % 4 + 1)
        for rater in range(8)
        for item, model, kind, n in items
    ]
    result = cg.score_intrusion(study, answers)
    assert headline(result) == expected
    assert "of the intruding topics in" in repr(result)
    charts = blocks_of(result)
    assert charts["Topic precision by model"].levels == {"guessing": 1 / 4}
    assert len(set(charts["Intruding words found, by topic"].labels)) == 12


def test_an_evaluation_names_its_files(cli, examples):
    result = cg.evaluate_topics(examples / "topics.txt", examples / "corpus.txt", baseline=False)
    assert opening(result) == (
        "Evaluation of 10 topics: corpus.txt",
        "Topics: topics.txt. Texts: corpus.txt.",
    )
    flags = ["--corpus", examples / "articles.csv", "--text", "body", "--labels", "topic"]
    assert (
        "the column “topic”. Texts: the column “body” of articles.csv" in cli("topics", *flags).out
    )


def test_termite_names_its_file_and_columns(examples):
    view = cg.termite(
        texts=examples / "articles.csv", text_column="body", labels="topic", n_terms=5
    )
    assert opening(view) == (
        f"Termite view of {len(view.topics)} topics: articles.csv",
        "Clusters: the column “topic”. Texts: the column “body” of articles.csv.",
    )


def test_a_comparison_names_folders_only_to_tell_files_apart(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "ab":
        (tmp_path / folder).mkdir()
        shutil.copy(examples / "topics.txt", folder)
    comparison = cg.compare_topics(
        {"a": "a/topics.txt", "new": "b/topics.txt"}, examples / "corpus.txt"
    )
    assert opening(comparison) == (
        "Comparison of 2 topic models: corpus.txt",
        "Topics: a/topics.txt, b/topics.txt (model new). Texts: corpus.txt.",
    )


def test_an_intrusion_result_names_its_files_and_the_questionnaire_does_not(examples, tmp_path):
    study = cg.intrusion_study(examples / "topics.txt", examples / "corpus.txt", out=tmp_path / "s")
    (tmp_path / "week1.csv").write_text(f"rater,item,answer\nsimulated,{study.key['item'][0]},1")
    assert opening(study)[1] == "Topics: topics.txt. Texts: corpus.txt."
    assert opening(cg.score_intrusion(tmp_path / "s", tmp_path / "week1.csv")) == (
        "Intrusion study: corpus.txt",
        "Topics: topics.txt. Texts: corpus.txt. Answers: week1.csv.",
    )
    assert "topics.txt" not in (tmp_path / "s" / "questionnaire.html").read_text()

    key = json.loads((tmp_path / "s" / "key.json").read_text())
    (tmp_path / "key.json").write_text(
        json.dumps(key | {"sources": [{"role": "texts", "file": 1}]})
    )
    with pytest.raises(cg.InputError, match="'sources' is missing or wrong"):
        cg.score_intrusion(tmp_path / "key.json")
