import csv
import io
import json
import shutil
import warnings
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustergauge import ClusterGaugeWarning, InputError, intrusion_study, score_intrusion
from tests.intrusion.keys import items_of

STORED = Path(__file__).parent / "version_1"


def saved(study, answers, **fields):
    header = {"format": "clustergauge-intrusion-answers", "format_version": 1, "study": study.id}
    return header | {"rater": "a", "sitting": "s", "answers": answers} | fields


@pytest.fixture(scope="module")
def rows(right):
    return [(rater, item, n if rater == "a" else 1) for rater in "ab" for item, n in right.items()]


def test_a_study_of_format_1_still_scores_the_same(cli):
    """These files stand for those that users keep. Never make them again."""
    result = cli("intrusion", "score", STORED, STORED / "answers", "--json").json
    measures = result["measures"]
    assert [rater["answers"] for rater in result["raters"]] == [8, 8, 3]
    assert measures["model_precision"]["value"] == pytest.approx((2 / 3 + 4 + 1 / 2) / 6)
    assert measures["topic_log_odds"]["value"] == pytest.approx(-0.76113061)
    assert measures["automatic_precision"]["value"] == 1


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("rater,item,answer", "{0},{1},{2}"),
        ("\ufeffAnswers, week 1\n\nAnswer;Item;Rater", "{2};{1};{0}"),
        ("rater\titem\tanswer", " {0} \t{3}\t{2}.0"),
        ("HITId,WorkerId,Input.item,Answer.answer", "h{1},{0},{1},option_{2}"),
        ("_unit_id,_worker_id,item,answer,format_version", "7,{0},{1},Option {2},1"),
    ],
)
def test_tables_as_people_and_platforms_save_them(study, rows, tmp_path, header, line):
    lines = [header, *(line.format(*row, row[1].upper()) for row in rows)]
    (tmp_path / "a.csv").write_text("\r\n".join(lines))
    found, expected = (score_intrusion(study, a).to_dict() for a in (tmp_path / "a.csv", rows))
    assert found | {"notes": []} == expected | {"notes": []}


def test_every_form_of_answers_gives_one_result(study, rows, folder, tmp_path):
    frame = pl.DataFrame(rows, ["rater", "item", "answer"], orient="row")
    frame.write_excel(tmp_path / "a.xlsx")
    options = {item.id: item.options for item in items_of(study)}
    files = [saved(study, {i: n for r, i, n in rows if r == x}, rater=x, sitting=x) for x in "ab"]
    for file in files:
        (folder / f"{file['rater']}.json").write_text(json.dumps(file))
    forms = [
        frame,
        pd.DataFrame(rows, columns=frame.columns),
        frame.to_dicts(),
        frame.to_dict(as_series=False),
        frame.pivot("item", index="rater"),
        tmp_path / "a.xlsx",
        [(rater, item, options[item][n - 1].upper()) for rater, item, n in rows],
        files,
        folder,
        [str(folder / "a.json"), frame.filter(rater="b")],
    ]
    expected = score_intrusion(study, rows).to_dict()
    for form in forms:
        assert score_intrusion(folder, form).to_dict() | {"notes": []} == expected | {"notes": []}


def test_tables_without_a_header_or_with_stray_rows(study, rows, tmp_path):
    body = "".join(",".join(map(str, row)) + "\n" for row in rows)
    header = "rater,item,answer\n"
    expected = score_intrusion(study, rows).to_dict() | {"notes": []}
    for content in (body, f"{header}-,-,-\n{body}{header}\nTotal,,99\n"):
        (tmp_path / "a.csv").write_text(content)
        assert score_intrusion(study, tmp_path / "a.csv").to_dict() | {"notes": []} == expected


def test_no_rater_is_taken_for_a_summary_or_for_units(study, right, tmp_path):
    words = [item.options[0] for item in items_of(study)]
    ones = ["1"] * len(right)
    table = [["rater", *right], ["a", *ones], ["b", *ones], ["c", *words], ["Max", "", *ones[1:]]]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    assert len(score_intrusion(study, tmp_path / "a.csv").raters["rater"]) == 4


def test_saved_answers_in_utf16_or_piped(study, right, tmp_path, monkeypatch):
    content = json.dumps(saved(study, right, rater="Zoë"), ensure_ascii=False).encode("utf-16")
    (tmp_path / "a.json").write_bytes(content)
    (tmp_path / "b.txt").write_bytes(content)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    for source in (tmp_path / "b.txt", "-", tmp_path):
        result = score_intrusion(study, source)
        assert list(result.raters["rater"]) == ["Zoë"]
    assert any("Passed over b.txt" in note for note in result.notes)


def test_a_filled_in_copy_of_the_tasks_is_one_rater(folder, right, tmp_path):
    tasks = pl.read_csv(folder / "tasks.csv").with_columns(answer=pl.Series(right.values()))
    files = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for file in files:
        tasks.write_csv(file)
    assert list(score_intrusion(folder, files).raters["model_precision"]) == [1, 1]


def test_of_repeated_submissions_the_latest_counts(study, right):
    first, second = list(right)[:2]
    miss = right[first] % 6 + 1
    early = saved(study, {first: miss, second: right[second]}, rater="", saved="2026-01-01T09:00")
    late = saved(study, {first: right[first]}, saved="2026-01-01T10:00")
    result = score_intrusion(study, [late, early, late])
    assert (list(result.raters["rater"]), list(result.raters["answers"])) == (["a"], [2])
    assert result["model_precision"] == 1
    assert "2 answers repeated" in result.notes[0]
    rows = [("a", first, right[first]), ("A", first, miss), ("a", first, None)]
    assert score_intrusion(study, rows)["model_precision"] == 0


