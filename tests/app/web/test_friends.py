"""Several people at one table, through the API."""

import asyncio
import json
import re
import socket
from types import SimpleNamespace

import pytest

from app.people import cards_in
from app.web.serving import Visitor, friends, next_to_answer, play_together
from baraha.play.replay import sound_replay
from baraha_app.web import invitations, room


def test_no_reply_push_or_hint_holds_a_card_that_the_seat_has_not_seen(address, game):
    everyone = friends(address, game, people=3)
    stranger = Visitor(address).follow(everyone[0].id)
    everyone[0].do("rules", hints=True, move_seconds=180)
    hints = []
    while person := next_to_answer(everyone):
        if not person.state["question"].endswith("race") and len(hints) < 4:
            hints.append((person.state, person.get("hint").json))
        assert person.get("hands/1/replay").status == person.get("hands/1/review").status == 422
        person.move()
    heard = {person.state["you"]: list(map(json.loads, person.heard)) for person in everyone}
    replay = sound_replay(everyone[0].get("hands/1/replay").text.encode())

    hand = replay.dealt()
    known = [[{card for event in hand.history(seat) for card in event.cards} for seat in heard]]
    for _ in replay.play(hand):
        known.append([{card for event in hand.history(seat) for card in event.cards} for seat in heard])
    told = [(message, message) for messages in heard.values() for message in messages if "question" in message]
    for state, message in told + hints:
        steps = [step for step in message.get("steps", []) if step["events"][0]["kind"] != "cut"]  # not of this deal
        moves_made = int(state["question"].split(".")[1])
        assert cards_in(message | {"steps": steps}) <= known[moves_made][state["you"]]
    assert len(told) > 3 * len(replay.moves) and all(cards_in(state) for state, _ in told)
    assert not re.search(r'"(seed|deck|browser|owner)"', json.dumps(heard))

    assert stranger.get("hands/1/replay").status == stranger.get("hands").status == stranger.get("hint").status == 403
    assert stranger.until(lambda state: state["started"])["stage"] == "seating"
    assert not cards_in(list(map(json.loads, stranger.heard)))


def test_each_person_gets_their_own_review_and_the_replay_has_everyones_times(address, game):
    everyone = friends(address, game, players=3)
    play_together(everyone)
    for seat, person in enumerate(everyone):
        review = person.get("hands/1/review").json
        assert (
            review["you"] == seat
            and review["names"][seat] == "You"
            and review["names"][1 - seat] == ["Ben", "Ana"][seat]
        )
        assert all(frame["movers"] == [seat] for frame in review["frames"] if frame.get("verdict"))
    assert [time["seat"] for time in review["replay"]["measured"]] == ([0, 1] if game == "123pass" else [])


def test_nobody_moves_for_another_or_does_what_is_the_hosts_to_do(address):
    ana, ben = everyone = friends(address)
    mover = next_to_answer(everyone)
    question, play = mover.state["question"], mover.state["prompt"]["plays"][0]
    move = {"kind": "play", "cards": play["cards"], "way": play["way"]}
    stranger = Visitor(address).follow(ana.id)
    assert (ben if mover is ana else ana).do("move", question=question, move=move).status == 409
    assert stranger.do("move", question=question, move=move).status == 403
    assert stranger.do("join", seat=mover.state["you"], name="Dao").status == 422
    for visitor in (ben, stranger):
        assert visitor.do("away", seat=0, away=True).status == visitor.do("finish").status == 403
        assert visitor.do("remove", seat=0, name="Ana").status == 403
        assert visitor.do("rules", hints=True, move_seconds=30).status == 403
    assert mover.follow().state["question"] == question and mover.state["prompt"]


def test_a_friends_answer_sends_nothing_to_someone_who_is_yet_to_choose(address):
    ana, ben, cai = friends(address, "123pass", people=3)
    before = next_to_answer([ana, ben, cai]) and ana.state["sequence"]
    ben.move()
    ana.do("rules", hints=True, move_seconds=60)  # This is pushed, so anything before it would have come by then.
    assert ana.until(lambda state: state["hints"])["sequence"] == before + 1 and ana.state["waiting_for"] == []
    assert ben.state["waiting_for"] == [0, 2]


def test_hints_are_off_among_friends_until_the_host_allows_them(address):
    ana, ben = friends(address, "123pass")
    assert "not allowed hints" in ben.get("hint").error
    ana.do("rules", hints=True, move_seconds=60)
    assert ben.get("hint").json["moves"]


def test_a_name_must_be_one_that_others_can_tell_apart(address):
    [ana] = friends(address, people=1, start=False)
    guest = Visitor(address).follow(ana.id)
    refused = [
        "",
        " \u200b",
        "ana",
        "\uff21\uff2e\uff21",
        "A\u200bna",
        "you",
        "Human",
        "Greedy 2",
        "x" * 17,
        "\u202eBen",
        "a\x1b[2J",
    ]
    assert [guest.do("join", seat=1, name=name).status for name in refused] == [422] * len(refused)
    for seat, name in enumerate(["  น้ำ\tฝน ", "<b>{cards}</b>"], start=1):
        assert guest.do("join", seat=seat, name=name).status == 200
    assert [seat["name"] for seat in ana.until(lambda state: state["seats"][2]["person"])["seats"]] == [
        "Ana",
        "Greedy 1",
        "<b>{cards}</b>",
        "Greedy 2",
    ]


