"""Pages in a real browser. Every one is also checked for requests and console errors."""

import itertools
import shutil
import subprocess

import numpy as np
import pytest

from clustergauge.reports.display import describe
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Card, Cards, Document, Embedded, Table
from clustergauge.reports.views.page import as_page, json_for_script
from tests.browser import browser, chromium_only, open_page  # noqa: F401
from tests.views.samples import AWKWARD, KINDS, WITH_WORDS, page_of, result_of

# ruff: noqa: F811

SCRIPTS = {"zh-cn": ["数据", "挖掘"], "ar": ["سلام", "كلام"]}
CLIPPED_LABELS = """() => [...document.querySelectorAll(".drawing text")].filter((text) => {
    const [box, frame] = [text, text.ownerSVGElement].map((e) => e.getBoundingClientRect());
    return Math.max(frame.left - box.left, box.right - frame.right, box.bottom - frame.bottom) > 1;
}).map((text) => text.textContent)"""


@pytest.fixture
def show(open_page, tmp_path):
    def show(html, **size):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        return open_page(path, **size)

    return show


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_has_its_verdict_first_fits_any_screen_and_keeps_words_as_text(kind, show):
    page = show(page_of(kind))
    shown = page.inner_text(".verdict")
    for sentence in describe(result_of(kind)).verdict.split(". "):
        assert sentence in shown
    assert page.locator("figure svg").count() >= 2
    assert all(page.locator("figure .caption").all_inner_texts())
    assert page.inner_text("main > h2:last-of-type") == "Settings"
    for link in page.locator("nav a").all():
        assert page.inner_text(link.get_attribute("href")) in link.inner_text()
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map((element) => element.id)")
    assert len(ids) == len(set(ids))
    for width in (1200, 768, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CLIPPED_LABELS) == []
    if kind in WITH_WORDS:
        assert set(AWKWARD) <= set(page.locator(".data td").all_text_contents())
        assert set(AWKWARD) <= set(page.locator(".drawing text").all_text_contents())
        assert page.locator("main q").count() == 0


def test_words_stay_text_in_every_other_place(show):
    word = '"><img src=x></title></script>{{ 1 + 1 }}'
    card = Card(word, word, {"<img src=x>": 1}, [word], [(word, word)])
    blocks = [Table(word, {word: [word]}, word), Cards([card], word)]
    page = show(as_page(Document(word, word, blocks, [word], {word: word})))
    assert page.title() == word
    assert page.locator("img").count() == 0
    assert page.text_content(".cloud text") == "<img src=x>"
    assert page.inner_text("body").count(word) == 15


def test_data_for_a_script_cannot_end_it(show):
    words = [*AWKWARD, "<!--<script>", "\u2028"]
    block = Embedded("Data", f"<script>window.words = {json_for_script(words)};</script>")
    assert show(as_page(Document("", "", [block]))).evaluate("window.words") == words


def test_each_topic_has_a_cloud_and_examples(show):
    page = show(page_of("topics"))
    for card, word in zip(page.locator(".card").all(), AWKWARD, strict=True):
        assert card.locator(".cloud text").first.text_content() == word
        assert word in card.locator("blockquote p").first.inner_text()


def test_words_of_a_cloud_keep_apart_in_any_script(show):
    scripts = ["WWWWWW", "illicit", "数据挖掘", "ひらがな", "한국어", "привет", "مرحبا", "שלום"]
    words = {
        f"{word}{n or ''}": 1 / (1 + 8 * n + m) for n in range(3) for m, word in enumerate(scripts)
    }
    page = show(as_page(Document("", "", [Cards([Card("", words=words)])])))
    assert page.locator(".cloud text").all_text_contents() == list(words)
    spans = page.evaluate(
        """() => [...document.querySelectorAll(".cloud text")].map((text) => {
            const box = text.getBBox(), base = +text.getAttribute("y");
            const size = +text.getAttribute("font-size");
            return [box.x, box.x + box.width, base - 0.8 * size, base + 0.2 * size];
        })"""
    )
    assert min(min(span) for span in spans) >= 0
    for a, b in itertools.combinations(spans, 2):
        assert min(a[1], b[1]) <= max(a[0], b[0]) or min(a[3], b[3]) <= max(a[2], b[2])


@pytest.mark.parametrize("language", SCRIPTS)
def test_other_scripts_are_drawn_with_their_own_letters(language, show):
    """A missing letter is always drawn as the same box, so two words would look alike."""
    listed = shutil.which("fc-list") and subprocess.check_output(["fc-list", f":lang={language}"])
    if not listed:
        pytest.skip(f"no font for the language {language} is installed")
    first, second = SCRIPTS[language]
    page = show(as_page(Document("", "", [Intervals(title="", labels=[first], values=[1])])))
    before = page.locator(".drawing").screenshot()
    page.get_by_text(first).evaluate("(text, word) => { text.textContent = word }", second)
    assert page.locator(".drawing").screenshot() != before


def test_tables_sort_by_value_with_gaps_last(show):
    columns = {
        "label": ["10", "9", "-1", "b", "A"],
        "value": [1200.5, np.nan, -3.0, np.inf, 2e-5],
        "count": [1_000_000, 20, None, 3, 100],
    }
    page = show(as_page(Document("", "", [Table("Rows", columns)])))

    def press(heading):
        page.get_by_role("button", name=heading).press("Enter")
        return page.locator("tbody td:first-child").all_inner_texts()

    assert press("value") == ["-1", "A", "10", "b", "9"]
    assert press("value") == ["b", "10", "A", "-1", "9"]
    assert press("count") == ["b", "9", "A", "10", "-1"]
    assert press("label") == ["-1", "9", "10", "A", "b"]
    assert page.locator("[aria-sort=ascending]").all_inner_texts() == ["label"]


@chromium_only("print view")
def test_printing_shows_the_whole_of_a_long_table(show):
    page = show(as_page(Document("", "", [Table("Rows", {"row": list(range(200))})])))
    hidden = "(box) => box.scrollHeight - box.clientHeight"
    assert page.locator(".scroll").evaluate(hidden) > 0
    page.emulate_media(media="print")
    assert page.locator(".scroll").evaluate(hidden) == 0


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        pytest.param(
            '<img src="beside.png">', "request for", marks=chromium_only("log of local requests")
        ),
        ("<script>console.error('no')</script>", "console error"),
        ("<script>undefined.name</script>", "script error"),
    ],
)
def test_the_fixture_notices_faults(html, fault, show, open_page):
    show(html)
    assert any(found.startswith(fault) for found in open_page.faults)
    open_page.faults.clear()
