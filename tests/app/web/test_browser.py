"""The page in a real Chromium."""

import re
import subprocess
import sys
from itertools import chain, product
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from app.people import BENCHMARK
from app.web.pages import DESKTOP, PATIENCE, PHONE, cards, next_phase, saved_replay, sit_down
from baraha_app.games.pass_123.host import HostPass
from baraha_app.games.pass_123.moves import Pass
from baraha_app.hosts.host import Request


def side_of_next_seat(page):
    """Positive if the seat after the person's is on their right."""
    mine = int(page.get_attribute(".seat.mine", "data-seat"))
    following = page.locator(f".seat[data-seat='{(mine + 1) % page.locator('.seat').count()}']")
    return following.bounding_box()["x"] - page.locator(".seat.mine").bounding_box()["x"]


def start_ids_with_a_hyphen(route):
    """One match id in 64 starts so, and browsers refuse such a name for a lock."""
    response = route.fetch(url=route.request.url.replace("/matches/-", "/matches/"))
    answer = response.json()
    route.fulfill(status=response.status, json=answer | ({"id": f"-{answer['id']}"} if "id" in answer else {}))


def test_a_whole_hand_of_1234_by_mouse(visit):
    page = visit(DESKTOP)
    sit_down(page, "1234")
    assert next_phase(page) == "play" and side_of_next_seat(page) > 0
    for card in page.locator("#hand button").all():
        card.click()
    page.click("#play")
    expect(page.locator("#message")).to_contain_text(re.compile(r"\+ .* is \d+; the count is \d+, so you need"))
    while (phase := next_phase(page)) != "over":
        if phase == "play":
            page.click("#hint")
            page.click("#hints button")
        page.click("#actions .primary")
    replay = saved_replay(page)
    winner = replay.names[replay.rewards.index(max(replay.rewards))]
    expect(page.locator("#headline")).to_contain_text(winner.replace("Human", "You"))
    expect(page.locator("#log")).to_contain_text("Beginner 1 raises")
    page.click("#next")
    expect(page.locator("#deal-number")).to_have_text("hand 2")


