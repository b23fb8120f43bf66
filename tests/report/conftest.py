import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-gpu",
    "--disable-3d-apis",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Open a page on a phone, and check that it fits, and stays silent and offline."""
    page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
    visited, requests, complaints = [], [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))

    def visit(path, ready="footer"):
        visited.append(path.as_uri())
        page.goto(path.as_uri())
        page.wait_for_selector(ready)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        return page

    yield visit
    assert (requests, complaints) == (visited, [])
    page.close()
