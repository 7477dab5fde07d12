"""A real Chromium, whose pages may log no error and ask nothing of any other site."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.web.pages import PATIENCE_MS, Visitor


# Not for the whole session: while Playwright runs, its event loop holds this thread.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("install Chromium, as with apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Makes a visitor of a server's page. The options are those of a Playwright context."""
    visitors = []

    def arrive(server, **options):
        visitors.append(Visitor(browser.new_context(**options), server.url))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.page.context.close()
    assert [complaint for visitor in visitors for complaint in visitor.complaints()] == []


@pytest.fixture
def visitor(visit, server):
    return visit(server)
