"""One person at the page, in a real browser."""

import re
from itertools import chain, combinations, product

import pytest
from playwright.sync_api import expect

from app.people import seated
from app.web.pages import (
    DESKTOP,
    NARROW,
    PHONE,
    STILL,
    boxes,
    cards,
    in_view,
    keys_for_a_play,
    make_a_move,
    next_phase,
    overlap,
    play_the_hand,
    press,
    saved_replay,
    servers_state,
    sit_down,
)
from app.web.serving import SEED
from baraha_app.games.pass_123.moves import Pass

FOCUSED = "() => document.activeElement.id || document.activeElement.dataset.card || document.activeElement.tagName"


def side_of_next_seat(page):
    """Positive if the seat after the person's is on their right."""
    mine = int(page.get_attribute(".seat.mine", "data-seat"))
    following = page.locator(f".seat[data-seat='{(mine + 1) % page.locator('.seat').count()}']")
    return following.bounding_box()["x"] - page.locator(".seat.mine").bounding_box()["x"]


def test_a_whole_hand_of_1234_by_mouse(visit):
    sit_down(page := visit(DESKTOP), "1234", opponents="Beginner")
    assert next_phase(page) == "play" and side_of_next_seat(page) > 0
    for card in page.locator("#hand button").all():
        card.click()
    page.click("#play")
    expect(page.locator("#message")).to_contain_text(re.compile(r"\+ .* is \d+; the count is \d+, so you need"))
    while (phase := next_phase(page)) != "over":
        if phase == "play":
            page.click("#hint")
            expect(page.locator("#hints .best")).to_contain_text("Advised")
            page.click("#hints .best")
        press(page, "Shift")
        page.click("#draw-0" if phase == "draw" else "#actions .primary")
    replay = saved_replay(page)
    winner = replay.names[replay.rewards.index(max(replay.rewards))]
    expect(page.locator("#headline")).to_contain_text(winner.replace("Human", "You"))
    expect(page.locator("#log")).to_contain_text("Beginner 1")
    page.click("#next")
    expect(page.locator("#deal-number")).to_have_text("hand 2")


def test_a_whole_timed_round_of_123pass_by_keyboard_alone_with_the_focus_never_lost(visit):
    page = visit(DESKTOP)
    page.wait_for_selector("#start")
    press(page, "Tab", "ArrowRight", "Tab", "ArrowUp", "Tab", "g", "Tab", "Tab", "Tab", "Enter")
    assert next_phase(page) == "pass" and side_of_next_seat(page) < 0
    expect(page.locator(".seat .name")).to_have_text(["You", "Greedy 1", "Greedy 2"])
    press(page, "r")
    expect(page.locator("#guide")).to_contain_text("four of a kind")
    press(page, "Escape", "w", "Tab", "Space")  # Space on a card is that card's, and no slap.
    expect(page.locator("#hand [data-card=unseen]")).to_have_count(1)
    assert next_phase(page) == "pass"
    press(page, "w")
    focused = set()
    play_the_hand(page, check=lambda page: focused.add(page.evaluate(FOCUSED)))
    assert focused == {"hand"} and page.evaluate(FOCUSED) == "next"
    expect(page.locator("#outcome li")).to_have_count(3)
    expect(page.locator(".pile > *")).to_have_count(3)
    reaction = float(re.search(r"You (?:reacted in|waited) ([\d.]+) s", page.inner_text("#outcome"))[1])
    assert saved_replay(page).measured[0].seconds >= reaction - 0.01


def keys_to_four_of_a_kind():
    """The shortest way to it at the server's seed, among two greedy bots."""
    for slots in chain.from_iterable(product(range(4), repeat=count) for count in range(1, 7)):
        match = seated("123pass", 3, SEED)
        for slot in slots:
            if match.view()["prompt"]["kind"] == "pass":
                match.act(Pass(slot=slot))
        if match.view()["prompt"].get("race", {}).get("complete"):
            return [str(slot + 1) for slot in slots]
    pytest.fail("choose another seed")


