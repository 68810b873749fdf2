import pytest
from playwright.sync_api import sync_playwright

from app.web import pages
from baraha_app.games.pass_123 import timing


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch, pages.serving() as address:
        patch.setattr(timing, "LATEST_PILE", 0.25)  # for short shouts
        yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield pages.launch(playwright)


@pytest.fixture
def visit(browser, address):
    """Opens the lobby. Afterwards, no script may have failed, and no page may have asked another host for anything."""
    contexts, faults = [], []

    def note(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def visit(device, at=address, before=lambda page: None):
        if pages.IN_FIREFOX and device.get("has_touch"):
            pytest.skip("a stock Firefox cannot be tapped")
        contexts.append(context := browser.new_context(**device | pages.UNEMULATED))
        context.set_default_timeout(pages.PATIENCE)
        context.add_init_script(pages.WAIT_FOR_ANY_SLAP)
        context.on("console", note)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda sent: sent.url.startswith((at, "blob:", "data:")) or faults.append(sent.url))
        before(page := context.new_page())
        page.goto(at)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
