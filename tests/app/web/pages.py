"""What the tests of the page share."""

import contextlib
import os
import shutil
import socket
import threading
import time

import uvicorn
from playwright.sync_api import expect

from app.web.chromium import find_chromium
from baraha.play.replay import read_replay
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app

PATIENCE = 60_000  # ms; generous, since the machine may be busy
DESKTOP = {"viewport": {"width": 1100, "height": 700}}
STILL = DESKTOP | {"reduced_motion": "reduce"}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "reduced_motion": "reduce"}
# The table gives up on a slap after 4 s, which a busy machine could take. This drops that one timer.
WAIT_FOR_ANY_SLAP = """{
    const later = setTimeout;
    setTimeout = (action, ms) => (ms >= 4000 && String(action).includes("finish")) || later(action, ms);
}"""
IN_FIREFOX = os.environ.get("BARAHA_TEST_BROWSER") == "firefox"
# Playwright drives a stock Firefox over WebDriver BiDi, which cannot emulate these.
UNEMULATED = (
    dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null") if IN_FIREFOX else {}
)
SEED = 6  # The person opens in 1234, so the first position does not depend on the bots.
expect.set_options(timeout=PATIENCE)


def launch(playwright):
    if IN_FIREFOX:
        path = shutil.which("firefox") or shutil.which("firefox-esr")
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs={"ui.prefersReducedMotion": 1}
        )
    path = find_chromium(playwright)
    assert path, "there is no Chromium; run `python tests/app/web/chromium.py` to install one"
    return playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextlib.contextmanager
def serving(bots=(), port=0):
    """A server in this process, so that it starts at once. Gives its address."""
    config = uvicorn.Config(make_app(Menu(bots), seed=SEED), log_level="error", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            while not server.started:
                time.sleep(0.01)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def sit_down(page, game, button="#start", **choices):
    page.click(f"label[data-game='{game}']")
    for name, value in choices.items():
        page.select_option(f"[name={name}]", value)
    page.click(button)


def next_phase(page):
    """Wait until it is the person's turn, skipping the pauses, and say what is asked."""
    asked = """() => {
        document.querySelector("#skip")?.click();
        const { phase } = document.querySelector("#room").dataset;
        return phase !== "busy" && phase;
    }"""
    return page.wait_for_function(asked, polling=30).json_value()


def cards(page):
    return page.eval_on_selector_all("#hand button", "buttons => buttons.map((button) => button.dataset.card)")


def saved_replay(page):
    with page.expect_download() as download:
        page.click("#save")
    return read_replay(download.value.path())


def servers_state(page):
    """Asked for apart from the page, so that no fault meant for the page touches it."""
    match = page.evaluate("JSON.parse(sessionStorage.getItem('baraha.match')).id")
    return page.request.get(f"{page.url}api/matches/{match}").json()


def make_a_move(page, phase):
    """The first that is offered, by keyboard."""
    keys = {"pass": ["4"], "slap": ["Space"]}.get(phase, ["Enter"])
    if phase == "play":
        play = servers_state(page)["prompt"]["plays"][0]
        keys = [*(str(cards(page).index(str(card)) + 1) for card in play["cards"]), "Enter"]
    for key in keys:
        page.keyboard.press("u" if key == "Enter" and page.locator("#raise").count() else key)


def play_the_hand(page):
    while (phase := next_phase(page)) != "over":
        make_a_move(page, phase)
