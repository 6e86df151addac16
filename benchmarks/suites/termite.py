"""Seriation beside gensim's coherence, the direction of phrases, and the pace of a large page."""

import gzip
import itertools
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import clustergauge as cg
from benchmarks.harness import Row, best_time, speed_row

DATA = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data")) / "topics"

# Repeats an action once a frame, and gives the median time between frames.
FRAME_TIME = """async (frame, action) => {
    const find = (selector) => frame.getRootNode().querySelector(selector);
    const set = (selector, value, event) => {
        find(selector).value = value;
        find(selector).dispatchEvent(new Event(event));
    };
    const box = frame.getBoundingClientRect();
    const act = {
        hover: (n) => find(".cells").dispatchEvent(new PointerEvent("pointermove",
            {bubbles: true, clientX: box.x + 150 + 17 * n, clientY: box.y + 170 + 21 * n})),
        scroll: (n) => frame.scrollTo(20 * n, 100 * n),
        slider: (n) => set(".n-terms", 249 - (n % 10), "input"),
        search: (n) => set(".search", `w${100 + n}`, "input"),
        select: (n) => find(".heads").children[n].click(),
        "order terms": (n) => set(".term-order", n % 2 ? "seriation" : "alphabet", "change"),
        "order topics": (n) => set(".topic-order", n % 2 ? "index" : "size", "change"),
    }[action];
    const times = [];
    for (let n = 0; n < 22; n++) {
        act(n);
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    return times.slice(1).map((time, n) => time - times[n]).sort((a, b) => a - b)[10];
}"""


def _texts(name):
    with gzip.open(DATA / name / "corpus.txt.gz", "rt") as lines:
        return [line.split() for line in lines]


def against_gensim():
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    texts, weights = _texts("bbc"), DATA / "bbc" / "topic_word.csv.gz"
    topics = list(cg.evaluate_topics(weights).ranked_words("weight").values())
    dictionary = Dictionary(texts)

    def peer():
        shared = {"topics": topics, "texts": texts, "dictionary": dictionary, "topn": 10}
        return CoherenceModel(coherence="c_npmi", **shared).get_coherence()

    ours, _ = best_time(lambda: cg.termite(weights, texts, n_terms=400))
    work = "400 terms on the BBC corpus, against gensim's c_npmi"
    yield speed_row(work, ours, best_time(peer, 2, warm_up=False)[0], 1)


def phrases():
    for name in ("bbc", "newsgroups"):
        texts = _texts(name)
        follows = Counter(pair for text in texts for pair in itertools.pairwise(text))
        for original in (False, True):
            terms = cg.termite(DATA / name / "mallet", texts, original=original).terms
            counts = [(follows[a, b], follows[b, a]) for a, b in itertools.pairwise(terms)]
            ways = [down > up for down, up in counts if max(down, up) >= max(10, 3 * min(down, up))]
            work = f"neighbouring phrases that read downward, {name}, original={original}"
            yield Row(work, f"{sum(ways)} of {len(ways)}")


def large_page():
    from playwright.sync_api import sync_playwright

    random = np.random.default_rng(0)
    # Weights as even as these fill nearly every cell with a circle, which is the worst case.
    weights, sizes = random.dirichlet(np.ones(2000), 100), random.dirichlet(np.full(100, 5), 1)
    words = [f"w{n}" for n in range(2000)]
    result = cg.termite(weights, vocabulary=words, doc_topic=sizes, n_terms=250)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "page.html")
        result.to_html(path)
        yield Row("page of 100 topics by 250 terms", f"{path.stat().st_size / 1e6:.2f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(path.as_uri())
        page.locator(".frame").scroll_into_view_if_needed()
        limits = dict.fromkeys(["hover", "scroll"], 34)
        limits |= dict.fromkeys(["slider", "order terms", "order topics", "search", "select"], 100)
        for action, limit in limits.items():
            taken = page.locator(".frame").evaluate(FRAME_TIME, action)
            yield Row(f"frame time, {action}", f"{taken:.0f} ms", f"{limit} ms", taken < limit)


CASES = [against_gensim, phrases, large_page]
