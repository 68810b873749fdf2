"""Reviews, trying again and watching, in the page and as a file."""

import json
from pathlib import Path

from playwright.sync_api import expect

from app.web.pages import PHONE, STILL, cards, next_phase, play_the_hand, servers_state, sit_down
from runs import run_command

SAVED = Path(__file__).parents[2] / "promises" / "stored" / "replay-1"
NARROW = PHONE | {"has_touch": False}
MARKUP = "</script><img src=x>"


def saved(game, folder):
    hand = json.loads(next(SAVED.glob(f"{game}*.json")).read_text(encoding="utf-8"))
    hand["names"][hand["names"].index("Human") - 1] = MARKUP
    (path := folder / "hand.json").write_text(json.dumps(hand), encoding="utf-16")
    return path


def test_a_hand_is_reviewed_and_tried_again_and_the_match_goes_on(visit):
    sit_down(page := visit(STILL), "1234", players="2")
    next_phase(page)
    first_cards = cards(page)
    play_the_hand(page)
    match = servers_state(page)
    page.click("#open-review")
    expect(page.locator("#match-summary")).to_contain_text("of 1")
    expect(page.locator(".still li:not(.mine) .back")).not_to_have_count(0)
    page.check("#face-up")
    expect(page.locator(".still .back")).to_have_count(0)
    page.keyboard.press("End")
    expect(page.locator(".facts")).to_contain_text("The end")
    page.keyboard.press("Home")
    while not page.locator(".verdict .again").count():
        page.click("#forward")
    expect(page.locator(".verdict .played")).to_have_count(1)
    page.click(".verdict .again")
    expect(page.locator("#deal-number")).to_have_text("practice")
    assert next_phase(page) == "play" and cards(page) == first_cards
    page.click("#leave")
    page.click("#really-leave")
    expect(page.locator("#deal-number")).to_have_text("hand 1")
    assert servers_state(page) == match


def test_a_saved_hand_opens_in_the_lobby_and_as_a_page_and_its_names_stay_text(visit, game, tmp_path):
    path, page = saved(game, tmp_path), visit(NARROW)
    page.wait_for_selector("#start")
    (tmp_path / "bad.json").write_text("{")
    page.set_input_files("#replay-file", tmp_path / "bad.json")
    expect(page.locator("#lobby-notice")).to_contain_text("cut off, or is not JSON")
    page.set_input_files("#replay-file", path)
    expect(page.locator(".still")).to_contain_text(MARKUP)

    out = tmp_path / "review.html"
    assert run_command("replay --html", out, path) == 0
    assert run_command("replay --html", out, path) == 2
    alone = visit(NARROW, out.as_uri())
    for each in (page, alone):
        each.click("#forward")
        expect(each.locator(".facts")).to_contain_text("Move 2 of")
        assert each.evaluate("document.images.length + document.documentElement.scrollWidth - innerWidth") == 0
    assert alone.inner_text(".still") == page.inner_text(".still")


def test_bots_are_watched_with_their_cards_and_probabilities(visit, game):
    sit_down(page := visit(STILL), game, "#watch-bots", players="3", opponents="Champion")
    expect(page.locator("#review")).to_have_attribute("data-frame", "1")
    page.keyboard.press("Space")
    expect(page.locator("#autoplay")).to_have_text("Play")
    page.keyboard.press("Home")
    expect(page.locator(".still .back")).to_have_count(0)
    expect(page.locator(".still .played")).to_have_count(1 if game == "1234" else 3)
    expect(page.locator(".still .played").first).to_contain_text("%")
    page.keyboard.press("Escape")
    expect(page.locator("#start")).to_be_visible()