def test_a_whole_timed_round_of_123pass_by_keyboard_alone(visit):
    page = visit(DESKTOP)
    page.wait_for_selector("#start")
    for key in ["Tab", "ArrowRight", "Tab", "ArrowUp", "Tab", "g", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert next_phase(page) == "pass" and side_of_next_seat(page) < 0
    expect(page.locator(".seat .name")).to_have_text(["You", "Greedy 1", "Greedy 2"])
    page.keyboard.press("r")
    expect(page.locator("#guide")).to_contain_text("four of a kind")
    for key in ["Escape", "w", "1"]:
        page.keyboard.press(key)
    expect(page.locator("#hand [data-card=unseen]")).to_have_count(1)
    assert next_phase(page) == "pass"
    page.keyboard.press("w")
    waiting = """() => {
        const { cue, phase } = document.querySelector("#room").dataset;
        return cue || (phase === "pass" && phase);
    }"""
    while page.wait_for_function(waiting).json_value() == "pass":
        page.keyboard.press("4")
    page.wait_for_timeout(200)
    page.keyboard.press("Space")
    assert next_phase(page) == "over"
    expect(page.locator("#outcome li")).to_have_count(3)
    expect(page.locator(".pile > *")).to_have_count(3)
    reaction = float(re.search(r"You (?:reacted in|waited) ([\d.]+) s", page.inner_text("#outcome"))[1])
    assert saved_replay(page).measured.seconds >= reaction - 0.01


def keys_to_four_of_a_kind():
    """The shortest way to it at the server's seed, among two greedy bots."""
    for slots in chain.from_iterable(product(range(4), repeat=count) for count in range(1, 7)):
        host = HostPass(Request(3, ["greedy"], seed=6))
        host.deal()
        for slot in slots:
            if host.view()["prompt"]["kind"] == "pass":
                host.act(Pass(slot=slot))
        if host.view()["prompt"].get("race", {}).get("complete"):
            return [str(slot + 1) for slot in slots]
    pytest.fail("choose another seed")


def test_the_persons_own_four_of_a_kind_is_the_cue_and_a_reload_leaves_the_time_to_be_drawn(visit):
    page = visit(DESKTOP | {"reduced_motion": "reduce"})
    sit_down(page, "123pass", players="3", opponents="Greedy")
    for key in keys_to_four_of_a_kind():
        assert next_phase(page) == "pass"
        page.keyboard.press(key)
    page.wait_for_function("() => document.querySelector('#room').dataset.cue === 'cards'")
    assert len({int(card) // 4 for card in cards(page)}) == 1
    page.reload()
    assert next_phase(page) == "slap"
    page.click("#slap")
    expect(page.locator("#outcome")).to_contain_text("drawn like a bot's")


def test_a_slap_with_no_pile_is_reported_as_a_false_start(visit):
    page = visit(DESKTOP | {"reduced_motion": "reduce"})
    page.clock.install()
    sit_down(page, "123pass", players="13", opponents="Greedy")
    next_phase(page)
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 3600)  # The shout then lasts as long as the test needs.
    page.keyboard.press("1")
    expect(page.locator("#message")).to_contain_text("Slap if")
    page.keyboard.press("Space")
    page.click("#arena")
    expect(page.locator("#message")).to_contain_text("False start")
    page.clock.resume()
    next_phase(page)
    with page.expect_request("**/moves") as request:
        page.keyboard.press("1")
    assert request.value.post_data_json["move"]["false_starts"] == 2


def test_an_untimed_round_by_touch_on_a_phone_with_reduced_motion(visit):
    page = visit(PHONE)
    sit_down(page, "123pass", players="3", opponents="Greedy", speed="untimed")
    while (phase := next_phase(page)) != "over":
        page.tap("#hand button >> nth=3" if phase == "pass" else "#arena")
        assert page.evaluate("document.getAnimations().length") == 0
    assert saved_replay(page).measured is None
    page.tap("#show-record")
    assert sorted(page.locator("#scores b").all_inner_texts()) == ["0", "0", "1"]


def test_thirteen_seats_fit_a_phone_without_overlapping(visit):
    page = visit(PHONE)
    sit_down(page, "123pass", players="13")
    next_phase(page)
    parts = page.eval_on_selector_all(
        ".avatar, .name, #room button",
        "parts => parts.map((part) => [part.closest('.seat')?.dataset.seat, part.getBoundingClientRect().toJSON()])",
    )
    assert all(box["left"] >= 0 and box["right"] <= 360 and box["bottom"] <= 700 for _, box in parts)
    for seat, one in parts:
        for other_seat, other in parts:
            apart = one["right"] <= other["left"] or one["bottom"] <= other["top"]
            apart = apart or other["right"] <= one["left"] or other["bottom"] <= one["top"]
            assert apart or seat == other_seat


def test_a_reload_resumes_the_hand_and_another_tab_has_a_match_of_its_own(visit):
    page = visit(DESKTOP | {"reduced_motion": "reduce"})
    page.context.route(re.compile("/api/matches"), start_ids_with_a_hyphen)
    sit_down(page, "1234", opponents="Greedy")
    next_phase(page)
    page.keyboard.press("h")
    page.click("#hints button")
    page.click("#actions .primary")
    assert next_phase(page) == "draw"
    before = cards(page), page.inner_text("#log"), page.inner_text("#count")

    with page.expect_popup() as popup:  # Like a duplicated tab, it starts with a copy of this one's storage.
        page.evaluate("void open(location.href)")
    sit_down(popup.value, "123pass", opponents="Greedy")
    assert next_phase(popup.value) == "pass"

    page.reload()
    assert next_phase(page) == "draw"
    assert (cards(page), page.inner_text("#log"), page.inner_text("#count")) == before
    page.click("#leave")
    page.click("#really-leave")
    expect(page.locator("#start")).to_be_visible()


def test_a_reload_resumes_the_hand_in_a_browser_that_denies_locks(visit):
    page = visit(DESKTOP | {"reduced_motion": "reduce"})
    sit_down(page, "1234", opponents="Greedy")
    next_phase(page)
    before = cards(page)
    page.add_init_script("navigator.locks.request = () => Promise.reject(new DOMException('', 'SecurityError'))")
    page.reload()
    expect(page.locator("main:visible")).to_have_id("room")
    assert cards(page) == before


def test_the_command_serves_and_the_latency_benchmark_times_every_move():
    command = [sys.executable, "-m", "baraha_app", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1])
            asked = SimpleNamespace(matches=3, moves=15, seconds=PATIENCE / 1000)
            assert [len(BENCHMARK["measure"](port, game, 0, asked)) for game in ("1234", "123pass")] == [45, 45]
        finally:
            server.terminate()
