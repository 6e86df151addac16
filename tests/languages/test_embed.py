import json
import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from clustergauge.data import embedded
from clustergauge.data.embeddings.files import ModelFiles
from clustergauge.data.embeddings.sentences import DEFAULT_MODEL
from clustergauge.explaining.model import _checksum

pytestmark = pytest.mark.usefixtures("sentence_model")

NEW = ["You took my money two times", "The postman lost the box", "Which planet is largest?", " "]


@pytest.fixture(scope="module")
def tickets(examples):
    return pl.read_csv(examples / "tickets.csv")


@pytest.fixture(scope="module")
def vectors(examples):
    return pl.read_parquet(examples / "ticket_vectors.parquet")["vector"].to_numpy()


@pytest.fixture(scope="module")
def model(tickets):
    return cg.explain(tickets, "team", text="body", embed=True).model


@pytest.fixture
def copied_model(tmp_path):
    """The default sentence model, as a user's folder."""
    (folder := tmp_path / "minilm copy").mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx"):
        path = ModelFiles(DEFAULT_MODEL).at_hand(name)
        (folder / path.name).symlink_to(path)
    return folder


def test_texts_score_as_their_vectors_do(tickets, vectors, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(tickets["body"]))
    expected = silhouette_score(vectors, tickets["team"])
    for X in (tickets, tickets.to_pandas(), tickets["body"].to_list(), tmp_path / "texts.txt"):
        result = cg.evaluate(X, tickets["team"].to_list(), embed=True, measures="silhouette")
        assert result["silhouette"] == pytest.approx(expected, abs=1e-4)
        assert result.settings["embed"] == DEFAULT_MODEL


def test_clusters_are_named_by_the_texts_and_other_columns_described(tickets):
    choice = cg.choose_k(tickets, text="body", embed=True, algorithm="kmeans", k=[4])
    assert adjusted_rand_score(tickets["team"], choice.labels) == 1
    assert "refund" in choice.names[choice.labels[tickets["team"].index_of("billing")]]
    assert "hours_open" in str(choice.explanation)
    assert choice.predict(tickets).tolist() == choice.labels.tolist()


@pytest.mark.parametrize(
    "line",
    [
        "DATA --labels team --embed",
        "--embed DATA --labels team",
        "--labels team --embed --text body DATA",
        f"--embed {DEFAULT_MODEL} DATA --labels team",
        f"DATA --embed={DEFAULT_MODEL} --labels team",
    ],
)
def test_the_flag_takes_a_value_or_none(line, cli, examples):
    words = [examples / "tickets.csv" if word == "DATA" else word for word in line.split()]
    assert cli("score", *words, "--json").json["settings"]["embed"] == DEFAULT_MODEL


def test_compare_embeds(tickets):
    labelings = {"turns": np.arange(len(tickets)) % 4, "team": "team"}
    assert cg.compare(tickets, labelings, embed=True).ranking("silhouette") == ["team", "turns"]


def test_blank_texts_are_left_out(tickets):
    texts = [None, " ", *tickets["body"][2:]]
    choice = cg.choose_k(texts, embed=True, algorithm="kmeans", k=[4])
    assert choice.unlabelled_rows.tolist() == [0, 1]
    assert any("2 blank texts" in note for note in choice.notes)
    listed = choice.explanation.to_polars("rows")
    assert [texts[row] for row in listed["row"]] == listed["text"].to_list()


@pytest.mark.parametrize("embed", [None, True])
def test_a_stored_model_embeds_new_texts(embed, model, vectors, tickets, tmp_path):
    model.save(tmp_path / "model.json")
    result = cg.assign(tmp_path / "model.json", pl.DataFrame({"body": NEW}), embed=embed)
    assert result.labels[[0, 1, 3]].tolist() == ["billing", "delivery", -1]
    assert result.unusual[2:].tolist() == [True, False]
    assert model.predict(vectors).tolist() == tickets["team"].to_list()


def test_loading_a_model_loads_no_sentence_model(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model.json")
    monkeypatch.delattr(embedded, "sentence_encoder")
    assert cg.load_model(tmp_path / "model.json").sentence_model == DEFAULT_MODEL


def test_a_sentence_model_may_move_but_not_change(tickets, copied_model, tmp_path):
    model = cg.explain(tickets[:30], "team", embed=copied_model).model
    moved = shutil.move(copied_model, tmp_path / "elsewhere")
    with pytest.raises(cg.InputError, match="If it has moved, say where with --embed"):
        model.predict(NEW)
    assert cg.assign(model, NEW, embed=moved).labels[0] == "billing"
    stored = model.to_dict()
    stored["contents"]["assigner"]["reader"]["sentence_model"]["probe"]["cells"].reverse()
    stored["checksum"] = _checksum(stored["contents"])
    (tmp_path / "other.json").write_text(json.dumps(stored))
    with pytest.raises(cg.InputError, match="gives other vectors"):
        cg.assign(tmp_path / "other.json", NEW, embed=moved)


def test_clusters_of_ready_vectors_take_texts_when_asked(tickets, vectors):
    model = cg.explain(vectors, tickets["team"]).model
    assert cg.assign(model, NEW, embed=True).labels[:2].tolist() == ["billing", "delivery"]
    for X in (vectors[:, :5], tickets["body"].to_list()):
        with pytest.raises(cg.InputError, match="not made from this sentence model's vectors"):
            cg.assign(cg.explain(X, tickets["team"]).model, NEW, embed=True)


def test_the_english_model_warns_of_other_languages(write):
    texts, labels, _ = write("german", each=4)
    with pytest.warns(cg.ClusterGaugeWarning, match="only English.*German"):
        cg.evaluate(texts, labels, embed=True)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.eye(4), {}, "numbers already"),
        (pl.DataFrame({"x": [1, 2, 3, 4]}), {}, "no column of text"),
        (NEW[:3], {}, "X has 3 rows, but labels has 4"),
        ([""] * 4, {}, "Every text is blank"),
        (NEW, {"row_model": "log"}, "Leave out"),
        (NEW, {"metric": "precomputed"}, "does not apply"),
        (NEW, {"embed": np.eye(4)}, "go in X"),
        (NEW, {"embed": "no such model"}, "neither a folder nor a name"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(X, [0, 0, 1, 1], **{"embed": True} | options)
