"""Reviews, trying again and watching, in the page and as a file."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from app.people import play_out, seated
from app.web.pages import NARROW, STILL, cards, in_view, next_phase, play_the_hand, press, servers_state, sit_down
from baraha.play.replay import write_replay
from baraha_app.reviews import review
from runs import run_command

SAVED = Path(__file__).parents[2] / "promises" / "stored" / "replay-1"
MARKUP = "</script><img src=x>"


def saved(game, folder):
    hand = json.loads(next(SAVED.glob(f"{game}*.json")).read_text(encoding="utf-8"))
    hand["names"][hand["names"].index("Human") - 1] = MARKUP
    (path := folder / "hand.json").write_text(json.dumps(hand), encoding="utf-16")
    return path


def opened(page, path):
    page.wait_for_selector("#start")
    page.set_input_files("#replay-file", path)
    return page


def test_a_hand_is_reviewed_and_tried_again_and_back_goes_one_screen_back(visit):
    sit_down(page := visit(STILL), "1234", players="2")
    next_phase(page)
    first_cards = cards(page)
    play_the_hand(page)
    question = servers_state(page)["question"]
    page.click("#open-review")
    expect(page.locator("#match-summary")).to_contain_text("of 1")
    expect(page.locator(".still li:not(.mine) .back")).not_to_have_count(0)
    page.check("#face-up")
    expect(page.locator(".still .back")).to_have_count(0)
    press(page, "End")
    expect(page.locator(".facts")).to_contain_text("The end")
    press(page, "Home")
    while not page.locator(".verdict .again").count():
        page.click("#forward")
    expect(page.locator(".verdict")).to_contain_text("Your move: ")
    page.click(".verdict .again")
    expect(page.locator("#deal-number")).to_have_text("practice")
    assert next_phase(page) == "play" and cards(page) == first_cards
    page.go_back()

    slow = []
    page.route("**/practices", lambda route: slow.append(route))
    with page.expect_request("**/practices"):
        press(page, "Shift")
        page.click(".verdict .again")
    page.go_back()
    expect(page.locator("#outcome")).to_be_visible()
    with page.expect_response("**/practices"):
        slow[0].continue_()
    page.wait_for_timeout(200)
    expect(page.locator("#deal-number")).to_have_text("hand 1")
    assert servers_state(page)["question"] == question and page.evaluate("document.activeElement.id") == "next"
    page.go_back()
    expect(page.locator("#go-on")).to_be_visible()


def test_a_saved_hand_opens_in_the_lobby_and_as_a_page_and_its_names_stay_text(visit, game, tmp_path):
    path = saved(game, tmp_path)
    expect((page := opened(visit(NARROW), path)).locator(".still")).to_contain_text(MARKUP)
    out = tmp_path / "review.html"
    assert run_command("replay --html", out, path) == 0
    alone = visit(NARROW, out.as_uri())
    for shown in (page, alone):
        shown.click("#forward")
        expect(shown.locator(".facts")).to_contain_text("Move 2 of")
        assert shown.evaluate("document.images.length") == 0
        assert shown.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert alone.inner_text(".still") == page.inner_text(".still")


def test_a_picture_of_any_size_is_called_no_replay(visit, tmp_path):
    page = visit(STILL)
    for size in (200_000, 200):
        (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n".ljust(size, b"\xff"))
        opened(page, tmp_path / "photo.png")
        expect(page.locator("main:visible")).to_contain_text("That file is not a Baraha replay.")


def test_on_a_small_phone_the_result_comes_first_and_a_worst_move_brings_its_verdict_into_view(visit, tmp_path):
    write_replay(play_out(seated("123pass", 13, 2)).replay(), tmp_path / "round.json")
    page = opened(visit(NARROW), tmp_path / "round.json")
    expect(page.locator(".ending")).to_contain_text(re.compile("loses?.* had four of a kind.* last on the pile"))
    press(page, "End")
    assert in_view(page, ".ending, .still li:first-child") and page.inner_text(".still li:first-child .tag") == "Lost"
    page.go_back()

    def has_a_mistake(match):
        verdicts = [frame.get("verdict") for frame in review(match.replay(), match.seat)["frames"]]
        return any(verdict and verdict["played"]["standing"] == "worse" for verdict in verdicts)

    match = next(filter(has_a_mistake, (play_out(seated("1234", 2, seed), seed) for seed in range(20))))
    write_replay(match.replay(), tmp_path / "hand.json")
    opened(page, tmp_path / "hand.json").click("#worst .jump")
    found = re.fullmatch(
        r"Your move: .+\. That left a (\d+)% chance to win\. Better: .+, for (\d+)%\.", page.inner_text(".verdict p")
    )
    assert in_view(page, ".verdict, .facts") and int(found[1]) < int(found[2])


def test_bots_are_watched_with_their_cards_and_probabilities_at_the_pace_that_was_chosen(visit, game):
    page = visit(STILL)
    page.evaluate("{ const every = setInterval; setInterval = (action, ms) => every(action, (window.dwell = ms)); } 0")
    sit_down(page, game, "#watch-bots", players="3", opponents="Champion")
    expect(page.locator("#review")).to_have_attribute("data-frame", re.compile("[1-9]"))
    assert page.evaluate("dwell") == 0.4 * 1600
    press(page, "Home")
    expect(page.locator("#autoplay")).to_have_text("Play")
    expect(page.locator(".still .back")).to_have_count(0)
    expect(page.locator(".still .played")).to_have_count(1 if game == "1234" else 3)
    expect(page.locator(".still .played").first).to_contain_text("%")
    press(page, "Escape")
    expect(page.locator("#start")).to_be_visible()
