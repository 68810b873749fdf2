"""Retake the manual's pictures of the browser from real play: `make pictures`."""

import io
import tempfile
from pathlib import Path
from unittest import mock

from PIL import Image
from playwright.sync_api import sync_playwright

from app.web import pages
from app.web.pages import make_a_move, next_phase, phase_now, press, sit_down
from app.web.serving import serving
from baraha_app.web import invitations

IMAGES = Path(__file__).parents[3] / "docs" / "images"
DESKTOP = {"viewport": {"width": 1100, "height": 700}, "reduced_motion": "reduce"}
PHONE = {"viewport": {"width": 360, "height": 640}, "reduced_motion": "reduce"}
# An address that is reserved for documentation. It is only shown: every browser goes to the server on loopback.
SHOWN_ADDRESS = "192.0.2.23"
GAP = 16


def picture(page):
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(); document.querySelector('#room').classList.remove('by-keyboard')")
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def save(name, *pictures):
    """Side by side."""
    width, height = pictures[0].size
    sheet = Image.new("RGB", ((width + GAP) * len(pictures) - GAP, height), "white")
    for place, part in enumerate(pictures):
        sheet.paste(part, ((width + GAP) * place, 0))
    sheet.save(IMAGES / name, quality=85, optimize=True)


def open_table(visit, game, players):
    """Ana on a desktop and Ben on a phone. Gives their pages, and a picture of the invitation on a phone."""
    ana = visit(DESKTOP)
    sit_down(ana, game, "#with-friends", players=players, opponents="Casual")
    ana.fill("#host-name", "Ana")
    press(ana, "Enter")
    ana.wait_for_selector(".qr")
    ben = visit(PHONE, ana.url)
    ben.fill("#name", "Ben")
    ben.click("#sit-2")
    ben.wait_for_selector(".qr")
    ana.check("#allow-hints")
    ana.set_viewport_size(PHONE["viewport"])
    invitation = picture(ana)
    ana.set_viewport_size(DESKTOP["viewport"])
    ana.click("#deal")
    return ana, ben, invitation


def play_until(wanted, *everyone):
    while not wanted():
        for page in everyone:
            phase = phase_now(page)
            if phase == "draw":
                press(page, "Enter")  # as many as may be drawn
            elif phase in ("play", "drop", "pass") and not wanted():
                make_a_move(page, phase)
        everyone[0].wait_for_timeout(100)


def take_1234(visit):
    ana, ben, invitation = open_table(visit, "1234", "4")
    play_until(lambda: phase_now(ana) == "play" and ana.locator(".badge:visible").count() >= 3, ana, ben)
    ana.click("#hint")
    ana.wait_for_selector("#hints button")
    save("table-1234.jpg", picture(ana))
    press(ana, "Escape")
    play_until(lambda: phase_now(ben) == "play", ana, ben)
    on_the_phone = picture(ben)
    play_until(lambda: phase_now(ana) == "over", ana, ben)
    press(ana, "v")
    ana.click("#worst .jump")
    ana.wait_for_selector("#match-summary:not(:empty)")
    save("review.jpg", picture(ana))
    return invitation, on_the_phone


def take_123pass(visit):
    ana, ben, _ = open_table(visit, "123pass", "6")
    play_until(lambda: "cue" in (phase_now(ana), phase_now(ben)), ana, ben)
    assert next_phase(ana) == next_phase(ben) == "cue"
    for page in (ana, ben):
        page.wait_for_selector(".pile > :nth-child(3)")
    save("table-123pass.jpg", picture(ana))
    return picture(ben)


def main():
    with (
        mock.patch.object(invitations, "network_addresses", return_value=[SHOWN_ADDRESS]),
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), listening="0.0.0.0") as address,
        sync_playwright() as playwright,
    ):
        browser = pages.launch(playwright)

        def visit(device, at=address):
            context = pages.confined(browser, device, at, print)
            context.add_init_script(pages.WAIT_FOR_ANY_SLAP)
            page = context.new_page()
            page.goto(at)
            return page

        save("table-phone.jpg", *take_1234(visit), take_123pass(visit))


if __name__ == "__main__":
    main()
