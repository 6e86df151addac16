"""The files and flags of the commands, as people save and type them."""

import csv
import io
import unicodedata
from pathlib import Path

import polars as pl
import pytest

import clustergauge as cg

DATA = "id,x,y\n" + "".join(f"c{i},{i % 2 * 9 + i / 7},{i * i % 5 / 3}\n" for i in range(12))
RUNS = "id,good,poor\n" + "".join(f"c{i},{i % 2},{i // 6}\n" for i in reversed(range(12)))
QUICK = "--measures", "silhouette", "--json"


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["runs.csv:good, poor"], ["good", "poor"]),
        (["runs.csv:poor", "runs.csv:good"], ["good", "poor"]),
        (["runs.csv:good", "more.csv:good"], ["runs.csv:good", "more.csv:good"]),
    ],
)
def test_compare_takes_a_list_and_names_it_briefly(cli, saved, labels, names):
    saved(RUNS, "runs.csv")
    saved(RUNS.replace("good,poor", "poor,good"), "more.csv")
    found = cli("compare", saved(DATA), *(f"--labels={spec}" for spec in labels), *QUICK).json
    assert found["rankings"]["silhouette"] == names


def test_compare_gives_a_note_on_every_labelling_once(cli, examples):
    arguments = "--labels", "cluster,species", "--metric", "cosine", "--json"
    found = cli("compare", examples / "iris.csv", *arguments, "--measures", "davies_bouldin").json
    assert list(found["labelings"]) == ["cluster", "species"]
    assert sum("not cosine" in note for note in found["notes"]) == 1


COVER = [["Export", "CRM"], ["By", "sales"], ["For", "2024"]]
TOPICS = (
    "tea,milk,sugar,cup,spoon,pot\ngoal,team,match,club,coach,fan\nvote,party,law,tax,bill,court\n"
)
TEXTS = "id,text\n" + "".join(
    f"d{i},{' '.join(TOPICS.split()[i % 3].split(',')[i % 4 :])}\n" for i in range(12)
)


def rows(text):
    return [line.split(",") for line in text.splitlines()]


@pytest.fixture
def book(saved, workbook):
    for name, text in {"data": DATA, "runs": RUNS, "topics": TOPICS, "texts": TEXTS}.items():
        saved(text, f"{name}.csv")
    best = [row[:2] for row in rows(RUNS)]
    sheets = {"Data": rows(DATA), "Runs": rows(RUNS), "Best": best, "Texts": rows(TEXTS)}
    return saved(workbook(Cover=COVER, **sheets, Topics=rows(TOPICS)), "b.xlsx")


@pytest.mark.parametrize("labels", ["b.xlsx:best", "b.xlsx:Runs!Good"])
def test_labels_on_another_sheet(cli, book, labels):
    found = cli("score", book, "--sheet", "data", "--labels", labels, *QUICK).json
    plain = cli("score", "data.csv", "--labels", "runs.csv:good", *QUICK).json
    assert found["measures"] == plain["measures"]


@pytest.mark.parametrize(
    "arguments",
    [
        "b.xlsx --sheet topics --corpus b.xlsx:texts",
        "b.xlsx:Topics --corpus texts.csv",
        "topics.csv --corpus b.xlsx --sheet texts",
    ],
)
def test_topics_and_texts_on_sheets(cli, book, arguments):
    plain = cli("topics", "topics.csv", "--corpus", "texts.csv", "--no-baseline", "--json").json
    found = cli("topics", *arguments.split(), "--no-baseline", "--json").json
    assert found["measures"]["c_npmi"] == plain["measures"]["c_npmi"]


def test_a_curve_and_its_reference_on_sheets(cli, saved, workbook):
    curve, reference = "k,wss\n1,90\n2,20\n3,17\n4,15\n", "k,wss\n1,90\n2,60\n3,45\n4,38\n"
    plain = cli("stop", saved(curve), "--reference", saved(reference, "r.csv"), "--json").json
    saved(workbook(Cover=COVER, Curve=rows(curve), Null=rows(reference)), "b.xlsx")
    found = cli("stop", "b.xlsx", "--sheet", "curve", "--reference", "b.xlsx:null", "--json").json
    assert found["rules"]["gap"] == plain["rules"]["gap"]


def test_a_cover_sheet_is_named_though_it_ends_in_an_error(cli, book):
    refused = cli("choose-k", book)
    assert refused.code == 2
    assert "Read the sheet 'Cover' of b.xlsx, which also has 'Data'" in refused.err


