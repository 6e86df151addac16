"""Opens pages in a headless browser. Import both fixtures, and ask for `open_page`.

The browser is Chromium, or with CLUSTERGAUGE_BROWSER=firefox a stock Firefox: see `.ci/firefox`.
"""

import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import pytest

BROWSER = os.environ.get("CLUSTERGAUGE_BROWSER", "chromium")
# The programs' names, and Playwright's channel. Its "moz-" channels speak WebDriver BiDi.
_PROGRAMS, _CHANNEL = {
    "chromium": (["chromium", "chromium-browser"], None),
    "firefox": (["firefox-esr", "firefox"], "moz-firefox"),
}[BROWSER]
_TIMEOUT_SECONDS = 20


def chromium_only(what):
    """Marks a test of something that Playwright cannot do in a stock Firefox."""
    return pytest.mark.skipif(BROWSER != "chromium", reason=f"no {what} over WebDriver BiDi")


def fits(page):
    """Whether the page needs no scrolling sideways."""
    return page.evaluate("(root => root.scrollWidth <= root.clientWidth)(document.documentElement)")


def download(page, path, press):
    """Keeps at `path` the JSON that `press` saves. Firefox announces no download, so the
    browser's folder is watched."""
    folder = page.context.browser.downloads
    before, deadline = set(folder.iterdir()), time.monotonic() + _TIMEOUT_SECONDS
    press()
    while time.monotonic() < deadline:
        for file in set(folder.iterdir()) - before:
            with suppress(OSError, ValueError):  # it is still being written
                if not file.name.endswith((".part", ".crdownload")) and json.loads(
                    file.read_bytes()
                ):
                    return Path(shutil.copy(file, path))
        page.wait_for_timeout(20)
    pytest.fail("nothing was downloaded")


def _unavailable(reason):
    if os.environ.get("CLUSTERGAUGE_REQUIRE_ALL_TESTS"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """One per module: Playwright's event loop must end before another module starts its own."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        _unavailable(f"no browser: install {BROWSER.capitalize()} and put it on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _unavailable("Playwright is not installed: install the extra named test")
    with sync_playwright() as playwright:
        downloads = tmp_path_factory.mktemp("downloads")
        launched = getattr(playwright, BROWSER).launch(
            executable_path=program, channel=_CHANNEL, downloads_path=downloads
        )
        launched.downloads = downloads
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser):
    """`open_page(path, width=1200)` gives a Playwright page on that local file.

    The test fails if a page asks for anything but itself, logs an error, or opens a dialog
    and has no `on_dialog` to answer it.
    """
    context = browser.new_context(offline=True)
    context.set_default_timeout(1000 * _TIMEOUT_SECONDS)
    faults = []

    def open_file(path, width=1200, height=900, on_dialog=None):
        address = Path(path).resolve().as_uri()

        def on_request(request):
            if request.url != address and not request.url.startswith(("data:", "blob:")):
                faults.append(f"request for {request.url}")

        def on_console(message):
            if message.type == "error":
                faults.append(f"console error: {message.text}")

        def on_unexpected_dialog(dialog):
            faults.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.on("request", on_request)
        page.on("console", on_console)
        page.on("dialog", on_dialog or on_unexpected_dialog)
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.goto(address)
        return page

    open_file.faults = faults
    yield open_file
    context.close()
    assert not faults
