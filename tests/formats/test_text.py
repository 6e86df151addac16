"""Bytes become the same text, whichever encoding and reader they come through."""

import gzip
from pathlib import Path

import pytest

import clustergauge as cg
from clustergauge.errors import InputError
from clustergauge.formats import corpora, text

WESTERN = [
    "Muñoz Peña Málaga León Logroño",
    "Hélène François Nîmes Noël Sète",
    "São João Conceição Goiânia",
    "Köln Müller Straße",
    "£a £b £c €d",
]


def towns_table(towns):
    return "town;x\n" + "".join(f"{town};{row % 7}\n" for row, town in enumerate(towns))


@pytest.mark.parametrize("plain_rows", [0, 20_000])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("cp1252", words) for words in WESTERN),
        ("utf-8", "Łódź Dvořák Plzeň Šťastný"),
        ("utf-16-le", "Łódź Dvořák 東京"),
        ("utf-16-be", "Łódź Dvořák 東京"),
    ],
)
def test_accents_are_read_wherever_they_begin(table, encoding, words, plain_rows):
    towns = ["Bern"] * plain_rows + words.split() * (plain_rows // 4 + 4)
    assert table(towns_table(towns).encode(encoding))["town"].to_list() == towns


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_is_in_the_last_row(table, encoding):
    towns = ["Bern"] * 200_000 + ["Köln"]
    assert table(towns_table(towns).encode(encoding))["town"][-1] == "Köln"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("price", ["£{}", "€{}", "{} €"])
def test_a_currency_sign_is_the_only_evidence(table, price, encoding):
    content = "id,price\n" + "".join(f"C{n},{price.format(n + 0.5)}\n" for n in range(8))
    assert table(content.encode(encoding))["price"].to_list() == [n + 0.5 for n in range(8)]


@pytest.mark.parametrize(
    ("encoding", "named"),
    [
        ("utf-8", None),
        ("utf-8-sig", None),
        ("utf-16", "utf-16"),
        ("utf-16-le", "utf-16-le"),
        ("cp1252", "cp1252"),
    ],
)
def test_a_note_names_any_encoding_but_utf8(saved, encoding, named):
    name = saved(towns_table(["Köln", "Köln", "Zürich", "Zürich"]).encode(encoding))
    notes = [note for note in cg.evaluate(name, "town").notes if "--encoding" in note]
    said = f"Read t.csv as {named}. If letters look wrong, give --encoding."
    assert notes == ([said] if named else [])


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Москва Иванов Петров Казань"),
        ("cp1251", "Москва Иванов Ольга Казань"),
        ("cp1250", "Łódź Kraków Gdańsk"),
    ],
)
def test_other_code_pages_need_the_flag(table, notes, encoding, words):
    towns = words.split() * 4
    content = towns_table(towns).encode(encoding)
    table(content)
    assert "give --encoding" in notes[0]
    assert table(content, encoding=encoding)["town"].to_list() == towns


def test_another_encoding_far_down_a_file_is_noted(table, notes):
    content = ("town,x\n" + "Köln,1\n" * 20_000).encode() + "Köln,2\n".encode("cp1252")
    assert table(content)["town"][-1] == "Köln"
    assert "as cp1252" in notes[0]
    with pytest.raises(InputError, match="Give its --encoding"):
        table(content, encoding="utf-8")


def test_ascii_with_a_control_character_needs_no_note(table, notes):
    assert table(towns_table(["Bern"] * 50 + ["\x1b[0mBern"])).height == 51
    assert notes == []


def test_a_codec_that_is_no_encoding_is_refused(table):
    with pytest.raises(InputError, match="no encoding 'hex'"):
        table("x\n1\n", encoding="hex")


def streamed(name, notes):
    blocks, sizes = zip(*text.stream_text(name, encoding=None, notes=notes), strict=True)
    return "".join(blocks), sum(sizes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_blocks_may_end_inside_an_emoji_or_a_line_end(saved, notes, monkeypatch, encoding):
    content = "so good 😀😊\n" * 200
    stored = content.replace("\n", "\r\n").encode(encoding)
    for size in range(1000, 1040):
        monkeypatch.setattr(text, "_BLOCK_BYTES", size)
        assert streamed(saved(stored), notes) == (content, len(stored))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_stream_may_have_its_first_accent_in_a_later_block(saved, notes, monkeypatch, encoding):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1000)
    content = "\x1b[0m" + "plain words\n" * 500 + "the café in Köln\n"
    assert streamed(saved(gzip.compress(content.encode(encoding))), notes)[0] == content


def test_a_damaged_byte_far_into_a_stream_is_replaced(saved, notes, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1000)
    content = "the café\n" * 500
    assert streamed(saved(content.encode() + b"\xff\n"), notes)[0] == content + "\ufffd\n"
    assert notes == ["Some bytes of t.csv are not utf-8. Check its --encoding."]


@pytest.mark.parametrize("room", [0, 400, 2**20])
def test_many_files_give_the_same_at_every_pass_however_few_are_kept(
    saved, notes, monkeypatch, room
):
    monkeypatch.setattr(corpora, "_KEPT_BYTES", room)
    contents = [f"the café in Köln, number {number}" for number in range(8)]
    files = [Path(saved(one.encode("cp1252"), f"{n}.txt")) for n, one in enumerate(contents)]
    texts = corpora.FileTexts(files, None, notes)
    assert next(iter(texts)) == contents[0]
    assert list(texts) == list(texts) == contents
    assert [note.split()[1] for note in notes] == ["0.txt", "1.txt", "2.txt", "files"]
