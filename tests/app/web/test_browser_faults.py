"""The page shows the server's state after any lost, late or repeated request, reload, restart or failing bot."""

import itertools
import re
import threading
import time
from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Locator, expect

from app.web.pages import (
    PHONE,
    STILL,
    cards,
    make_a_move,
    next_phase,
    play_the_hand,
    saved_replay,
    servers_state,
    serving,
    sit_down,
)
from baraha_app.web import live

API = re.compile("/api/")
TABLES = {"1234": {}, "123pass": {"players": "3", "speed": "untimed"}}


def assert_shows_the_servers_state(page):
    state = servers_state(page)
    assert cards(page) == ["unseen" if card is None else str(card) for card in state["table"]["hand"]]
    assert page.locator("#log li").all_text_contents() == state["log"]
    assert page.text_content("#deal-number").endswith(f" {state['number']}")
    assert page.is_visible("#outcome") == bool(state["outcome"])
    assert page.locator(".pile > *").count() == (3 if state["outcome"] and state["game"] == "123pass" else 0)


def unreliable(seen):
    """The first request of each kind is dropped, then arrives twice with no reply, and is then answered late.

    Later ones meet one of these faults each, in turn.
    """
    faults = defaultdict(
        lambda: itertools.chain(["drop", "twice", "late"], itertools.cycle(["drop", "", "late", "twice", "", ""]))
    )

    def handle(route):
        kind = route.request.method, re.sub(r"matches/[^/]+", "matches/ID", urlsplit(route.request.url).path)
        seen.add((*kind, fault := next(faults[kind])))
        if fault == "twice":
            route.fetch(), route.fetch()
        if fault in ("drop", "twice"):
            route.abort()
            return
        response = route.fetch()
        time.sleep(0.1 * (fault == "late"))
        route.fulfill(response=response)

    return lambda page: page.route(API, handle)


def test_a_whole_hand_when_every_kind_of_request_is_dropped_repeated_and_delayed(visit, game):
    seen = set()
    page = visit(STILL, before=unreliable(seen))
    sit_down(page, game, opponents="Greedy", **TABLES[game])
    next_phase(page)
    page.keyboard.press("h")
    expect(page.locator("#hints button")).not_to_have_count(0)
    page.reload()
    made = 0
    while (phase := next_phase(page)) != "over":
        assert_shows_the_servers_state(page)
        make_a_move(page, phase)
        made += 1
    assert_shows_the_servers_state(page)
    assert servers_state(page)["turn"] == 1 + made and saved_replay(page).game.startswith(game)
    page.keyboard.press("v")
    page.click("#close-review")
    page.click("#next")
    assert next_phase(page) != "over" and servers_state(page)["number"] == 2
    assert_shows_the_servers_state(page)
    kinds = {path.rpartition("ID/")[2] for _, path, _ in seen}
    assert kinds == {"/api/games", "/api/matches", "/api/matches/ID", "moves", "deals", "hint", "replay", "reviews/1"}
    assert all((method, path, fault) in seen for method, path, _ in seen for fault in ("drop", "twice", "late"))


def to_the_cue(page):
    waiting = """() => {
        const { cue, phase } = document.querySelector("#room").dataset;
        return cue || (phase === "pass" && phase);
    }"""
    sit_down(page, "123pass", players="3", opponents="Greedy", speed="sharp")
    next_phase(page)
    page.keyboard.press("w")
    while page.wait_for_function(waiting).json_value() == "pass":
        page.keyboard.press("1")


def test_a_slap_that_never_arrived_counts_with_its_own_time_after_a_reload(visit):
    to_the_cue(page := visit(STILL))
    for name in ("#rules", "#leave"):
        expect(page.locator(name)).to_be_disabled()
    page.route("**/moves", lambda route: route.abort())
    page.wait_for_timeout(200)
    with page.expect_request("**/moves") as first:
        page.keyboard.press("Space")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    page.route(API, lambda route: route.abort())
    page.reload()
    page.unroute_all()
    expect(page.locator("#outcome")).to_be_visible()
    seconds = first.value.post_data_json["move"]["seconds"]
    assert saved_replay(page).measured.seconds == pytest.approx(seconds, abs=0.006)


def test_a_reload_in_mid_race_brings_back_the_pile_and_the_gaze(visit):
    to_the_cue(page := visit(PHONE))
    page.reload()
    assert next_phase(page) == "slap"
    expect(page.locator(".pile > *")).to_have_count(1)
    expect(page.locator("#watch")).to_have_attribute("aria-pressed", "true")
    page.tap("#arena")
    expect(page.locator("#outcome")).to_contain_text("drawn like a bot's")


