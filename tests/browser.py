"""Opens pages in headless Chromium. Import both fixtures, and ask for `open_page`."""

import os
import shutil
from pathlib import Path

import pytest


def _unavailable(reason):
    if os.environ.get("CLUSTERGAUGE_REQUIRE_ALL_TESTS"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="module")
def browser():
    """One per module: Playwright's event loop must end before another module starts its own."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        _unavailable("no browser: install Chromium and put it on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _unavailable("Playwright is not installed: install the extra named test")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser):
    """`open_page(path, width=1200)` gives a Playwright page on that local file.

    The test fails if a page asks for anything but itself, opens a dialog, or logs an error.
    """
    context = browser.new_context(offline=True)
    context.set_default_timeout(20_000)
    faults = []

    def open_file(path, width=1200, height=900):
        address = Path(path).resolve().as_uri()

        def on_request(request):
            if request.url != address and not request.url.startswith(("data:", "blob:")):
                faults.append(f"request for {request.url}")

        def on_console(message):
            if message.type == "error":
                faults.append(f"console error: {message.text}")

        def on_dialog(dialog):
            faults.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.on("request", on_request)
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.goto(address)
        return page

    open_file.faults = faults
    yield open_file
    context.close()
    assert not faults