def test_four_of_a_kind_is_its_own_cue_and_after_a_reload_the_time_is_drawn_but_false_starts_stand(visit):
    sit_down(page := visit(STILL), "123pass", players="3")
    page.clock.install()
    *earlier, last = keys_to_four_of_a_kind()
    for key in earlier:
        assert next_phase(page) == "pass"
        press(page, key)
    assert next_phase(page) == "pass"
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 2)  # The shout then lasts as long as the test needs.
    press(page, last)
    expect(page.locator("#message")).to_contain_text("Slap if")
    press(page, "Space")
    page.click("#arena")
    expect(page.locator("#message")).to_contain_text("False start")
    page.clock.resume()
    assert next_phase(page) == "cue" and len({int(card) // 4 for card in cards(page)}) == 1
    page.reload()
    assert next_phase(page) == "slap"
    page.click("#slap")
    expect(page.locator("#outcome")).to_contain_text(re.compile("drawn like a bot's: .* for 2 false starts"))


def test_an_untimed_round_by_touch_where_a_hint_lights_its_card_and_a_second_tap_does_nothing(visit):
    sit_down(page := visit(PHONE), "123pass", players="3", speed="untimed")
    next_phase(page)
    page.tap("#watch")
    page.tap("#hand button >> nth=0")
    expect(page.locator("#hand [data-card=unseen]")).to_have_count(1)
    assert next_phase(page) == "pass"
    with page.expect_response("**/hint") as hint:
        page.tap("#hint")
    advised = hint.value.json()["moves"][0]["move"]
    expect(page.locator("#hand button").nth(advised["slot"])).to_have_class("advised")
    expect(page.locator("#hand .advised")).to_have_count(1)
    page.dblclick("#hints .best")
    expect(page.locator("#watch" if advised["watch"] else "#look")).to_have_attribute("aria-pressed", "true")
    assert servers_state(page)["question"] == "1.1" and next_phase(page) == "pass"
    page.tap("#look")
    while (phase := next_phase(page)) != "over":
        press(page, "Shift")
        page.tap("#hand button >> nth=3" if phase == "pass" else "#arena")
        assert page.evaluate("document.getAnimations().length") == 0
    assert saved_replay(page).measured == []
    page.tap("#show-record")
    assert sorted(page.locator("#scores b").all_inner_texts()) == ["0", "0", "1"]


# A busy machine may put seconds between a test's two presses. To the page, all input now comes at one moment.
ALL_AT_ONCE = "Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 })"


@pytest.mark.parametrize("device", ["keyboard", "mouse", "touch"])
def test_a_repeated_input_never_answers_the_next_question(visit, device):
    sit_down(page := visit(PHONE if device == "touch" else NARROW), "1234")
    next_phase(page)
    page.evaluate(ALL_AT_ONCE)
    press(page, *keys_for_a_play(page))
    box = page.locator("#play").bounding_box()
    place = box["x"] + box["width"] / 2 + 12, box["y"] + box["height"] / 2
    again = {"keyboard": lambda: page.keyboard.press("Enter"), "mouse": lambda: page.mouse.click(*place)}.get(
        device, lambda: page.touchscreen.tap(*place)
    )
    again()
    page.wait_for_selector("#draw-0")
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", place).startswith("draw")
    again()
    assert next_phase(page) == "draw" == servers_state(page)["prompt"]["kind"]
    press(page, "Shift")
    again()
    expect(page.locator("#log")).to_contain_text("You draw")


def test_a_focused_control_gets_its_own_keys(visit):
    sit_down(page := visit(STILL), "1234")
    next_phase(page)
    press(page, "Tab", "Enter", "Tab", "Enter")
    expect(page.locator("#hand [aria-pressed=true]")).to_have_count(2)
    assert page.evaluate(FOCUSED) == cards(page)[1]
    press(page, "Enter", "Shift+Tab", "Space")
    expect(page.locator("#hand [aria-pressed=true]")).to_have_count(0)
    page.focus("#rules")
    press(page, "Enter")
    expect(page.locator("#guide")).to_be_visible()
    press(page, "Escape")
    make_a_move(page, "play")  # Picking by number brings the focus back, so that Enter plays.
    expect(page.locator("#actions .primary[id^=draw]")).to_be_focused()


def test_nothing_covers_the_count_or_the_last_play_on_a_small_phone(visit):
    page = visit(NARROW)
    for players in "45":
        sit_down(page, "1234", players=players)
        for _ in range(2):
            make_a_move(page, next_phase(page))
        next_phase(page)
        assert page.locator(".badge:visible").count() >= 3
        press(page, "h")
        page.wait_for_selector("#hints button")
        for width, height in [(320, 568), (375, 553), (568, 320)]:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
            covers = boxes(page, ".seat > *, #hints")
            assert not any(
                overlap(*pair) for pair in product(boxes(page, ".count > *, .play:last-child .card"), covers)
            )
            assert not any(overlap(*pair) for pair in combinations(boxes(page, ".badge"), 2))
            assert in_view(page, ".seat > *, #hints, #room nav button, #hand button")
        page.go_back()


@pytest.mark.parametrize("size", [(320, 568), (568, 320)])
def test_thirteen_seats_can_be_read_on_a_small_phone(visit, size):
    page = visit(NARROW | {"viewport": dict(zip(("width", "height"), size, strict=True))})
    sit_down(page, "123pass", players="13")
    next_phase(page)
    sizes = page.eval_on_selector_all(
        ".name", "names => names.map((name) => parseFloat(getComputedStyle(name).fontSize))"
    )
    assert min(sizes) >= 10 and in_view(page, ".avatar, .name, #deal-number, #room button, #message")
    assert not any(overlap(*pair) for pair in combinations(boxes(page, ".avatar, #message, #actions"), 2))
    assert page.eval_on_selector("#message", "text => text.scrollHeight <= text.clientHeight")
    page.click("#show-record")
    assert page.locator("#log").bounding_box()["height"] > 100


def test_after_a_closed_tab_the_lobby_offers_to_go_on_and_remembers_the_choices(visit, address):
    sit_down(page := visit(STILL), "1234", players="3")
    make_a_move(page, next_phase(page))
    page.wait_for_selector("#draw-0")
    before = cards(page), page.inner_text("#log"), page.inner_text("#count")
    context = page.context
    page.close()

    (page := context.new_page()).goto(address)
    expect(page.locator("#about-opponents")).to_contain_text("Greedy: Follows one simple rule")
    assert [page.input_value(f"[name={name}]") for name in ("players", "pace")] == ["3", "brisk"]
    page.click("#go-on")
    assert next_phase(page) == "draw" and (cards(page), page.inner_text("#log"), page.inner_text("#count")) == before
    play_the_hand(page)
    page.click("#leave")
    page.click("#finish")
    expect(page.locator("#summary .hands li")).to_have_count(1)
    page.click("#to-lobby")
    expect(page.locator("#kept li")).to_contain_text("Finished")
    expect(page.locator("#go-on")).to_be_hidden()
    page.click("#kept .delete")
    page.click("#really-delete")
    expect(page.locator("#kept")).to_be_hidden()
    assert page.evaluate(FOCUSED) == "start"
