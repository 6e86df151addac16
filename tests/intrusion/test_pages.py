"""The commands, and both pages in a browser. The test itself plays the rater."""

import json

import numpy as np
import pytest

from clustergauge import intrusion_study, score_intrusion
from tests.browser import browser, open_page  # noqa: F401


def shown_items(page):
    return page.eval_on_selector_all("fieldset", "sets => sets.map(set => set.elements[0].name)")


def download(page, path, press):
    with page.expect_download() as started:
        press()
    started.value.save_as(path)
    return path


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [1200, 360])
def test_fill_in_reload_save_and_score(open_page, folder, right, cli, tmp_path, width):  # noqa: F811
    page = open_page(folder / "questionnaire.html", width=width)
    page.get_by_label("Your name or code").fill("simulated 1")
    words = shown_items(page)
    for item in words[:3]:
        page.check(f"[name={item}][value='{right[item]}']")
    early = download(page, tmp_path / "early.json", lambda: page.click("#save-now"))
    page.reload()
    assert shown_items(page) == words
    assert page.locator(":checked").count() == 3
    assert page.inner_text("#open-words") == "Not yet answered: 4, 5, 6."
    assert fits(page)
    for item in words[3:]:
        page.check(f"[name={item}][value='{right[item]}']")
    assert not page.locator("blockquote").count()
    page.get_by_role("button", name="Go on to part 2").click()
    page.reload()
    assert not set(shown_items(page)) & set(words)
    for item in shown_items(page):
        page.check(f"[name={item}][value='{right[item]}']")
    assert fits(page)
    late = download(page, tmp_path / "late.json", lambda: page.click("#save"))
    result = cli("intrusion", "score", folder, late, early, "--json").json
    assert [(r["rater"], r["answers"]) for r in result["raters"]] == [("simulated 1", 10)]
    values = [result["measures"][m]["value"] for m in ("model_precision", "topic_log_odds")]
    assert values == [1, 0]


def test_the_keyboard_is_enough(open_page, folder, right, tmp_path):  # noqa: F811
    page = open_page(folder / "questionnaire.html")
    first, *others = shown_items(page)
    for key in ["Tab", "7", "Tab", "Space", *["ArrowDown"] * (right[first] - 1), "Tab"]:
        page.keyboard.press(key)
    for item in others:
        page.keyboard.press(str(right[item]))
    page.keyboard.press("Enter")
    for item in shown_items(page):
        page.keyboard.press(str(right[item]))
    path = download(page, tmp_path / "a.json", lambda: page.keyboard.press("Enter"))
    content = json.loads(path.read_text())
    assert (content["rater"], content["answers"]) == ("7", right)


def test_samples_and_starting_again(open_page, themes, documents, shares, tmp_path):  # noqa: F811
    intrusion_study(themes, documents, doc_topic=shares, items_per_rater=5).save(tmp_path)
    page = open_page(tmp_path / "questionnaire.html")
    page.locator("[type=radio]").first.check()
    assert page.inner_text("#count") == "1 of 5 answered"
    before = json.loads(page.input_value("#copy"))
    page.click("#again summary")
    page.click("#restart")
    after = json.loads(page.input_value("#copy"))
    assert (len(before["answers"]), after["answers"]) == (1, {})
    assert after["sitting"] != before["sitting"]


def test_words_stay_text_on_both_pages(open_page, themes, tmp_path):  # noqa: F811
    odd = ["</script><script>alert(1)</script>", "<img src=x>", "$data", "{{7*7}}", "w" * 200]
    study = intrusion_study({"<b>": [odd + themes[0], *themes[1:3]], "$x$": themes[3:]})
    study.save(tmp_path)
    page = open_page(tmp_path / "questionnaire.html", width=360)
    assert set(odd) <= set(page.locator("bdi").all_inner_texts())
    assert fits(page)
    answers = [("<i>", item, 1) for item in study.key["item"]]
    score_intrusion(study, answers).to_html(tmp_path / "report.html")
    page = open_page(tmp_path / "report.html", width=360)
    assert all(text in page.inner_text("main") for text in (odd[0], "<b>", "<i>"))
    assert fits(page)


def test_from_the_command_line_to_a_report(open_page, cli, examples, shares, tmp_path):  # noqa: F811
    topics, out, report = tmp_path / "t.txt", tmp_path / "a" / "study", tmp_path / "report.html"
    topics.write_text("\n".join((examples / "topics.txt").read_text().splitlines()[:6]))
    np.savetxt(tmp_path / "shares.csv", shares, delimiter=",")
    make = ["intrusion", "make", topics, "--corpus", examples / "corpus.txt", "--out", out]
    made = cli(*make, "--doc-topic", tmp_path / "shares.csv")
    assert "6 word items and 10 topic items" in made.out
    assert {path.name for path in out.iterdir()} == {"key.json", "tasks.csv", "questionnaire.html"}
    again = cli(*make)
    assert (again.code, "already holds a study" in again.err) == (2, True)
    items = json.loads((out / "key.json").read_text())["items"]
    lines = [f"simulated {r},{item['id']},{item['intruder']}" for r in range(8) for item in items]
    (tmp_path / "answers.csv").write_text("\n".join(["rater,item,answer", *lines]))
    score = ["intrusion", "score", out, tmp_path / "answers.csv", "--html"]
    assert cli(*score, out / "questionnaire.html").code == 2
    assert "8 raters found 100% of the intruding words" in cli(*score, report).out
    page = open_page(report)
    assert page.locator("figure svg").count() == 2
    assert {"Topics", "Documents", "Raters"} <= set(page.locator("h2").all_inner_texts())
