"""What the tests of the page share."""

import functools
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from app.web.chromium import find_chromium
from app.web.serving import Visitor
from baraha.play.replay import read_replay

PATIENCE = 60_000  # ms; generous, since the machine may be busy
DESKTOP = {"viewport": {"width": 1100, "height": 700}}
STILL = DESKTOP | {"reduced_motion": "reduce"}
PHONE = {"viewport": {"width": 320, "height": 568}, "has_touch": True, "reduced_motion": "reduce"}
NARROW = PHONE | {"has_touch": False}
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
GUESTS = ["<b>Ben</b>", "Cai"]
# A browser must not call its maker, or look up any name, of its own accord.
OFFLINE_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
OFFLINE_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "datareporting.policy.dataSubmissionEnabled": False,
}
expect.set_options(timeout=PATIENCE)


@functools.cache
def firefox_downloads():
    """Playwright is not told of a stock Firefox's downloads, so they go to a folder that the tests look in."""
    return tempfile.TemporaryDirectory()


def launch(playwright):
    if IN_FIREFOX:
        path = shutil.which("firefox") or shutil.which("firefox-esr")
        assert path, "there is no Firefox on PATH"
        preferences = OFFLINE_FIREFOX | {
            "ui.prefersReducedMotion": 1,
            "browser.download.folderList": 2,
            "browser.download.dir": firefox_downloads().name,
            "browser.download.alwaysOpenPanel": False,
        }
        return playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences)
    path = find_chromium(playwright)
    assert path, "there is no Chromium; run `python tests/app/web/chromium.py` to install one"
    return playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *OFFLINE_CHROMIUM])


def confined(browser, device, address, on_stray):
    """A context with its own cookies, which reaches only the test's own server or file.

    Any other request is aborted, and `on_stray` gets its address.
    """
    assert address.startswith(("http://127.0.0.1:", "file:"))
    context = browser.new_context(**device | UNEMULATED)
    context.set_default_timeout(PATIENCE)

    def refuse(route):
        on_stray(route.request.url)
        route.abort()

    context.route(re.compile(f"^(?!{re.escape(address.partition('#')[0])}|blob:|data:)"), refuse)
    return context


def sit_down(page, game, button="#start", **choices):
    page.click(f"label[data-game='{game}']")
    for name, value in {"opponents": "Greedy", "pace": "brisk", **choices}.items():
        page.select_option(f"[name={name}]", value)
    page.click(button)


def invite(visit, game, *guests, at=None, **choices):
    """Open a table for friends, and seat a guest on each of these devices. Gives the pages, the host's first."""
    sit_down(first := visit(STILL, at), game, "#with-friends", **choices)
    first.fill("#host-name", "Ana")
    press(first, "Enter")
    expect(first.locator("#link")).to_have_value(re.compile("#/table/"))
    everyone = [first]
    for seat, device in enumerate(guests, start=1):
        # A guest goes to the host's own address. The link that is shown is only compared with it.
        assert first.input_value("#link") == first.url
        everyone.append(page := visit(device, first.url))
        page.fill("#name", GUESTS[seat - 1])
        page.click(f"#sit-{seat}")
        page.wait_for_selector("#link")
    return everyone


_PHASE = """() => {
    document.querySelector("#skip")?.click();
    const room = document.querySelector("#room");
    return !room.hidden && (room.dataset.phase === "busy" ? room.dataset.cue && racing() && "cue" : room.dataset.phase);
    function racing() { return document.querySelector("#slap:enabled"); }
}"""


def phase_now(page):
    """What the page asks, skipping the pauses: a prompt's kind, "cue" in a timed race, "waiting" or "over"; or None."""
    return page.evaluate(_PHASE) or None


def next_phase(page):
    return page.wait_for_function(_PHASE, polling=30).json_value()


def press(page, *keys):
    """Press keys as a person does who means each one. Another key in between tells the page that it is no repeat."""
    if IN_FIREFOX:
        page.bring_to_front()  # Enter presses no button in a window that is behind another.
    for key in keys:
        page.keyboard.press("Shift")
        page.keyboard.press(key)


def cards(page):
    return page.eval_on_selector_all("#hand button", "buttons => buttons.map((button) => button.dataset.card)")


def saved_replay(page):
    press(page, "Shift")
    if not IN_FIREFOX:
        with page.expect_download() as download:
            page.click("#save")
        return read_replay(download.value.path())
    folder = Path(firefox_downloads().name)
    earlier = set(folder.iterdir())
    page.click("#save")
    for _ in range(PATIENCE // 100):
        page.wait_for_timeout(100)
        for path in set(folder.glob("*.json")) - earlier:
            if path.stat().st_size:
                return read_replay(path)
    raise AssertionError("no replay was saved")


def as_visitor(page):
    """The same person, apart from the page, so that no fault meant for the page touches it."""
    [cookie] = page.context.cookies()
    visitor = Visitor(page.url.partition("#")[0], f"{cookie['name']}={cookie['value']}")
    visitor.id = page.url.partition("#/table/")[2].partition("/")[0]
    return visitor


def servers_state(page):
    visitor = as_visitor(page).follow(query="?apart=1")
    visitor.hang_up()
    return visitor.state


def keys_for_a_play(page):
    play = servers_state(page)["prompt"]["plays"][0]
    return [str(cards(page).index(str(card)) + 1) for card in play["cards"]]


def make_a_move(page, phase):
    """The first that is offered, by keyboard. Drawing no cards keeps a hand short."""
    if phase == "play":
        press(page, *keys_for_a_play(page))
        press(page, "u" if page.locator("#raise").count() else "Enter")
    elif phase == "cue":
        page.wait_for_timeout(150)  # Any sooner would be a guess.
        press(page, "Space")
    else:
        press(page, {"pass": "4", "slap": "Space", "draw": "0"}.get(phase, "Enter"))


def play_the_hand(*pages, check=lambda page: None):
    deadline = time.monotonic() + 3 * PATIENCE / 1000
    while time.monotonic() < deadline:
        phases = list(map(phase_now, pages))
        if set(phases) == {"over"}:
            return
        for page, phase in zip(pages, phases, strict=True):
            if phase not in (None, "waiting", "over"):
                check(page)
                make_a_move(page, phase)
        pages[0].wait_for_timeout(60)
    raise AssertionError(f"the hand did not end: {phases}")


def boxes(page, selector):
    shown = """nodes => nodes
        .filter((node) => node.getClientRects().length)
        .map((node) => node.getBoundingClientRect().toJSON())"""
    return page.eval_on_selector_all(selector, shown)


def overlap(one, other):
    apart = one["right"] <= other["left"] or one["bottom"] <= other["top"]
    return not (apart or other["right"] <= one["left"] or other["bottom"] <= one["top"])


def in_view(page, selector):
    size, found = page.viewport_size, boxes(page, selector)
    fits = (
        box["left"] >= 0 and box["top"] >= 0 and box["right"] <= size["width"] and box["bottom"] <= size["height"]
        for box in found
    )
    return bool(found) and all(fits)
