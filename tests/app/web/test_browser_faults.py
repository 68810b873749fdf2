"""Pages show the server's state after any lost, late or repeated message, a reload or a restart."""

import itertools
import json
import re
import time
from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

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
from app.web.serving import serving
from baraha_app.web import feed

API = re.compile("/api/")
FAULTS = ("drop", "late", "twice")


def assert_shows_the_servers_state(page):
    state = servers_state(page)
    assert cards(page) == ["unseen" if card is None else str(card) for card in state["table"]["hand"]]
    assert page.locator("#log li").all_text_contents() == state["log"]
    assert page.text_content("#deal-number").endswith(f" {state['number']}")
    assert page.is_visible("#outcome") == bool(state["outcome"])


class Unreliable:
    """A network on which each kind of message is first lost, then late, then repeated. `seen` has what it did."""

    def __init__(self):
        self.seen = set()
        self._pushes = defaultdict(
            lambda: itertools.chain(FAULTS, itertools.cycle(["", "", "twice", "", "", "", "late"]))
        )
        self._requests = defaultdict(
            lambda: itertools.chain(("drop", "twice", "late"), itertools.cycle(["", "", "twice"]))
        )

    def for_requests(self, page):
        """A request that is repeated gets no reply. The page's next try then finds it done already."""

        def handle(route):
            path = re.sub(r"matches/[^/]+", "ID", urlsplit(route.request.url).path.removeprefix("/api/"))
            kind = route.request.post_data_json["do"] if path == "ID/commands" else f"{route.request.method} {path}"
            self.seen.add((kind, fault := next(self._requests[kind])))
            if fault == "twice":
                route.fetch(), route.fetch()
            if fault in ("drop", "twice"):
                return route.abort()
            response = route.fetch()
            time.sleep(0.1 * (fault == "late"))
            return route.fulfill(response=response)

        page.route(API, handle)

    def for_pushes(self, app):
        """A push that is late comes after the next one."""

        async def wrapped(scope, receive, send):
            held = []

            async def unreliably(event):
                if event["type"] != "websocket.send":
                    return await send(event)
                kind = kind_of(json.loads(event["text"]))
                self.seen.add((kind, fault := next(self._pushes[kind, dict(scope["headers"])[b"cookie"]])))
                if fault == "late":
                    held.append(event)
                elif fault != "drop":
                    for message in [event] * (2 if fault == "twice" else 1) + held:
                        await send(message)
                    held.clear()
                return None

            is_a_pages = scope["type"] == "websocket" and b"apart" not in scope["query_string"]
            await app(scope, receive, unreliably if is_a_pages else send)

        return wrapped


def kind_of(push):
    if push.get("stage") != "playing":
        return push.get("stage", "heartbeat")
    if push["outcome"]:
        return "outcome"
    return "race" if (push["prompt"] or {}).get("race") else "prompt" if push["prompt"] else "waiting"


def test_friends_play_a_whole_hand_when_every_kind_of_message_is_dropped_delayed_and_repeated(
    visit, game, tmp_path, monkeypatch
):
    monkeypatch.setattr(feed, "HEARTBEAT_SECONDS", 0.1)
    network, asked = Unreliable(), []

    def check(page):
        if phase_now(page) not in ("cue", None):
            assert_shows_the_servers_state(page)
        asked.append(page)

    with serving(tmp_path, wrap=network.for_pushes) as address:
        visiting = {"at": address, "before": network.for_requests}
        ana, ben = everyone = invite(visit, game, STILL, visiting=visiting, players="3")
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
        for page in everyone:
            page.context.close()
    requests = ["GET games", "POST matches", "join", "rules", "start", "move", "next", "GET ID/hint", "GET ID/hands"]
    requests += ["GET ID/invitation", "GET ID/hands/1/replay", "GET ID/hands/1/review"]
    pushes = ["seating", "waiting", "prompt", "outcome", "finished", "heartbeat", *["race"] * (game == "123pass")]
    assert set(itertools.product(requests + pushes, FAULTS)) <= network.seen


def to_the_cue(page):
    sit_down(page, "123pass", players="3", speed="sharp")
    next_phase(page)
    press(page, "w")
    while next_phase(page) == "pass":
        press(page, "1")


def test_when_the_reply_to_a_pass_is_lost_the_order_to_slap_still_comes_with_the_hand(visit):
    def lose_every_other_reply(route, replies=itertools.count()):  # noqa: B008
        response = route.fetch()
        return route.fulfill(response=response) if next(replies) % 2 else route.abort()

    page = visit(STILL, before=lambda page: page.route("**/commands", lose_every_other_reply))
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


def test_a_slap_that_never_arrived_counts_with_its_own_time_after_a_reload(visit):
    to_the_cue(page := visit(STILL))
    for name in ("#rules", "#leave"):
        expect(page.locator(name)).to_be_disabled()
    page.route("**/commands", lambda route: route.abort())
    with page.expect_request("**/commands") as first:
        make_a_move(page, "cue")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    page.route(API, lambda route: route.abort())
    page.reload()
    page.unroute_all()
    expect(page.locator("#outcome")).to_be_visible()
    seconds = first.value.post_data_json["move"]["seconds"]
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
        page.context.close()


class Failing:
    def act(self, observation):
        raise RuntimeError("a secret path")


def test_a_bot_that_fails_is_told_of_and_another_can_take_its_seat(visit, tmp_path, monkeypatch):
    monkeypatch.setattr("baraha.Failing", Failing, raising=False)
    with serving(tmp_path, ["baraha:Failing"]) as address:
        sit_down(page := visit(STILL, address), "123pass", opponents="Baraha:Failing")
        expect(page.locator("#message")).to_contain_text("failed to move")
        assert "secret" not in page.content()
        page.click("#replace")
        expect(page.locator("#room")).to_have_attribute("data-phase", "pass")
        page.context.close()
