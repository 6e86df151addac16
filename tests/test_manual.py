"""The examples in the README and the manual run as written, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

import clustergauge as cg

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EMBEDS = re.compile(r"--embed\b|\bembed=")
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=name_of
)
def test_examples_run(page, cli, tmp_path, monkeypatch, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    names = {}
    for language, code in BLOCK.findall(text_of(page)):
        if EMBEDS.search(code):  # skips the rest of the page if the model cannot be fetched
            request.getfixturevalue("sentence_model")
        if language == "python":
            exec(compile(code, name_of(page), "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            # The commands that install, test, build and benchmark are run by CI and by hand.
            if words and words[0] not in ("python", "python3", "pip"):
                assert words[0] == "clustergauge", line
                outcome = cli(*words[1:])
                assert (outcome.code, bool(outcome.out)) == (0, True), (line, outcome.err)
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    linked = {ROOT / target for target in re.findall(r"\((docs/[^)#]*)", text_of(PAGES[0]))}
    unlinked = [name_of(page) for page in PAGES[1:] if not {page, page.parent} & linked]
    assert unlinked == ["docs/index.md"]


def test_the_api_reference_has_every_exported_name():
    pages = "".join(text_of(page) for page in (ROOT / "docs" / "api").glob("*.md"))
    listed = set(re.findall(r"^\.\. auto\w+:: clustergauge\.(\w+)", pages, flags=re.MULTILINE))
    measures = {measure.name for measure in cg.list_measures()}  # conf.py lists these
    assert set(cg.__all__) - measures == listed
