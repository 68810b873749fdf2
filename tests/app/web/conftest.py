import pytest
from playwright.sync_api import sync_playwright

from app.web import pages
from app.web.serving import serving
from baraha_app.games.pass_123 import timing

# What browsers say when a test cuts a connection, or stops the server.
BROKEN_CONNECTIONS = ("Failed to load resource", "WebSocket connection", "establish a connection", "was interrupted")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, serving(tmp_path_factory.mktemp("kept")) as address:
        patch.setattr(timing, "EARLIEST_PILE", 0.2)  # for short shouts
        patch.setattr(timing, "LATEST_PILE", 0.25)
        yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield pages.launch(playwright)


@pytest.fixture
def visit(browser, address):
    """Opens a page in a browser with its own cookies. No script may fail, and no page may ask another host."""
    contexts, faults = [], []

    def note(error):
        if not any(text in error for text in BROKEN_CONNECTIONS):
            faults.append(error)

    def visit(device, at=None):
        at = at or address
        if pages.IN_FIREFOX and device.get("has_touch"):
            pytest.skip("a stock Firefox cannot be tapped")
        contexts.append(context := pages.confined(browser, device, at, faults.append))
        context.add_init_script(pages.WAIT_FOR_ANY_SLAP)
        context.on("console", lambda message: message.type == "error" and note(message.text))
        context.on("weberror", lambda fault: note(str(fault.error)))
        page = context.new_page()
        page.goto(at)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
