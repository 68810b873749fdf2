"""Several browsers at one table."""

import re

import pytest
from playwright.sync_api import expect

from app.web.network import with_faulty_requests
from app.web.pages import GUESTS, NARROW, STILL, cards, in_view, invite, next_phase, play_the_hand, press, saved_replay
from app.web.serving import serving
from baraha.games.pass_123.table import HAND_DOWN


def test_three_friends_play_a_hand_of_1234_and_each_gets_their_own_review(visit):
    ana, ben, cai = everyone = invite(visit, "1234", NARROW, STILL)
    expect(ana.locator(".local-only")).to_contain_text("baraha serve --host 0.0.0.0")
    expect(ana.locator(".lead")).to_contain_text(f"{GUESTS[0]} and Cai have sat down")
    expect(ben.locator(".lead")).to_have_text("Waiting for Ana to deal.")
    ana.click("#deal")
    for page in everyone:
        next_phase(page)
        expect(page.locator(".seat .name")).to_have_text(["Ana", *GUESTS, "Greedy"])
        expect(page.locator("#hint")).to_be_hidden()
    assert len({card for page in everyone for card in cards(page)}) == 15 and in_view(ben, "#room nav button")
    play_the_hand(*everyone)
    assert len({page.inner_text("#count") for page in everyone}) == 1

    press(ben, "v")
    expect(ben.locator(".still .mine b")).to_have_text("You")
    expect(ben.locator(".still li").nth(1)).to_have_class(re.compile("mine"))
    press(ana, "Enter")
    expect(ana.locator("#message")).to_have_text(f"Waiting for {GUESTS[0]} and Cai…")
    press(ben, "Escape")
    for page in (ben, cai):
        page.click("#next")
    for page in everyone:
        expect(page.locator("#deal-number")).to_have_text("hand 2")


def test_someone_drops_out_a_bot_stands_in_and_they_come_back_to_their_seat(visit):
    ana, ben = invite(visit, "123pass", NARROW, players="13", speed="untimed")
    ana.click("#deal")
    assert next_phase(ana) == next_phase(ben) == "pass"
    context, link = ben.context, ben.url
    ben.close()
    press(ana, "1")
    expect(ana.locator("#message")).to_contain_text("(not connected)")
    ana.click("#stand-in")
    expect(ana.locator(".tally")).to_contain_text("1 of")

    (ben := context.new_page()).goto(link)
    expect(ben.locator("#message")).to_have_text("A bot is playing for you.")
    press(ben, "Enter")
    expect(ben.locator("#return")).to_have_count(0)
    assert next_phase(ana) == "pass"
    press(ana, "1")
    expect(ben.locator("#room")).to_have_attribute("data-phase", "pass")
    assert len(cards(ben)) == 4

    ana.click("#show-players")
    ana.click("#remove-1")
    expect(ben.locator("#lobby-notice")).to_have_text("The host has given your seat away.")


def test_a_slow_network_loses_no_race(visit, tmp_path):
    slaps = []

    def hold_up_slaps(kind, body):
        if body.get("move", {}).get("kind") != "slap":
            return None
        slaps.append(body["move"]["seconds"])
        return "late"

    with serving(tmp_path, wrap=with_faulty_requests(hold_up_slaps, seconds_late=1.5)) as address:
        ana, ben = invite(visit, "123pass", STILL, at=address, players="3", speed="sharp")
        ana.click("#deal")
        play_the_hand(ana, ben)
        replay = saved_replay(ana)
    assert [time.seat for time in replay.measured] == [0, 1]
    # Each time is what the page measured, with the 0.2 s that looking at the cards costs a follower, and no more.
    counted = [time.seconds - 0.2 * (replay.moves[-1][time.seat] != HAND_DOWN) for time in replay.measured]
    assert sorted(counted) == pytest.approx(sorted(min(seconds, 4) for seconds in set(slaps)), abs=0.006)
    assert ana.locator("#outcome .note").all_inner_texts() == ben.locator("#outcome .note").all_inner_texts()
