"""Pages show the server's state after any lost, late or repeated message, a reload or a restart."""

import itertools
import re
from typing import get_args
from urllib.parse import urlsplit

import pytest
from fastapi.routing import APIRoute
from playwright.sync_api import expect

from app.people import play_out, seated
from app.web.network import FAULTS, Unreliable, with_faulty_requests
from app.web.pages import (
    STILL,
    cards,
    invite,
    make_a_move,
    next_phase,
    phase_now,
    play_the_hand,
    press,
    saved_replay,
    servers_state,
    sit_down,
)
from app.web.serving import SEED, serving
from baraha.play.replay import write_replay
from baraha_app.web import feed
from baraha_app.web.commands import Command
from baraha_app.web.routes import make_app

REQUESTS_OF_A_HAND = {"GET games", "POST matches", "join", "rules", "start", "move", "next", "finish", "GET ID/hint"}
REQUESTS_OF_A_HAND |= {"GET ID/invitation", "GET ID/hands", "GET ID/hands/1/replay", "GET ID/hands/1/review"}


def every_kind_of_request():
    """From the server's own routes and commands, so that a new one cannot go untested."""
    kinds = {get_args(command.model_fields["do"].annotation)[0] for command in Command.__subclasses__()}
    for route in make_app(menu=None, store=None).routes:
        if isinstance(route, APIRoute) and not route.path.endswith("commands"):
            path = route.path.removeprefix("/api/").replace("matches/{match_id}", "ID").replace("{number}", "1")
            kinds |= {f"{method} {path}" for method in route.methods}
    return kinds


def assert_shows_the_servers_state(page):
    state = servers_state(page)
    assert cards(page) == ["unseen" if card is None else str(card) for card in state["table"]["hand"]]
    assert page.locator("#log li").all_text_contents() == state["log"]
    assert page.text_content("#deal-number").endswith(f" {state['number']}")
    assert page.is_visible("#outcome") == bool(state["outcome"])


def test_friends_play_a_whole_hand_when_every_kind_of_message_is_dropped_delayed_and_repeated(
    visit, game, tmp_path, monkeypatch
):
    monkeypatch.setattr(feed, "HEARTBEAT_SECONDS", 0.1)
    network, asked = Unreliable(), []

    def check(page):
        if phase_now(page) not in ("cue", None):
            assert_shows_the_servers_state(page)
        asked.append(page)

    with serving(tmp_path, wrap=network.wrap) as address:
        ana, ben = everyone = invite(visit, game, STILL, at=address, players="3")
        ana.check("#allow-hints")
        ana.click("#deal")
        while not (ready := [page for page in everyone if next_phase(page) != "waiting"]):
            pass
        ready[0].click("#hint")
        expect(ready[0].locator("#hints button")).not_to_have_count(0)
        play_the_hand(*everyone, check=check)
        for page in everyone:
            assert_shows_the_servers_state(page)
        replay = saved_replay(ana)
        if game == "1234":  # Each answer was played once.
            hand = replay.dealt()
            assert sum(decisions[0].seat < 2 for decisions in replay.play(hand)) == len(asked)
        else:
            assert len(replay.measured) == 2 and "false start" not in ben.inner_text("#outcome")
        press(ben, "v")
        expect(ben.locator("#hands li")).to_have_count(1)
        ben.go_back()
        for page in everyone:
            page.click("#next")
        for page in everyone:
            expect(page.locator("#deal-number")).to_contain_text("2")
        next_phase(ana)
        ana.click("#leave")
        ana.click("#finish")
        for page in everyone:
            expect(page.locator("#summary .hands li")).to_have_count(1)
    pushes = ["seating", "waiting", "prompt", "outcome", "finished", "heartbeat", *["race"] * (game == "123pass")]
    assert set(itertools.product([*REQUESTS_OF_A_HAND, *pushes], FAULTS)) <= network.seen


class Failing:
    def act(self, observation):
        raise RuntimeError("a secret path")


