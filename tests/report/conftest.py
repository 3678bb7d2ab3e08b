import shutil

import pytest
from playwright.sync_api import sync_playwright

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
def chromium():
    """Per module: while Playwright runs, this thread has an event loop, which other tests do not expect."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(chromium):
    """Open a run's report from disk. The test fails on a console error, a pop-up or a network request."""
    page, faults = chromium.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        page.locator("#found:not(:empty)").wait_for()
        return page

    page.faults = faults
    yield open_report
    page.close()
    assert faults == []
