import pandas as pd
import pytest

import clustergauge as cg


def test_the_verdict_comes_first(cli, examples):
    arguments = ["--corpus", examples / "corpus.txt", "--reference", examples / "reference.txt"]
    outcome = cli("topics", examples / "topics.txt", *arguments)
    assert outcome.code == 0
    assert "Distrust 5 of 10 topics" in outcome.out.splitlines()[1]
    assert "external_coherence" in outcome.out


def test_flags_mirror_the_keywords(cli, examples):
    topics, corpus = examples / "topics.txt", examples / "corpus.txt"
    flags = "--measures C_V,u-mass --top-n 5 --window 20 --counting gensim --no-baseline --json"
    printed = cli("topics", topics, "--corpus", corpus, *flags.split()).json
    options = {"top_n": 5, "window": 20, "counting": "gensim", "baseline": False}
    assert printed == cg.evaluate_topics(topics, corpus, measures="c_v,u_mass", **options).to_dict()
    assert printed["settings"]["window"] == {"c_v": 20}


def test_clusters_from_a_column_or_a_file(cli, examples, documents, tmp_path):
    labels = examples / "corpus_labels.txt"
    table = pd.DataFrame({"text": documents, "Theme": labels.read_text().split()})
    table.to_csv(tmp_path / "posts.csv", index=False)
    by_column = cli(
        "topics", "--corpus", tmp_path / "posts.csv", "--labels", "theme", "--json"
    ).json
    by_file = cli("topics", "--corpus", examples / "corpus.txt", "--labels", labels, "--json").json
    assert by_column["measures"] == by_file["measures"]
    assert by_file["topics"][0]["topic"] == "astronomy"


def test_several_models_are_compared(cli, examples):
    arguments = ["--labels", examples / "corpus_labels.txt", "--corpus", examples / "corpus.txt"]
    printed = cli("topics", examples / "topics.txt", *arguments, "--json").json
    assert list(printed["models"]) == ["topics", "corpus_labels"]
    assert printed["recurrence"][0]["recurring"] == 6
    assert "Recurring topics" in cli("topics", examples / "topics.txt", *arguments).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name a file of topics"),
        (["absent.txt"], "no file absent.txt"),
        (["examples/topics.txt", "--corpus", "absent.txt"], "no file or folder"),
        (["examples/topics.txt", "--measures", "silhouette"], "no measure"),
    ],
)
def test_bad_input_exits_with_one_message(cli, examples, monkeypatch, arguments, message):
    monkeypatch.chdir(examples.parent)
    outcome = cli("topics", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.fixture
def workbook(tmp_path, examples, documents, themes):
    """Its first sheet holds neither topics nor texts."""
    labels = (examples / "corpus_labels.txt").read_text().split()
    with pd.ExcelWriter(path := tmp_path / "my book.xlsx", engine="xlsxwriter") as writer:
        pd.DataFrame({"about": ["a trial"]}).to_excel(writer, sheet_name="cover", index=False)
        pd.DataFrame(themes).to_excel(writer, sheet_name="top words", header=False, index=False)
        posts = pd.DataFrame({"text": documents, "theme": labels})
        posts.to_excel(writer, sheet_name="posts", index=False)
    return path


def test_sheets_are_named_alike_in_python_and_on_the_command_line(cli, workbook, themes, documents):
    corpus = f"{workbook}:posts"
    result = cg.evaluate_topics(workbook, corpus, sheet="top words")
    assert result["c_npmi"] == cg.evaluate_topics(themes, documents)["c_npmi"]
    printed = cli("topics", workbook, "--sheet", "top words", "--corpus", corpus, "--json").json
    assert printed == result.to_dict()


def test_a_comparison_with_a_column_of_labels_is_the_functions(cli, workbook, examples):
    topics = examples / "topics.txt"
    models = {"topics": topics, "theme": None}
    result = cg.compare_topics(models, workbook, labels={"theme": "theme"}, sheet="posts")
    assert result["theme"].per_topic["topic"][0] == "astronomy"
    flags = ["--labels", "theme", "--corpus", workbook, "--sheet", "posts", "--json"]
    assert cli("topics", topics, *flags).json == result.to_dict()


def test_a_study_is_the_functions(cli, workbook, tmp_path):
    printed = cli("intrusion", "make", f"{workbook}:top words", "--out", tmp_path / "a", "--json")
    study = cg.intrusion_study({"my book": workbook}, sheet="top words")
    assert (printed.json["study"], printed.json["notes"]) == (study.id, study.notes)