def test_a_stopped_server_is_told_of_and_a_restarted_one_leads_to_a_new_match(visit, game):
    with serving() as address:
        sit_down(page := visit(STILL, address), game, opponents="Greedy", **TABLES[game])
        play_the_hand(page)
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    with serving(port=urlsplit(address).port):
        expect(page.locator("#message")).to_contain_text("restarted")
        expect(page.locator("#notice")).to_be_hidden()
        page.click("#new-match")
        sit_down(page, game, opponents="Greedy")
        assert next_phase(page) in ("play", "pass")


class Unwell:
    """Raises once, and then hangs until it is let go."""

    let_go, calls = threading.Event(), itertools.count()

    def act(self, observation):
        if (call := next(self.calls)) == 0:
            raise RuntimeError("a secret path")
        self.let_go.wait(60 * (call == 1))
        return int(observation["action_mask"].argmax())


def test_a_bot_that_raises_or_hangs_holds_up_its_own_match_alone(visit, game, monkeypatch, capsys):
    monkeypatch.setattr(live, "PATIENCE", 0.3)
    monkeypatch.setattr(Unwell, "let_go", threading.Event())
    monkeypatch.setattr(Unwell, "calls", itertools.count())
    monkeypatch.setattr("app.web.pages.Unwell", Unwell, raising=False)
    with serving(["app.web.pages:Unwell"]) as address:
        sit_down(page := visit(STILL, address), game, opponents="App.web.pages:Unwell", **TABLES[game])
        for trouble in ("failed to move", "taking a long time"):
            while (phase := next_phase(page)) != "stuck":
                make_a_move(page, phase)
            expect(page.locator("#message")).to_contain_text(trouble)
            assert "secret" not in page.content()
            page.keyboard.press("Enter")
        sit_down(other := visit(STILL, address), game, opponents="Greedy", **TABLES[game])
        make_a_move(other, next_phase(other))
        assert next_phase(other) != "stuck"
        Unwell.let_go.set()
        expect(page.locator("#room")).not_to_have_attribute("data-phase", "stuck")
        assert_shows_the_servers_state(page)
    assert "a secret path" in capsys.readouterr().err


def test_a_second_tap_lands_on_nothing_and_leaving_is_asked_first(visit):
    sit_down(page := visit(PHONE), "1234", opponents="Greedy")
    next_phase(page)
    page.tap("#hint")
    page.tap("#hints button")
    page.clock.install()
    page.locator("#play").tap(trial=True)
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 60)  # The new buttons then stay new.
    page.tap("#play")
    box = page.locator("#actions .primary[id^=draw]").bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.clock.resume()
    page.tap("#leave")
    page.tap("#stay")
    assert servers_state(page)["prompt"]["kind"] == next_phase(page) == "draw"


@pytest.mark.parametrize("tabbed_to", ["#leave", "#rules", "#hand button"])
def test_enter_does_what_the_gold_button_says(visit, tabbed_to):
    sit_down(page := visit(STILL), "1234", opponents="Greedy")
    next_phase(page)
    page.keyboard.press("Tab")
    page.focus(tabbed_to)
    make_a_move(page, "play")
    assert next_phase(page) == "draw" and not page.locator("dialog[open]").count()


@pytest.mark.parametrize("size", [(320, 568), (568, 320)])
def test_everything_can_be_read_on_a_small_phone(visit, size):
    page = visit(PHONE | {"viewport": dict(zip(("width", "height"), size, strict=True))})
    sit_down(page, "123pass", players="13")
    next_phase(page)
    sizes = page.eval_on_selector_all(
        ".name", "names => names.map((name) => parseFloat(getComputedStyle(name).fontSize))"
    )
    assert min(sizes) >= 10 and page.is_visible("#deal-number")
    message, actions = (page.locator(name).bounding_box() for name in ("#message", "#actions"))
    assert page.eval_on_selector("#message", "text => text.scrollHeight <= text.clientHeight")
    assert message["y"] + message["height"] <= actions["y"] + 1 and actions["y"] + actions["height"] <= size[1]
    assert all(
        box["x"] + box["width"] <= size[0] for box in map(Locator.bounding_box, page.locator("#actions button").all())
    )
    page.tap("#show-record")
    assert page.locator("#log").bounding_box()["height"] > 100