def test_the_host_hands_a_seat_to_a_bot_and_only_its_person_takes_it_back(address):
    ana, ben = friends(address, "123pass", players=13)
    ana.move()
    ben.hang_up()
    ana.until(lambda state: not state["seats"][1]["connected"])
    assert ana.do("away", seat=1, away=True).status == 200
    assert ana.until_asked()["table"]["passes"] == 1
    assert ana.do("away", seat=1, away=False).status == 403
    assert ben.follow().state["seats"][1]["away"] and ben.send({"kind": "pass", "slot": 0}).status == 403
    ben.do("away", seat=1, away=False)
    play_together([ana, ben])
    assert ana.get("hands/1/replay").json["people"][1]["missed"][0] == 0


def test_a_copy_of_a_command_that_arrives_late_does_not_undo_a_later_one(address):
    ana, ben = friends(address)
    for key, switched_on in [("1", True), ("2", False), ("1", True)]:
        assert ana.do("rules", hints=switched_on, move_seconds=60, key=f"ana{key}" * 4).status == 200
        assert ben.do("away", seat=1, away=switched_on, key=f"ben{key}" * 4).status == 200
    state = ana.follow().state
    assert not state["hints"] and not state["seats"][1]["away"]


@pytest.fixture
def time_is_up(monkeypatch):
    """A function that makes the latest deadline fall now. No other ever does."""
    timers = []

    def get_running_loop():
        def call_later(seconds, action):
            timers.append((loop, action))
            return loop.call_later(3600, action)

        loop = asyncio.get_running_loop()
        return SimpleNamespace(call_later=call_later)

    monkeypatch.setattr(room, "asyncio", SimpleNamespace(**vars(asyncio) | {"get_running_loop": get_running_loop}))
    return lambda: timers[-1][0].call_soon_threadsafe(timers[-1][1])


def test_nobody_holds_up_a_table_for_ever_not_even_the_host(address, game, time_is_up):
    ana, ben = friends(address, game, players=3)
    while ben.until(lambda state: state["prompt"] or state["waiting_for"])["prompt"]:
        ben.move()
    assert ben.state["deadline"] == pytest.approx(ben.state["now"] + 60, abs=30)
    time_is_up()  # Ana stays connected, and never answers.
    ben.play_the_hand()
    assert [seat["away"] for seat in ben.state["seats"][:2]] == [True, False]
    ana.do("away", seat=0, away=False)
    ben.do("next", after=1)  # Nor does she ask for the next hand.
    time_is_up()
    assert not ben.until(lambda state: state["number"] == 2)["seats"][0]["away"]


def test_a_table_that_everyone_has_left_waits_for_them(address, time_is_up):
    ana, ben = friends(address, "123pass")
    ben.hang_up()
    first_deadline = ana.state["deadline"]
    time_is_up()
    ana.until(lambda state: state["deadline"] > first_deadline)  # She has not chosen either, so nobody is held up.
    assert not any(seat["away"] for seat in ana.state["seats"]) and ana.state["table"]["passes"] == 0


def test_a_latecomer_is_dealt_into_the_next_hand_and_sees_nothing_of_this_one(address, game):
    ana, ben = friends(address, game, players=3)
    cai = Visitor(address).follow(ana.id)
    cai.do("join", seat=2, name="Cai")
    play_together([ana, ben])
    assert cai.get("hands/1/replay").status == 422 and not cards_in(list(map(json.loads, cai.follow().heard)))
    for person in (ana, ben):
        person.do("next", after=1)
    assert (
        cai.until(lambda state: state["stage"] == "playing")["number"] == 2 and cai.state["seats"][2]["name"] == "Cai"
    )


def test_someone_who_takes_a_seat_that_was_freed_in_mid_hand_is_not_shown_its_cards(address):
    ana, ben = friends(address, "123pass", players=3)
    assert [ana.do("remove", seat=1, name="Ben").status for _ in range(2)] == [200, 409]
    assert ben.until(lambda state: state["you"] is None)["stage"] == "seating" and ben.matches() == []
    cai = Visitor(address).follow(ana.id)
    cai.do("join", seat=1, name="Cai")
    ana.call("DELETE", f"matches/{ana.id}")  # Bots finish the hand for the newcomer, who is now the host.
    state = cai.until(lambda state: state["stage"] == "playing")
    assert state["number"] == 2 and state["is_host"] and cai.get("hands").json == []


def test_a_friend_may_deal_only_when_the_host_has_gone(address):
    ana, ben = friends(address, start=False)
    assert ben.do("start").status == 403
    ana.hang_up()
    ben.until(lambda state: state["you"] and not state["seats"][0]["connected"])
    assert ben.do("start").status == 200


def test_the_link_is_at_an_address_that_a_friend_can_reach(address, monkeypatch):
    [ana] = friends(address, people=1, start=False)
    assert ana.get("invitation").json["local_only"]

    def interface(text):
        return [SimpleNamespace(family=socket.AF_INET, address=text)]

    interfaces = {"lo": "127.0.0.1", "bridge": "172.17.0.1", "wifi": "192.168.7.9", "down": "10.1.1.1"}
    monkeypatch.setattr(invitations.psutil, "net_if_addrs", lambda: {k: interface(v) for k, v in interfaces.items()})
    monkeypatch.setattr(
        invitations.psutil, "net_if_stats", lambda: {k: SimpleNamespace(isup=k != "down") for k in interfaces}
    )
    found = invitations.invitation("ID", "0.0.0.0", "127.0.0.1:8123")
    assert [link["url"] for link in found["links"]] == [
        f"http://{ip}:8123/#/table/ID" for ip in ("192.168.7.9", "172.17.0.1")
    ]
    assert not found["local_only"] and found["links"][0]["qr"].startswith("data:image/svg+xml")
    assert invitations.invitation("ID", "0.0.0.0", "172.17.0.1:80")["links"][0]["url"].startswith(
        "http://172.17.0.1:80/"
    )
