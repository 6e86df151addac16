"""The commands, and both pages in a browser. The test itself plays the rater."""

import json

import numpy as np
import pytest

from clustergauge import intrusion_study, score_intrusion
from tests.browser import browser, download, fits, open_page  # noqa: F401

# ruff: noqa: F811


def shown_items(page):
    return page.eval_on_selector_all("fieldset", "sets => sets.map(set => set.elements[0].name)")


def answer(page, choices, items=None):
    for item in items or shown_items(page):
        page.check(f"[name={item}][value='{choices[item]}']")


def kept(page):
    return json.loads(page.input_value("#copy"))


@pytest.mark.parametrize("width", [1200, 360])
def test_fill_in_reload_save_and_score(open_page, folder, right, cli, tmp_path, width):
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


def test_the_keyboard_is_enough(open_page, folder, right, tmp_path):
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


def test_starting_again_asks_before_it_erases_unsaved_answers(
    open_page, themes, documents, shares, tmp_path
):
    intrusion_study(themes, documents, doc_topic=shares, items_per_rater=5).save(tmp_path)
    asked = []

    def refuse_once(dialog):
        asked.append(dialog.message)
        dialog.accept() if asked[1:] else dialog.dismiss()

    page = open_page(tmp_path / "questionnaire.html", on_dialog=refuse_once)
    page.locator("[type=radio]").first.check()
    assert page.inner_text("#count") == "1 of 5 answered"
    before = kept(page)
    page.click("#again summary")
    page.click("#restart")
    assert asked == ["This erases 1 answer that nobody has saved. Start again?"]
    assert kept(page)["answers"] == before["answers"]
    page.click("#restart")
    assert kept(page)["answers"] == {}
    assert kept(page)["sitting"] != before["sitting"]

    page.locator("[type=radio]").first.check()
    download(page, tmp_path / "a.json", lambda: page.click("#save-now"))
    page.click("#again summary")
    page.click("#restart")
    assert (len(asked), kept(page)["answers"]) == (2, {})


def test_a_name_typed_over_another_is_a_second_rater(open_page, folder, right, tmp_path):
    page, files = open_page(folder / "questionnaire.html"), []
    wrong = {item: number % 4 + 1 for item, number in right.items()}
    for name, choices in {"simulated 1": right, "simulated 2": wrong}.items():
        page.fill("#rater", "")
        page.locator("#rater").press_sequentially(name)
        assert page.inner_text("#count") == "0 of 10 answered"
        answer(page, choices)
        page.click("#continue")
        answer(page, choices)
        files.append(download(page, tmp_path / f"{name}.json", lambda: page.click("#save")))
    result = score_intrusion(folder, files)
    assert list(result.raters["rater"]) == ["simulated 1", "simulated 2"]
    assert list(result.raters["model_precision"]) == [1, 0]
    assert list(result.raters["topic_precision"]) == [1, 0]
    assert not any("sitting" in note for note in result.notes)
    page.reload()
    page.fill("#rater", "Simulated 1")
    assert kept(page)["answers"] == right


def test_a_corrected_name_is_still_one_rater(open_page, folder, right, tmp_path):
    page = open_page(folder / "questionnaire.html", width=360)
    first, second, *_ = shown_items(page)
    page.fill("#rater", "smulated")
    answer(page, {first: right[first] % 6 + 1}, [first])
    page.fill("#rater", "simlated")
    early = download(page, tmp_path / "early.json", lambda: page.click("#save-now"))
    answer(page, right, [first, second])
    page.fill("#rater", "simulated")
    assert "of simlated are kept, 2 of them not yet saved" in page.inner_text("#kept")
    page.get_by_role("button", name="I only corrected my name").click()
    late = download(page, tmp_path / "late.json", lambda: page.click("#save-now"))
    result = score_intrusion(folder, [early, late])
    assert (list(result.raters["rater"]), result["model_precision"]) == (["simulated"], 1)
    assert not any("sitting" in note for note in result.notes)


def test_a_double_tap_on_going_on_answers_nothing(open_page, folder):
    page = open_page(folder / "questionnaire.html", width=360, height=640)
    # Time stands still, so that a slow machine cannot part the two taps.
    page.evaluate("() => { window.setTimeout = (then) => { window.later = then } }")
    page.click("#continue")
    # Items are shuffled, and below a long text the first option would lie under the footer.
    option = page.locator(".option").first
    option.evaluate("option => option.scrollIntoView({block: 'center'})")
    box = option.bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    assert kept(page)["answers"] == {}
    page.evaluate("later()")
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    assert len(kept(page)["answers"]) == 1


def test_answers_that_the_first_release_kept_in_a_browser_open_whole(
    open_page, study, folder, right
):
    page = open_page(folder / "questionnaire.html")
    answers = dict(list(right.items())[:7])
    stored = {
        "sitting": "bcdfghjk",
        "rater": "a",
        "part": 1,
        "order": list(right),
        "answers": answers,
    }
    entry = [f"clustergauge-intrusion-{study.id}", json.dumps(stored)]
    page.evaluate("(entry) => localStorage.setItem(...entry)", entry)
    page.reload()
    assert shown_items(page) == list(right)[6:]
    assert [kept(page)[key] for key in ("rater", "sitting", "answers")] == [
        "a",
        "bcdfghjk",
        answers,
    ]
    page.fill("#rater", "b")
    assert kept(page)["answers"] == {}


def test_words_stay_text_on_both_pages(open_page, themes, tmp_path):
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


def test_from_the_command_line_to_a_report(open_page, cli, examples, shares, tmp_path):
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
