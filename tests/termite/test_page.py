"""Each control of the interactive matrix, in a browser."""

import re

import numpy as np
import pytest

import clustergauge as cg
from tests.browser import browser, chromium_only, fits, open_page  # noqa: F401

WORDS = ["oil", "price", "rise", "mobile", "phone", "café", "film", "star", "zebra"]
WEIGHTS = [
    [50, 30, 19, 0, 0, 0, 0, 0, 1],
    [0, 10, 0, 40, 45, 5, 0, 0, 0],
    [0, 0, 0, 0, 0, 0, 64, 36, 0],
]
DOCUMENTS = ["oil price rise"] * 10 + ["mobile phone café"] * 30 + ["film star today"] * 20
DOCUMENTS[0], DOCUMENTS[10] = "oil price zebra", "mobile phone price"
HOMES = np.eye(3)[[0] * 10 + [1] * 30 + [2] * 20]
AWKWARD = [
    *["</script>", "<!--<script>", "<img src=x onerror=alert(1)>", "</template>", "&amp;"],
    *["$x^$", "[bold]", "=1+1", "__proto__", "石油", "нефть", "نفط", "तेल", "🙂"],
]


@pytest.fixture(scope="module")
def result():
    return cg.termite(WEIGHTS, DOCUMENTS, vocabulary=WORDS, doc_topic=HOMES, n_terms=8)


@pytest.fixture
def show(open_page, tmp_path):  # noqa: F811
    def opened(result, **size):
        result.to_html(tmp_path / "page.html")
        return open_page(tmp_path / "page.html", **size)

    return opened


@pytest.fixture
def page(show, result):
    return show(result)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def rows(page):
    return texts(page, ".labels > div")


def readout(page):
    return page.locator(".readout").text_content()


def head(page, number):
    return page.locator(".heads button").nth(number)


def label(page, term):
    return page.locator(".labels > div").nth(rows(page).index(term))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def cell(page, term, column):
    return middle(head(page, column))[0], middle(label(page, term))[1]


def areas(page):
    """The circles as they are drawn, by row and column."""
    outlines = page.locator("path.term").evaluate_all("all => all.map(p => p.getAttribute('d'))")
    drawn = np.zeros((len(outlines), page.locator(".heads button").count()))
    pitch = head(page, 0).bounding_box()["width"]
    for row, outline in zip(drawn, outlines, strict=True):
        for x, radius in re.findall(r"M([\d.]+) 0m-([\d.]+)", outline):
            row[int(float(x) / pitch)] = float(radius) ** 2
    return drawn / drawn.max()


def test_it_opens_on_the_seriation_with_areas_by_weight(page, result):
    assert rows(page) == result.terms
    np.testing.assert_allclose(areas(page), result.matrix / result.matrix.max(), atol=2e-3)
    widths = page.locator(".bars i").evaluate_all("all => all.map(bar => bar.offsetWidth)")
    counts = result.per_term["frequency"]
    np.testing.assert_allclose(np.divide(widths, max(widths)), counts / max(counts), atol=0.02)
    assert set(texts(page, ".labels .phrase")) == {phrase.split()[0] for phrase in result.phrases}
    assert "mobile phone" in result.phrases


def test_the_sliders_show_the_first_terms_chosen_and_the_most_salient(page, result):
    page.get_by_label("Number of terms").fill("3")
    assert rows(page) == [term for term in result.terms if term in result.insertion_order[:3]]
    assert texts(page, ".count") == ["3 of 8"]
    page.get_by_label("Most salient terms to add").fill("5")
    assert set(rows(page)) == {*result.insertion_order[:3], *list(result.saliency)[:5]}


def test_terms_can_be_ordered_in_each_way(page, result):
    order = page.get_by_label("Order terms by")
    order.select_option("alphabet")
    assert rows(page) == sorted(result.terms)
    for name in ("frequency", "saliency"):
        order.select_option(name)
        places = np.argsort(-result.per_term[name], kind="stable")
        assert rows(page) == [result.terms[place] for place in places]
        np.testing.assert_allclose(areas(page), result.matrix[places] / result.matrix.max(), 0.01)
    head(page, 2).click()
    order.select_option("selection")
    assert rows(page)[:2] == ["film", "star"]
    page.get_by_role("button", name="Clear").click()
    assert order.input_value() == "seriation"
    assert rows(page) == result.terms


def test_topics_can_be_ordered_by_size_and_back(page, result):
    for order, columns in (("size", [1, 2, 0]), ("index", [0, 1, 2])):
        page.get_by_label("Order topics by").select_option(order)
        assert texts(page, ".heads b") == list(map(str, columns))
        expected = result.matrix[:, columns] / result.matrix.max()
        np.testing.assert_allclose(areas(page), expected, atol=2e-3)


