import csv
import shutil

import pytest

import clustergauge as cg
from tests.views.samples import AWKWARD, LABELS, X, result_of

COMMANDS = {
    "score": ["iris.csv", "--labels", "cluster", "--truth", "species"],
    "compare": ["iris.csv", "--labels", "cluster", "--labels", "species"],
    "choose-k": ["iris.csv", "--algorithm", "ward", "--k", "1-4", "--ignore", "cluster"],
    "stop": ["mexico_brazil.csv", "--column", "I1"],
    "topics": ["--corpus", "articles.csv", "--labels", "cluster", "--text-column", "body"],
}


@pytest.fixture(autouse=True)
def folder(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path, dirs_exist_ok=True))
    return tmp_path


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_writes_a_page_beside_its_usual_output(command, cli, folder):
    (folder / "report.html").write_text("an older report")
    assert cli(command, *COMMANDS[command], "--json", "--html", "report.html").json["settings"]
    assert "<svg" in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_an_input_is_refused_before_the_work(command, cli, folder):
    source = next(argument for argument in COMMANDS[command] if argument.endswith(".csv"))
    (folder / source).write_text("not even a table")
    (folder / "link.html").symlink_to(source)
    outcome = cli(command, *COMMANDS[command], "--html", "link.html")
    assert (outcome.code, outcome.out) == (2, "")
    assert "link.html is an input" in outcome.err
    assert (folder / source).read_text() == "not even a table"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("articles.mat.clabel", "would replace it"),
        (".", "is a folder"),
        ("nowhere/report.html", "there is no folder nowhere"),
        ("points.csv", "two outputs"),
    ],
)
def test_other_unfit_names_are_refused_before_the_work(name, message, cli, folder):
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    arguments = ["articles.mat", "--labels", "articles.mat.clustering.4"]
    outcome = cli("score", *arguments, "--save-points", "points.csv", "--html", name)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_to_html_writes_what_it_would_return_and_spares_data(folder):
    result = result_of("score")
    assert result.to_html("report.html") is None
    assert (folder / "report.html").read_text(encoding="utf-8") == result.to_html()
    with pytest.raises(cg.InputError, match=r"ends in \.html"):
        result.to_html("iris.csv")


def test_a_files_own_ids_and_labels_stay_text_everywhere(cli, folder):
    with (folder / "data.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [
            [f"<{n}>", *row, label] for n, (row, label) in enumerate(zip(X, LABELS, strict=True))
        ]
        rows[20][-1] = AWKWARD[0]
        csv.writer(file).writerows([["id", *"abcdefgh", "group"], *rows])
    outcome = cli(
        "score", "data.csv", "--labels", "group", "--save-points", "out.csv", "--html", "r.html"
    )
    assert all(word in outcome.out for word in AWKWARD)
    assert "<tr><td>&lt;20&gt;</td><td>&lt;/script&gt;</td><td>$x^$</td>" in (
        folder / "r.html"
    ).read_text(encoding="utf-8")
    with (folder / "out.csv").open(encoding="utf-8-sig") as file:
        written = {row["cluster"] for row in csv.DictReader(file)}
    assert written == {"'=1+1" if word == "=1+1" else word for word in AWKWARD}
