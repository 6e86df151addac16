import csv
import gzip
import io
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import clustergauge as cg
from clustergauge.errors import ClusterGaugeWarning, InputError
from clustergauge.formats import files, text
from clustergauge.formats.readers import read_table

HEADER = ["id", "town", "spend", "visits"]
ROWS = [
    (11, "Zürich", 1250.5, 3),
    (12, "Köln", 80.25, 14),
    (13, "München", 1234567.75, 2),
    (14, "Köln", 19.5, 7),
    (15, "Zürich", 640.0, 3),
    (16, "Düsseldorf", 0.125, 9),
]
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
CLEAN = "id,town,spend,visits\n" + BODY
SEMICOLONS = CLEAN.replace(",", ";")
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def with_spend(spell, separator=",", **dialect):
    output = io.StringIO()
    rows = [(key, town, spell(spend), visits) for key, town, spend, visits in ROWS]
    csv.writer(output, delimiter=separator, **dialect).writerows([HEADER, *rows])
    return output.getvalue()


def german(number):
    return f"{number:,}".translate(str.maketrans(".,", ",."))


SAME_TABLE = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "space after commas": CLEAN.replace(",", ", "),
    "spaces around quotes": with_spend(str, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "all quoted": with_spend(str, quoting=csv.QUOTE_ALL),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": with_spend(lambda x: str(x).replace(".", ",")),
    "thousands commas": with_spend("{:,}".format),
    "thousands points": with_spend(german, ";"),
    "thousands spaces": with_spend(lambda x: german(x).replace(".", "\u202f"), ";"),
    "thousands apostrophes": with_spend(lambda x: f"CHF {x:,}".replace(",", "'"), ";"),
    "dollars": with_spend("${:,}".format),
    "euros": with_spend(lambda x: german(x) + "\xa0€", ";"),
    "exponents": with_spend("{:.10E}".format),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n") + " \n,,,\n,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "id,town,spend,visits\n" + BODY.replace("\n", ",\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "separator line": "sep=;\n" + SEMICOLONS,
    "code fence": f"```csv\n{CLEAN}```\n",
    "title": "Customers, by town\n\n" + CLEAN,
    "padded title": "Customers 2024,,,\n,,,\n" + CLEAN,
    "export details": "Report,Customers\nRows,6\nMade,2024-01-31\n\n" + CLEAN,
    "group names": "Who,,What,\n" + CLEAN,
    "units": "id,town,spend,visits\n,,EUR,per year\n" + BODY,
    "units everywhere": "id,town,spend,visits\n-,-,[EUR],[1/year]\n" + BODY,
    "header repeated": CLEAN.replace("14,Köln", "id,town,spend,visits\n14,Köln"),
    "totals": CLEAN + "Total,,1236558.125,38\n",
    "totals without a caption": CLEAN + ",,1236558.125,38\n",
    "totals and means": CLEAN + "\n,Sum,1236558.125,38\n,Average,206093,6.33\n",
    "subtotal": CLEAN.replace("13,M", ",North total,1330.75,17\n13,M"),
    "sums and means without a caption": CLEAN + ",,1236558.125,38\n,,206093.02,6.33\n",
    "totals under the header": "id,town,spend,visits\n,,1236558.125,38\n" + BODY,
    "totals above the header": ",,1236558.125,38\n" + CLEAN,
    "german subtotal": CLEAN.replace("13,M", ",Nord Ergebnis,1330.75,8.5\n13,M"),
    "details in one row": "Shop,,12,2024\n" + CLEAN,
    "accounting dollars": with_spend(" $   {:,} ".format),
    "rupees": with_spend("Rs. {:,}".format),
    "rand": with_spend("R {:,}".format),
    "footnote": CLEAN + "\nSource: the shop's own records\n",
}


@pytest.mark.parametrize("way", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(table, way):
    frame = table(SAME_TABLE[way])
    assert frame.columns == HEADER
    assert frame.rows() == ROWS


def test_a_clean_file_has_no_notes(table, notes):
    assert table(CLEAN).rows() == ROWS
    assert notes == []


def test_rows_that_are_left_out_are_named_and_the_rest_keep_their_numbers(read, notes):
    found = read("Customers\n\nid,town,spend,visits\n,,EUR,per year\n" + BODY + "\nTotal,,1,2\n")
    assert found.origin.rows.tolist() == [5, 6, 7, 8, 9, 10]
    assert "'Customers'" in notes[0]
    assert "row 4 of t.csv" in notes[1]
    assert "row 12 of t.csv: totals" in notes[2]


@pytest.mark.parametrize(
    "content",
    [
        "name,rating,x,y\na,Good,1,7\nb,Poor,5,2\nc,Good,3,3\nd,Poor,8,1\ne,Average,2,9\n",
        "name,x,y\nBo,1,7\nAl,5,2\nCy,3,3\nDi,8,1\nMax,2,9\n",
        "name,x,y\nShell,1,7\nTotal,5,2\nEni,3,3\nBP,8,1\nTotal Wine,2,9\n",
        "x,y\n1,2\n2,1\n3,3\n0,0\n6,6\n",
        "k,score\n1,0.5\n2,0.7\n3,0.8\n4,0.82\n10,0.9\n",
    ],
)
def test_data_that_resembles_a_summary_stays(table, content):
    assert table(content).height == 5


@pytest.mark.parametrize(
    ("content", "names", "first"),
    [
        ("5.1,3.5,a\n4.9,3,b\n", ["column 1", "column 2", "column 3"], (5.1, 3.5, "a")),
        ("5,1;3,5\n4,9;3\n", ["column 1", "column 2"], (5.1, 3.5)),
        ("1 0.25\n2 0.5\n3 0.6\n", ["column 1", "column 2"], (1, 0.25)),
        ("0,1,2\n3,1,0\n2,2,5\n", ["column 1", "column 2", "column 3"], (0, 1, 2)),
        ("5.1,,\n4.9,3,1\n4,2,1\n5,3,1\n", ["column 1", "column 2", "column 3"], (5.1, None, None)),
        ("0,1,2\n0.3,1.5,0.1\n2.2,2.1,5.9\n", ["0", "1", "2"], (0.3, 1.5, 0.1)),
        (",0,1\n0,3,1\n1,7,2\n", ["column 1", "0", "1"], (0, 3, 1)),
        (
            "land,2010,2015,2021\nA,3,1,9\nB,7,2,2\n",
            ["land", "2010", "2015", "2021"],
            ("A", 3, 1, 9),
        ),
        ('"x" "y"\n"1" 5.1 3\n"2" 4.9 2\n', ["column 1", "x", "y"], (1, 5.1, 3)),
        ('"a" "x"\n"1" "u" 3\n"2" "v" 2\n', ["column 1", "a", "x"], (1, "u", 3)),
        ("x,x,\n1,5,7\n3,2,8\n", ["x", "x (2)", "column 3"], (1, 5, 7)),
        ('"net\nspend",y\n1,5\n3,2\n', ["net spend", "y"], (1, 5)),
        ("x,y,m\nkg,cm,s\n1,5,7\n3,2,8\n", ["x", "y", "m"], (1, 5, 7)),
        ("*,^a$\n1,5\n3,2\n", ["* ", "^a$ "], (1, 5)),
        ("h,s,l\n1,5,7\n3,2,8\n", ["h", "s", "l"], (1, 5, 7)),
        ("Report,Sales\nYear,2024\n\nx,y\n1,5\n3,2\n4,4\n", ["x", "y"], (1, 5)),
        ("x,y,z\nmetres,kilos,litres\n1,5,7\n3,2,8\n", ["x", "y", "z"], (1, 5, 7)),
        ("name,x\na,oops\nb,2\nc,4\nd,1\n", ["name", "x"], ("a", "oops")),
        ("length\n5,1\n4,9\n", ["length"], (5.1,)),
        ("Iris, 2024\nsepal length\n5,1\n4,9\n", ["sepal length"], (5.1,)),
        ("# Points\n# x y\n312,45\n17,3\n", ["column 1", "column 2"], (312, 45)),
        (
            "Annual household income\nnot given\n5\n7\n2\n",
            ["Annual household income"],
            ("not given",),
        ),
        (
            "Time,Tell us about your last visit\n9:10,it was a fine day out\n"
            "9:15,we had to wait a lot\n",
            ["Time", "Tell us about your last visit"],
            ("9:10", "it was a fine day out"),
        ),
        ("5,1\n4,05\n", ["column 1"], (5.1,)),
        ("5,1\n4,9\n", ["column 1", "column 2"], (5, 1)),
        ("Results of May\ncluster\n0\n1\n1\n", ["cluster"], (0,)),
        ("Our results\nSegment\nu\nv\nu\n", ["Segment"], ("u",)),
        ("true label\nnoise\n0\n1\n1\n", ["true label"], ("noise",)),
        (",Segment\n0,Bronze\n1,Gold\n2,Gold\n", ["column 1", "Segment"], (0, "Bronze")),
        ("shop,2024,2023\nA,3,1\nB,7,2\n", ["shop", "2024", "2023"], ("A", 3, 1)),
        (
            "s,260,280,405\n" + "A,0.3,1.5,2.5\n" * 6,
            ["s", "260", "280", "405"],
            ("A", 0.3, 1.5, 2.5),
        ),
        ("cluster 1\ncluster 2\ncluster 1\n", ["column 1"], ("cluster 1",)),
        ("kind\nIris setosa\nIris virginica\n", ["kind"], ("Iris setosa",)),
        ("Title\n\ntruth,guess\na,b\nb,b\n", ["truth", "guess"], ("a", "b")),
    ],
)
def test_header_and_first_row(table, content, names, first):
    frame = table(content)
    assert (frame.columns, frame.row(0)) == (names, first)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.5%", "7%", "0"], [0.125, 0.07, 0]),
        (["(1,200.50)", "-$3", "$(4)", "\u22125"], [-1200.5, -3, -4, -5]),
        (["$ 1,200.50", " $ -   ", "- €"], [1200.5, 0, 0]),
        (["R1", "R2"], ["R1", "R2"]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["1.234", "12,5"], [1234, 12.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["\uff11\uff12", "3"], [12, 3]),
        (["1", "NA", "#DIV/0!", "-", "2.5"], [1, None, None, None, 2.5]),
        (["007", "012"], ["007", "012"]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["31.01.2024", "01.02.2024"], ["31.01.2024", "01.02.2024"]),
        (["12%", "13%", "15"], ["12%", "13%", "15"]),
    ],
)
def test_numbers_as_people_write_them(table, cells, values):
    frame = table("name\tx\n" + "".join(f"a\t{cell}\n" for cell in cells))
    assert frame["x"].to_list() == values


def test_commas_that_could_part_two_columns_are_noted(table, notes):
    table("length\n5,1\n4,05\n")
    assert notes == []
    assert table("3,07\n4,12\n").to_series().to_list() == [3.07, 4.12]
    assert any("3,07 is one number" in note for note in notes)


def test_other_columns_settle_an_ambiguous_mark(table, notes):
    assert table("a;b\n1.250;0,5\n950;2,25\n")["a"].to_list() == [1250, 950]
    assert table("a;b\n1,250;0.5\n950;2.25\n")["a"].to_list() == [1250, 950]
    assert notes == []
    with pytest.warns(ClusterGaugeWarning, match="'a' has numbers such as 1.250"):
        table("a;b\n1.250;5\n950;2\n")


def test_points_that_may_be_thousands_are_a_warning(table, saved, workbook):
    with pytest.warns(ClusterGaugeWarning, match="'a' has numbers such as 2.308"):
        table("a\tb\n2.308\t5\n291\t2\n")
    with pytest.warns(ClusterGaugeWarning, match="'a' has numbers such as 79.138"):
        table(workbook(one=[["a", "b"], ["79.138", "2.307,51"], ["12.000", "14,20"]]))
    assert table("a\tb\n2.308\t5\n1.291\t2\n")["a"].to_list() == [2.308, 1.291]


@pytest.mark.parametrize(
    "captions",
    [
        {"Mean": np.mean, "SD": np.std},
        {"Min": np.min, "Max": np.max},
        {"Durchschnitt": np.mean},
        {"Median": np.median},
        {"Keskiarvo": np.mean},
        {"TOTAL GENERAL": lambda x, axis: [x[:, 0].sum(), *x[:, 1:].mean(axis)]},
    ],
    ids=lambda captions: next(iter(captions)),
)
def test_statistics_below_the_data_are_left_out(table, notes, captions):
    values = np.random.default_rng(0).gamma(3, 10, (30, 3))
    rows = {f"s{number}": row for number, row in enumerate(values)}
    rows |= {caption: statistic(values, axis=0) for caption, statistic in captions.items()}
    lines = [f"{name},{a:.2f},{b:.2f},{c:.2f}\n" for name, (a, b, c) in rows.items()]
    assert table("name,a,b,c\n" + "".join(lines)).height == 30
    assert "summaries" in notes[0]


def test_no_ordinary_row_is_taken_for_a_summary(table):
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = random.integers(5, 40), random.integers(2, 6)
        values = random.normal(random.choice([0, 3, 1000]), 1, shape).round(random.integers(3))
        lines = [",".join(f"x{column}" for column in range(shape[1]))]
        lines += [",".join(map(str, row)) for row in values]
        assert table("\n".join(lines)).height == len(values)


@pytest.mark.parametrize(
    ("usual", "late", "value"),
    [("2,5", "1.250", 1250), ("2", "2.75", 2.75), ("2.5", "1,250.5", 1250.5), ("2.5", "n/a", None)],
)
def test_a_surprise_far_below_the_first_rows(table, usual, late, value):
    frame = table("a;b\n" + f"7;{usual}\n" * 300 + f"7;{late}\n7;{usual}\n")
    assert frame["b"][300] == value
    assert frame["b"][0] == float(usual.replace(",", "."))


def test_leading_zeros_far_below_the_first_rows_make_a_code(table):
    frame = table("x,zip\n" + "1.5,58823\n" * 300 + "2.5,00997\n")
    assert frame["zip"][[0, -1]].to_list() == ["58823", "00997"]


def test_floats_are_read_exactly(table):
    values = np.random.default_rng(0).normal(size=(400, 3)) * [1e-200, 1, 1e200]
    content = "a,b,c\n" + "".join(",".join(map(repr, row)) + "\n" for row in values.tolist())
    assert (table(content).to_numpy() == values).all()
    assert (table(content.replace(",", " ; ").replace(".", ",")).to_numpy() == values).all()


def test_inch_marks_do_not_swallow_rows(table):
    frame = table('item,x\n5" disk,1\nbox,2\n7" disk,3\n')
    assert frame.rows() == [('5" disk', 1), ("box", 2), ('7" disk', 3)]


def test_a_short_row_is_named(table):
    with pytest.warns(ClusterGaugeWarning, match="first row 3"):
        table("a,b,c\n1,2,3\n4,5\n6,7,8\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 of t.csv has 3 cells"),
        ("a,b\n" + "1,2\n" * 200 + "3,4,5\n", "Row 202 of t.csv has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Row 3 of t.csv opens a quotation mark"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:40], "damaged gzip"),
        (b"PK\x03\x04 and no more", "cannot be opened as a spreadsheet"),
        (b"PAR1\0\0\0PAR1", "damaged Parquet"),
        (np.random.default_rng(0).bytes(4000), "does not look like text"),
        ("1," * 100_001, "more than 100,000 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals_name_their_cause(table, content, message):
    with pytest.raises(InputError, match=message):
        table(content)


def test_files_that_cannot_be_opened(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        text.read_text(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        text.read_text(tmp_path)


def test_gzip_is_unpacked_only_up_to_the_limit(table, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more than"):
        table(gzip.compress(CLEAN.encode()))


def test_standard_input(monkeypatch, notes):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read_table("-", notes=notes).frame.rows() == ROWS


def test_encoding_can_be_given(table):
    assert table(CLEAN.encode("mac_roman"), encoding="mac_roman").rows() == ROWS
    with pytest.raises(InputError, match="is not in utf-8"):
        table(CLEAN.encode("cp1252"), encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        table(CLEAN, encoding="klingon")


def test_utf8_with_rare_characters_is_utf8(table):
    assert table(CLEAN.replace("München", "靶份川扳"))["town"][2] == "靶份川扳"


@reusing_fixtures
@given(
    st.lists(
        st.tuples(st.text("ab ,;\"\n'é", max_size=6), st.floats(-1e9, 1e9), st.integers(-99, 99)),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_comes_back(table, rows, separator):
    rows = [(f"w{word}w", x + 0.0625, n) for word, x, n in rows]
    output = io.StringIO()
    csv.writer(output, delimiter=separator).writerows([("word", "x", "n"), *rows])
    assert table(output.getvalue()).rows() == rows


def test_cells_may_hold_whole_documents(table):
    documents = ["one; two, three\n" * 20_000 + "end", "a, b"]
    frame = table("kind,text\n" + "".join(f'x,"{document}"\n' for document in documents))
    assert frame["text"].to_list() == documents


def test_a_second_table_below_the_first_is_a_warning(table):
    with pytest.warns(ClusterGaugeWarning, match="below row 6 of t.csv"):
        assert table("x,y\n1,5\n3,2\n4,4\n\nlow,high\n7,9\n").columns == ["x", "y"]


def test_reading_leaves_the_limit_of_the_csv_module_alone(saved):
    rows = [f'{n % 2},{n % 2 * 10 + n / 8},"{n}{" long" * 40_000}"\n' for n in range(6)]
    name = saved("kind,x,text\n" + "".join(rows))
    before = csv.field_size_limit(1000)
    try:
        assert cg.evaluate(name, "kind", measures=["silhouette"])["silhouette"] > 0.9
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(before)


def test_quotes_of_every_kind_in_one_file(table):
    frame = table('item,x\n5" disk,1\n"a, ""b""",2\n "c\nd",3\n"e" f,4\n')
    assert frame.rows() == [('5" disk', 1), ('a, "b"', 2), ("c\nd", 3), ("e f", 4)]


def test_a_long_row_is_not_hidden_by_a_short_one(table):
    with pytest.raises(InputError, match=r"Row 203 of t\.csv has 4 cells"):
        table("a,b,c\n" + "1,2,3\n" * 200 + "4,5\n6,7,8,9\n")


def test_text_beside_decimal_commas_keeps_its_marks(table):
    frame = table("name;x\n" + "Smith, J.;2,5\n" * 200 + "A.B;1,5 or 2\n")
    assert frame[[0, -1]].rows() == [("Smith, J.", "2,5"), ("A.B", "1,5 or 2")]


def test_a_wide_table(table):
    values = np.random.default_rng(0).gamma(3, 10, (12, 600)).round(2)
    lines = [[f"gene {n}" for n in range(600)], *values, values.sum(axis=0)]
    frame = table("\n".join(",".join(map(str, line)) for line in lines))
    assert (frame.to_numpy() == values).all()


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
@pytest.mark.parametrize("height", [150, 40_000])
def test_short_and_long_columns_are_judged_by_their_last_cell_too(table, height, separator, mark):
    usual = ["0.25", "0.25", "0.25", "12", "12", "12", "12"]
    last = ["1.5", "NA", "none left", "7", "", "007", "2.5"]
    rows = [list("abcdefg"), *[usual] * height, last]
    content = "\n".join(separator.join(row) for row in rows).replace(".", mark)
    read = table(content, find_strays=False)
    assert read.height == height + 1
    assert read.row(0) == (0.25, 0.25, f"0{mark}25", 12, 12, "12", 12.0)
    assert read.row(-1) == (1.5, None, "none left", 7, None, "007", 2.5)