def test_search_marks_terms_adds_hidden_ones_and_names_the_absent(page, result):
    search = page.get_by_label("Find terms")
    search.fill("CAFE, zeb unicorn")
    assert texts(page, ".labels .found") == ["café", "zebra"]
    assert readout(page) == "2 terms found. Not among this page's 9 terms: unicorn."
    search.fill("")
    assert rows(page) == result.terms
    assert texts(page, ".labels .found") == []


def test_hovering_reads_a_cell_a_term_or_a_topic(page):
    page.mouse.move(*cell(page, "price", 0))
    assert readout(page) == "price in topic 0: 30% of the topic, and 50% of the term"
    assert texts(page, ".labels .pointed") == ["price"]
    assert texts(page, ".heads .pointed b") == ["0"]
    label(page, "film").hover()
    assert readout(page) == "film occurs 20 times: 100% in topic 2"
    head(page, 2).hover()
    assert readout(page) == "Topic 2 (33%): film, star"
    page.mouse.move(0, 0)
    assert page.locator(".pointed").count() == 0


def test_selecting_a_topic_shows_its_terms_documents_and_part_of_each_bar(page, result):
    head(page, 0).click()
    assert texts(page, ".card li bdi") == ["oil", "price", "rise", "zebra"]
    assert texts(page, ".card li small") == ["50%", "30%", "19%", "1%"]
    assert texts(page, ".document bdi") == ["oil price rise", "oil price zebra"]
    assert rows(page) == [*result.terms, "zebra"]
    bar = page.locator(".bars i").nth(rows(page).index("price"))
    assert re.findall(r"([\d.]+)%", bar.evaluate("bar => bar.style.backgroundImage")) == ["50"]
    page.get_by_label("Add their top terms").uncheck()
    assert rows(page) == result.terms

    page.mouse.click(*cell(page, "film", 2))
    assert texts(page, ".card h4 bdi") == ["2", "0"]
    head(page, 0).click()
    assert texts(page, "[aria-pressed=true] b") == ["2"]


def test_the_keyboard_reaches_everything(page, result):
    page.get_by_label("Number of terms").press("ArrowLeft")
    assert len(rows(page)) == 7
    for key in ["Tab"] * 5 + ["ArrowRight", "End", "ArrowLeft", "Enter", "ArrowDown"]:
        page.keyboard.press(key)
    assert texts(page, ".card h4 bdi") == ["1"]
    assert readout(page).startswith(f"{rows(page)[0]} in topic 1:")
    page.keyboard.press("Escape")
    assert page.locator(".card").count() == 0


@chromium_only("touch")
def test_on_a_phone_a_tap_reads_a_cell_and_a_heading_selects(browser, result):  # noqa: F811
    size = {"width": 360, "height": 1400}
    with browser.new_context(viewport=size, has_touch=True, is_mobile=True, offline=True) as phone:
        page = phone.new_page()
        page.set_content(result.to_html())
        page.touchscreen.tap(*cell(page, "star", 2))
        page.get_by_text("36% of the topic").wait_for()
        assert page.locator(".card").count() == 0
        head(page, 1).tap()
        page.locator(".card").wait_for()
        assert texts(page, ".card h4 bdi") == ["1"]
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_words_names_and_documents_stay_text(show):
    topics = {"<b>one</b>": AWKWARD[:7], "</script>二": AWKWARD[7:]}
    documents = [" ".join(AWKWARD[:7]), " ".join(AWKWARD[7:])] * 5
    page = show(cg.termite(topics, documents, tokenizer="whitespace"))
    assert sorted(rows(page)) == sorted(AWKWARD)
    head(page, 0).click()
    head(page, 1).click()
    assert texts(page, ".card h4 bdi") == list(topics)[::-1]
    assert texts(page, ".document bdi") == documents[1::-1]
    page.get_by_label("Find terms").fill("<img (")
    assert texts(page, ".labels .found") == [AWKWARD[2]]
    page.mouse.move(*cell(page, AWKWARD[2], 0))
    assert readout(page) == f"{AWKWARD[2]} in topic <b>one</b>: rank 3"
    assert page.locator("img").count() == 0
    assert page.locator(".topic-order [value=size]").evaluate("option => option.disabled")
    # Two words of as many letters would look alike if both were drawn as empty boxes.
    page = show(cg.termite([["мир", "дом"]]))
    assert label(page, "мир").screenshot() != label(page, "дом").screenshot()


def test_the_report_on_clusters_shows_their_own_documents(show):
    page = show(cg.evaluate_topics(texts=DOCUMENTS, labels=HOMES.argmax(axis=1)))
    head(page, 1).click()
    assert set(texts(page, ".clustergauge-termite .document bdi")) <= set(DOCUMENTS[10:40])
    assert "mobile phone" in texts(page, ".clustergauge-termite .document bdi")[0]