@pytest.mark.parametrize(
    ("change", "message"), [({"sitting": "t"}, "several sittings"), ({"rater": "b"}, "one sitting")]
)
def test_doubt_about_who_answered_is_a_warning(study, right, change, message):
    with pytest.warns(ClusterGaugeWarning, match=message):
        result = score_intrusion(study, [saved(study, right), saved(study, right, **change)])
    assert len(result.raters["rater"]) == 1


def test_two_names_with_other_answers_in_one_sitting_are_two_raters(study, right):
    """As the first release's questionnaire saved them, when one typed over the other's name."""
    first = next(iter(right))
    files = [
        saved(study, {first: right[first]}, rater="", saved="1"),
        saved(study, right, saved="2"),
        saved(study, right | {first: right[first] % 6 + 1}, rater="b", saved="3"),
    ]
    with pytest.warns(ClusterGaugeWarning, match="b may have inherited the 9 answers"):
        raters = score_intrusion(study, files).raters
    assert list(raters["rater"]) == ["a", "b"]
    assert list(raters["model_precision"]) == pytest.approx([1, 5 / 6])


def test_answers_to_another_study_are_refused(study, themes, right, rows):
    other = intrusion_study(themes)
    for answers in (saved(study, right), rows):
        with pytest.raises(InputError, match="another study"):
            score_intrusion(other, answers)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rater,item,answer\na,{word},0\n", "'0' in row 2 of .* from 1 to 6"),
        ("rater,item,answer\na,{word},1\na,{topic},5\n", "row 3 of .* from 1 to 4"),
        ("rater,item,answer\na,{word},2.5\n", "no option"),
        ("rater,item,answer\na,{word},1\n,{topic},1\n", "row 3 .* has no rater"),
        ("who,item,answer\na,{word},1\n", "no column 'rater'"),
        ("rater,item,answer\na,{word},\n", "no answers to score"),
        ("rater,item,answer,format_version\na,{word},1,2\n", "version 2.*Upgrade"),
        ('{{"format": "clustergauge-intrusion-answers", "format_version": 2}}', "Upgrade"),
        ('{{"format": "clustergauge-intrusion-key"}}', "holds the key"),
        ('{{"format": "clustergauge-intr', "cut short"),
    ],
)
def test_bad_answers_are_named(study, right, tmp_path, content, message):
    word, *_, topic = right
    (tmp_path / "a.csv").write_text(content.format(word=word, topic=topic))
    with pytest.raises(InputError, match=message):
        score_intrusion(study, tmp_path / "a.csv")


def test_a_newer_key_is_refused_but_new_fields_are_not(folder, rows):
    key = json.loads((folder / "key.json").read_text())
    (folder / "key.json").write_text(json.dumps(key | {"added_later": [1]}))
    assert score_intrusion(folder / "key.json", rows).raters["model_precision"][0] == 1
    (folder / "key.json").write_text(json.dumps(key | {"format_version": 2}))
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        score_intrusion(folder, rows)


def _gives_a_result_or_an_input_error(tmp_path_factory, name, content):
    copy = shutil.copytree(STORED, tmp_path_factory.mktemp("fuzz"), dirs_exist_ok=True)
    (copy / name).write_bytes(content)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ClusterGaugeWarning)
            result = score_intrusion(copy, copy / "answers")
    except InputError:
        return
    json.dumps(result.to_dict(), allow_nan=False)
    assert repr(result)
    assert result.to_polars().height


_FILES = ["key.json", "answers/first.json", "answers/platform.csv"]
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=120)
@given(st.sampled_from(_FILES), st.floats(0, 1), st.integers(0, 9999), st.binary(max_size=20))
def test_any_bytes(tmp_path_factory, name, where, cut, inserted):
    content = (STORED / name).read_bytes()
    start = int(where * len(content))
    damaged = content[:start] + inserted + content[start + cut :]
    _gives_a_result_or_an_input_error(tmp_path_factory, name, damaged)


@settings(max_examples=150)
@given(st.sampled_from(_FILES[:2]), st.data(), _VALUES)
def test_any_value_in_any_field(tmp_path_factory, name, data, value):
    def places(node):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            if isinstance(child, dict | list):
                yield from places(child)

    content = json.loads((STORED / name).read_text())
    every = list(places(content))
    node, key = every[data.draw(st.integers(0, len(every) - 1))]
    node[key] = value
    _gives_a_result_or_an_input_error(tmp_path_factory, name, json.dumps(content).encode())


def test_a_sheet_of_answers_is_named_alike_in_python_and_the_command(cli, folder, rows, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx", engine="xlsxwriter") as writer:
        pd.DataFrame({"about": ["a trial"]}).to_excel(writer, sheet_name="cover", index=False)
        answers = pd.DataFrame(rows, columns=["rater", "item", "answer"])
        answers.to_excel(writer, sheet_name="week 1", index=False)
    result = score_intrusion(folder, path, sheet="week 1").to_dict()
    assert result["measures"] == score_intrusion(folder, rows).to_dict()["measures"]
    assert score_intrusion(folder, f"{path}:week 1").to_dict() == result
    assert cli("intrusion", "score", folder, path, "--sheet", "week 1", "--json").json == result