def test_so_is_every_other_kind_of_message_as_a_bot_fails_and_people_come_and_go(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "HEARTBEAT_SECONDS", 0.1)
    monkeypatch.setattr("baraha.Failing", Failing, raising=False)
    network = Unreliable()

    def do(page, control):
        """Only the third try of a kind of request is answered."""
        press(page, "Shift")
        with page.expect_response(
            lambda response: response.url.endswith("commands") and "content-type" in response.headers
        ):
            page.click(control)

    with serving(tmp_path, ["baraha:Failing"], wrap=network.wrap) as address:
        ana, ben = invite(visit, "123pass", STILL, at=address, players="3", opponents="Baraha:Failing")
        link = ana.url
        ana.click("#deal")
        expect(ben.locator("#message")).to_contain_text("failed to move")
        assert "secret" not in ben.content()
        do(ana, "#retry")
        do(ana, "#replace")
        expect(ben.locator("#room")).to_have_attribute("data-phase", "pass")

        ana.click("#show-players")
        do(ana, "#stand-in-1")
        expect(ben.locator("#message")).to_have_text("A bot is playing for you.")
        do(ana, "#remove-1")
        expect(ben.locator("#lobby-notice")).to_have_text("The host has given your seat away.")

        ana.go_back()
        ana.click("#kept .delete")
        ana.click("#really-delete")
        expect(ana.locator("#kept")).to_be_hidden()
        ben.evaluate("link => location.assign(link)", link)  # In Firefox `goto` waits for a load, and there is none.
        expect(ben.locator("#lobby-notice")).to_contain_text("That match is not here")

        sit_down(ana, "1234", "#watch-bots", players="2")
        expect(ana.locator(".still .played")).to_have_count(1)
        write_replay(play_out(seated("1234", 2, SEED)).replay(), tmp_path / "hand.json")
        ben.set_input_files("#replay-file", tmp_path / "hand.json")
        ben.click(".verdict .again")
        expect(ben.locator("#deal-number")).to_have_text("practice")
    others = [*every_kind_of_request() - REQUESTS_OF_A_HAND, "trouble", "gone"]
    assert set(itertools.product(others, FAULTS)) <= network.seen


def to_the_cue(page):
    sit_down(page, "123pass", players="3", speed="sharp")
    next_phase(page)
    press(page, "w")
    while next_phase(page) == "pass":
        press(page, "1")


def test_when_the_reply_to_a_pass_is_lost_the_order_to_slap_still_comes_with_the_hand(visit, tmp_path):
    faults = itertools.cycle(["twice", ""])
    with serving(tmp_path, wrap=with_faulty_requests(lambda kind, _: kind == "move" and next(faults))) as address:
        page = visit(STILL, address)
        page.evaluate(
            """() => new MutationObserver(() => {
                const hands = document.querySelectorAll(".pile > *");
                if (message.textContent.includes("Slap the table")) window.handsDown ??= hands.length;
            }).observe(message, { childList: true })"""
        )
        to_the_cue(page)
        assert page.evaluate("handsDown") >= 1
        make_a_move(page, "cue")
        expect(page.locator("#outcome")).to_contain_text(re.compile("You (reacted in|waited)"))
        assert "false start" not in page.inner_text("#outcome")


def test_a_slap_that_never_arrived_counts_with_its_own_time_after_a_reload(visit, tmp_path):
    lost_slaps = []

    def lose_slaps_until_a_reload(kind, body):
        if body.get("move", {}).get("kind") != "slap":
            return None
        lost_slaps.append(body)
        return "drop" if body["key"] == lost_slaps[0]["key"] else None  # The reloaded page takes a new key.

    with serving(tmp_path, wrap=with_faulty_requests(lose_slaps_until_a_reload)) as address:
        to_the_cue(page := visit(STILL, address))
        for name in ("#rules", "#leave"):
            expect(page.locator(name)).to_be_disabled()
        make_a_move(page, "cue")
        expect(page.locator("#notice")).to_contain_text("does not answer")
        page.reload()
        expect(page.locator("#outcome")).to_be_visible()
        seconds = lost_slaps[0]["move"]["seconds"]
        assert saved_replay(page).measured[0].seconds == pytest.approx(min(seconds, 4), abs=0.006)


def test_a_reload_in_mid_race_brings_back_the_pile_and_the_gaze(visit):
    to_the_cue(page := visit(STILL))
    page.reload()
    assert next_phase(page) == "slap"
    expect(page.locator(".pile > *")).to_have_count(1)
    expect(page.locator("#watch")).to_have_attribute("aria-pressed", "true")
    page.click("#arena")
    expect(page.locator("#outcome")).to_contain_text("drawn like a bot's")


def test_a_stopped_server_is_told_of_and_a_move_made_meanwhile_is_played_when_it_is_back(visit, tmp_path):
    with serving(tmp_path) as address:
        sit_down(page := visit(STILL, address), "1234")
        make_a_move(page, next_phase(page))
        page.wait_for_selector("#draw-0")
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    with serving(tmp_path, port=urlsplit(address).port, seed=None):
        expect(page.locator("#log")).to_contain_text("You draw")
        expect(page.locator("#notice")).to_be_hidden()
        next_phase(page)
        assert_shows_the_servers_state(page)