def test_encoding_reaches_the_files_beside_a_cluto_matrix(cli, saved):
    saved("4 2 4\n1 1\n1 2\n2 1\n2 3\n", "m.mat")
    saved("œuf\nsœur\n".encode("mac_roman"), "m.mat.clabel")
    saved("ça\nça\nlà\nlà\n".encode("mac_roman"), "labels.txt")
    report = cli("score", "m.mat", "--labels", "labels.txt", "--encoding", "mac_roman").out
    assert "sœur" in report
    assert "là" in report


def test_a_study_from_sheets(cli, book, saved, workbook):
    assert not cli("intrusion", "make", book, "--sheet", "topics", "--out", "study").code
    answers = [["rater", "item", "answer"]]
    for item, _, _, *words in list(csv.reader(Path("study/tasks.csv").read_text().splitlines()))[
        1:
    ]:
        [intruder] = next(s for t in rows(TOPICS) if len(s := set(words) - set(t)) == 1)
        answers.append(["a", item, intruder])
    saved(workbook(Cover=COVER, Answers=answers), "a.xlsx")
    found = cli("intrusion", "score", "study", "a.xlsx", "--sheet", "answers", "--json").json
    assert found["measures"]["model_precision"]["value"] == 1


def test_remarks_beside_a_curve_are_no_criterion(cli, saved):
    curve = saved("k,cost,remarks\n1,90,\n2,20,looks right\n3,17,\n4,15,slow\n5,14,\n")
    assert cli("stop", curve, "--criterion", "wss", "--json").json["k"] == 2


def test_answers_match_however_their_accents_are_stored(cli, saved):
    topics = saved(TOPICS.replace(",", "é,").replace("\n", "é\n"))
    cli("intrusion", "make", topics, "--out", "study")
    item, _, _, word, *_ = rows(Path("study/tasks.csv").read_text("utf-8"))[1]
    found = [
        cli(
            "intrusion",
            "score",
            "study",
            saved(f"rater,item,answer\na,{item},{answer}\n"),
            "--json",
        )
        for answer in ("1", unicodedata.normalize("NFD", word))
    ]
    assert found[0].json["measures"] == found[1].json["measures"]


def test_standard_input_serves_one_file(cli):
    assert "Only one file" in cli("score", "-", "--labels", "-").err


def test_piped_texts_are_said_to_be_lines(cli, saved, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(TEXTS.encode())))
    )
    notes = cli("topics", saved(TOPICS), "--corpus", "-", "--no-baseline", "--json").json["notes"]
    assert any("If it is a table, give --text-column" in note for note in notes)


def test_a_path_or_json_records_give_what_the_csv_file_gives(cli, saved):
    runs = saved(RUNS, "runs.csv")
    expected = cli("score", saved(DATA), "--labels", f"{runs}:good", *QUICK).json["measures"]
    saved(pl.read_csv("t.csv").write_ndjson(), "t.jsonl")
    assert cli("score", "t.jsonl", "--labels", f"{runs}:good", *QUICK).json["measures"] == expected
    with pytest.warns(cg.ClusterGaugeWarning, match="variance"):
        from_path = cg.silhouette("t.csv", [0, 1] * 6)
    assert from_path == pytest.approx(expected["silhouette"]["value"])


def test_choose_k_takes_a_list_of_labellings(cli, saved):
    saved("id,two,three\n" + "".join(f"c{i},{i % 2},{i // 4}\n" for i in range(12)), "runs.csv")
    found = cli("choose-k", saved(DATA), "--labels", "runs.csv:two,three", "--json").json
    assert found["k"] == 2


def test_a_column_may_have_a_comma_in_its_name(cli, saved):
    data = saved(DATA.replace("id,x", 'id,"size, net"'))
    labels = saved(RUNS, "runs.csv") + ":good"
    found = cli("score", data, "--labels", labels, "--columns", "size, net", *QUICK).json
    assert "Used 1 column: size, net." in found["notes"]


def test_only_a_spreadsheet_has_sheets(cli, saved):
    outcome = cli("choose-k", saved(DATA), "--sheet", "2024")
    assert (outcome.code, "not a spreadsheet" in outcome.err) == (2, True)


def test_a_graph_on_a_sheet(cli, saved, workbook):
    graph = [[float(i % 2 == j % 2 and i != j) for j in range(12)] for i in range(12)]
    saved(workbook(cover=COVER, graph=graph), "g.xlsx")
    flags = "--labels", saved(RUNS, "runs.csv") + ":good", "--graph", "g.xlsx:graph", "--json"
    found = cli("score", saved(DATA), *flags, "--measures", "modularity_affinity").json
    assert found["measures"]["modularity_affinity"]["value"] == pytest.approx(0.5)


def test_endless_refinement_is_refused(cli, examples):
    outcome = cli("choose-k", examples / "articles.mat", "--n-iter", 10**9)
    assert (outcome.code, "10,000" in outcome.err) == (2, True)
