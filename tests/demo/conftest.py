import re

import pytest
from playwright.sync_api import expect

from demo.browser import chromium
from demo.launch import serve
from demo.page import build_app
from demo.served import load_models

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def served(store_tiny):
    variants = store_tiny(architecture="cascade"), store_tiny(architecture="text-only", personalisation="token")
    return load_models(["reviews", *map(str, variants), "e2e-bart"])


@pytest.fixture(scope="session")
def address(served):
    app = build_app(served)
    yield serve(app, prevent_thread_lock=True, quiet=True)
    app.close()


@pytest.fixture(scope="session")
def browser():
    with chromium() as instance:
        yield instance


@pytest.fixture
def page(browser, address):
    """Offline but for the app, on a projector's screen. Any script or console error fails the test."""
    page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    errors, leaving = [], []  # Gradio reports the requests that are cut off when a busy page is left
    page.add_init_script("addEventListener('beforeunload', () => console.debug('leaving'))")
    page.on("console", lambda line: line.text == "leaving" and leaving.append(line))
    page.on("framenavigated", lambda _: leaving.clear())
    page.on("pageerror", lambda error: leaving or errors.append(error))
    page.on("console", lambda line: line.type == "error" and not leaving and errors.append((line.text, line.location)))
    page.on("dialog", lambda dialog: errors.append(dialog.message) or dialog.dismiss())
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page.goto(address)
    expect(page.locator(".cell").first).to_be_visible()
    yield page
    page.close()
    assert [error for error in errors if not re.search("AbortError|Failed to fetch|network error", str(error))] == []