def test_two_matrices_in_one_notebook_keep_apart(open_page, tmp_path, result):  # noqa: F811
    (tmp_path / "cells.html").write_text(f"<meta charset=utf-8>{result._repr_html_() * 2}", "utf-8")
    page = open_page(tmp_path / "cells.html")
    page.get_by_label("Number of terms").first.fill("2")
    assert texts(page, ".count") == ["2 of 8", "8 of 8"]


def random_model(k, n_terms):
    weights = np.random.default_rng(0).dirichlet(np.full(2000, 0.1), k)
    return cg.termite(weights, vocabulary=[f"w{n}" for n in range(2000)], n_terms=n_terms)


def is_in_view(page, column):
    """Between the labels and the bars, which stay in place and cover what scrolls under them."""
    left, box, right = (
        part.bounding_box()
        for part in (page.locator(".labels"), head(page, column), page.locator(".bars"))
    )
    return left["x"] + left["width"] <= box["x"] + 1 <= right["x"] - box["width"] + 2


def test_a_selected_or_found_column_stays_in_view(show):
    result = random_model(50, 100)
    page = show(result)
    assert is_in_view(page, 47)
    head(page, 47).click()
    assert is_in_view(page, 47)
    assert not is_in_view(page, 0)
    assert middle(label(page, texts(page, ".card li bdi")[0]))[1] < page.viewport_size["height"]
    page.get_by_label("Find terms").fill(result.terms[list(result.per_term["topic"]).index(1)])
    assert is_in_view(page, 1)


def test_a_search_leads_to_the_word_itself_before_those_that_hold_it(show):
    page = show(cg.termite([[*(f"party{n}" for n in range(45)), "art"]]), height=500)
    page.get_by_label("Find terms").fill("art")
    frame, box = page.locator(".frame").bounding_box(), label(page, "art").bounding_box()
    assert frame["y"] < box["y"] < frame["y"] + frame["height"]


def test_every_word_of_a_cloud_is_found_with_its_count(show):
    words = [f"{letter}{n:03}" for letter in "ab" for n in range(400)]
    # The shared words weigh much and tell nothing, so they are neither chosen nor salient.
    shared = [f"shared{letter}" for letter in "abcdefghijklmno"]
    own = np.r_[np.full(10, 9.0), np.ones(390)]
    weights = np.column_stack([np.kron(np.eye(2), own), np.full((2, 15), 5.0)])
    documents = [words[:400] + shared, words[400:] + shared] * 3
    page = show(cg.evaluate_topics(weights, documents, vocabulary=words + shared))
    assert set(shared) <= set(texts(page, ".cloud text"))
    page.get_by_label("Find terms").fill("shared")
    assert sorted(texts(page, ".labels .found")) == shared
    assert set(texts(page, ".bars .found")) == {"6"}


def test_an_excerpt_is_shown_whole_at_a_phones_width(show):
    page = show(cg.termite([["oil", "price"]], ["the oil price rose again " * 30]), width=360)
    head(page, 0).click()
    excerpt = page.locator(".document bdi")
    assert len(excerpt.text_content()) > 350
    assert excerpt.evaluate("text => text.scrollHeight - text.clientHeight") == 0


def test_at_100_topics_by_250_terms_labels_stay_in_view_and_hovering_redraws_no_circle(show):
    result = random_model(100, 250)
    page = show(result, width=1000, height=1400)
    assert areas(page).shape == (250, 100)
    page.locator(".cells svg").evaluate("""svg => {
        window.changes = 0;
        const everything = {subtree: true, childList: true, attributes: true};
        new MutationObserver(() => changes++).observe(svg, everything);
    }""")
    page.locator(".frame").press("End")
    page.locator(".frame").evaluate("frame => frame.scrollBy(0, 9999)")
    page.locator(".frame").scroll_into_view_if_needed()
    page.mouse.move(*cell(page, result.terms[-2], 98))
    assert readout(page).startswith(f"{result.terms[-2]} in topic 98:")
    assert page.evaluate("changes") == 0
    assert fits(page)

    for number in range(93, 100):
        head(page, number).dispatch_event("click")
    assert texts(page, "[aria-pressed=true] b") == [str(number) for number in range(94, 100)]
    colours = page.locator("path.selected").evaluate_all("all => all.map(p => p.style.cssText)")
    assert len(set(colours)) == 6


@chromium_only("print view")
def test_100_topics_by_250_terms_print_on_one_sheet(show):
    page = show(random_model(100, 250), width=1000, height=1400)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    printed = page.locator(".frame").bounding_box()
    assert printed["width"] <= 670
    assert printed["height"] <= 820
