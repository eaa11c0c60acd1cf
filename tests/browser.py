"""Real Chromium for testing pages. Import both fixtures: `from browser import chromium, page`."""

import shutil

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def chromium():
    """A headless browser. Playwright runs an event loop, so it must not outlive the module."""
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        pytest.skip("needs Chromium on PATH (on Debian: apt-get install chromium)")
    sync_api = pytest.importorskip("playwright.sync_api", reason="needs `pip install playwright`")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A fresh tab. An uncaught error in a script, or a dialog, fails the test."""
    tab = chromium.new_page()
    problems = []
    tab.on("pageerror", lambda error: problems.append(error.message))
    tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    yield tab
    tab.close()
    assert problems == []
