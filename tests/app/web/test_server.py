"""The API for one person, and what the server refuses."""

import asyncio
import itertools
import re
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus

import baraha_app
from app.web.serving import Visitor, serving
from baraha.errors import BarahaError
from baraha.play.replay import sound_replay
from baraha_app.web import room, rooms
from baraha_app.web.feed import Feed
from baraha_app.web.menu import Menu
from baraha_app.web.server import run_server
from baraha_checkpoints import shipped_bots


@pytest.fixture
def visitor(address):
    return Visitor(address)


def test_a_hand_is_played_saved_and_followed_by_another(visitor, game):
    visitor.open(game)
    assert [visitor.get(f"hands/1/{part}").status for part in ("replay", "review")] == [422, 422]  # They show all.
    visitor.play_the_hand()
    assert sound_replay(visitor.get("hands/1/replay").text.encode()).people[0].seat == visitor.state["you"]
    assert [visitor.do("next", after=1).status for _ in range(2)] == [200, 409]
    assert visitor.until(lambda state: state["number"] == 2)["first_step"] == 0
    assert [hand["number"] for hand in visitor.get("hands").json] == [1] and visitor.get("hands/2/review").status == 422


def test_a_page_that_comes_back_gets_the_steps_that_it_missed_and_a_new_one_gets_the_log(visitor):
    visitor.open("123pass", players=13).until_asked()
    for _ in range(2):
        visitor.move()
        visitor.until_asked()
    missed, afresh = visitor.follow(query="?hand=1&steps=2").state, visitor.follow().state
    assert (len(missed["steps"]), missed["log"]) == (1, None)
    assert afresh["steps"] == [] and sum(line.startswith("You pass") for line in afresh["log"]) == 2


def test_a_page_that_does_not_read_its_messages_is_hung_up_on():
    feed = Feed("browser")
    for number in range(600):
        feed.tell({"stage": "seating", "number": number}, host=None)
    assert asyncio.run(feed.next_message()) is None


def test_a_request_sent_many_times_at_once_is_carried_out_once(visitor):
    with ThreadPoolExecutor(6) as pool:
        opened = pool.map(lambda _: visitor.ask_for_table("123pass", players=13, key="k" * 16).json["id"], range(6))
        [match_id] = set(opened)
        visitor.follow(match_id)
        answers = list(pool.map(lambda _: visitor.send({"kind": "pass", "slot": 0}), range(6)))
    assert sorted(answer.status for answer in answers) == [200, *[409] * 5] and len(visitor.matches()) == 1
    assert visitor.follow().until_asked()["table"]["passes"] == 1


def test_a_malformed_or_refused_move_changes_nothing(visitor):
    before = visitor.open("123pass").until_asked()["question"]
    malformed = [
        {},
        {"kind": "draw", "count": 1},
        {"kind": "pass", "slot": 4},
        {"kind": "pass", "slot": "0"},
        {"kind": "pass", "slot": 0, "false_starts": -1},
        {"kind": "slap", "seconds": -0.1},
    ]
    assert all(visitor.send(move).status == 422 for move in malformed)
    assert "no pile yet" in visitor.send({"kind": "slap"}).error
    assert visitor.follow().state["prompt"] and visitor.state["question"] == before


def test_only_what_is_on_the_menu_can_be_asked_for(visitor, capsys):
    tables = [
        {"bots": ["bot.onnx"]},
        {"bots": ["this:d"]},
        {"game": "this:d"},
        {"players": 6},
        {"players": True},
        {"speed": "warp"},
        {"bots": ["greedy"] * 4},
        {"seed": 1},
    ]
    assert [visitor.ask_for_table(**table).status for table in tables] == [422] * len(tables)
    assert capsys.readouterr().out == "" and visitor.matches() == []  # Importing `this` would have printed.


def test_the_menu_has_three_levels_and_says_what_each_opponent_is(visitor):
    for game in visitor.call("GET", "games").json:
        assert [bot["name"] for bot in game["bots"] if bot["group"] == "Levels"] == ["Beginner", "Casual", "Champion"]
        abouts = [bot["about"] for bot in game["bots"] if not bot["name"].startswith("Champion-")]
        assert len(set(abouts)) == len(abouts) > 5


def test_a_position_is_tried_again_with_the_same_view_and_is_not_kept(visitor):
    opening = visitor.open(players=2).until_asked()
    visitor.play_the_hand()
    hand = visitor.get("hands/1/review").json
    asked = {"replay": hand["replay"], "key": "k" * 16}
    assert visitor.call("POST", "practices", asked | {"moves_made": len(hand["frames"])}).status == 422
    again = visitor.follow(visitor.call("POST", "practices", asked | {"moves_made": 0}).json["id"], "?hand=0").state
    assert all(again[key] == opening[key] for key in ("table", "prompt", "seats", "you")) and again["steps"] == []
    visitor.play_the_hand()
    assert visitor.get("hands/1/replay").json["deck"] != hand["replay"]["deck"] and len(visitor.matches()) == 1


def test_a_file_that_is_no_replay_is_called_that(visitor):
    for content in (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), b'{"name": "a package", "version": "1.0"}'):
        assert visitor.call("POST", "reviews", content).error == "That file is not a Baraha replay."


def test_a_hand_to_watch_has_the_speed_that_was_chosen(visitor):
    hand = visitor.call("POST", "watches", {"game": "123pass", "bots": ["greedy"], "speed": "relaxed"}).json
    assert hand["replay"]["options"]["looking_median"] == 1.0


def copy_of(bot, game, path):
    path.parent.mkdir(exist_ok=True)
    return str(shutil.copy(shipped_bots(f"{game}-v0")[bot], path))


def test_a_bot_file_is_offered_for_its_own_game_without_its_path_and_keeps_its_name(tmp_path):
    names = ("a/final.onnx", "b/final.onnx", "c/random.onnx", "my-run/bot.onnx")
    paths = [copy_of("champion", "1234", tmp_path / name) for name in names]
    with serving(tmp_path, paths) as address:
        visitor, chosen = Visitor(address), ["Final (b)", "Random (c)", "Random", "My-run"]
        offered = [{bot["name"] for bot in game["bots"]} for game in visitor.call("GET", "games").json]
        assert {"Final (a)", *chosen} <= offered[0] and "My-run" not in offered[1]
        visitor.open(players=5, bots=chosen).play_the_hand()
        assert sorted(visitor.get("hands/1/replay").json["names"]) == sorted(["Human", *chosen])
        assert tmp_path.name not in "".join(visitor.heard)
        assert visitor.ask_for_table(bots=paths[:1]).status == 422
    with pytest.raises(BarahaError, match="no such file"):
        Menu([str(tmp_path / "missing.onnx")])


def test_a_served_bot_file_that_is_replaced_stays_the_same_bot_at_every_table_size(tmp_path):
    path = copy_of("champion", "1234", tmp_path / "mine.onnx")
    with serving(tmp_path, [path]) as address:
        Path(path).write_bytes(b"half-written by a training run")
        for players in (2, 5):
            visitor = Visitor(address).open(players=players, bots=["Mine"])
            champions = Visitor(address).open(players=players, bots=["Champion"])
            for table in (visitor, champions):
                table.play_the_hand()
            assert visitor.get("hands/1/replay").json["moves"] == champions.get("hands/1/replay").json["moves"]


class Unwell:
    """Raises once, and then hangs until it is let go."""

    let_go, calls = threading.Event(), itertools.count()

    def act(self, observation):
        if (call := next(self.calls)) == 0:
            raise RuntimeError("a secret path")
        self.let_go.wait(60 * (call == 1))
        return int(observation["action_mask"].argmax())


def test_a_bot_that_raises_or_hangs_holds_up_its_own_match_alone_and_can_be_replaced(
    game, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(room, "SLOW_BOT_SECONDS", 0.1)
    monkeypatch.setattr(Unwell, "let_go", threading.Event())
    monkeypatch.setattr(Unwell, "calls", itertools.count())
    monkeypatch.setattr("baraha.Unwell", Unwell, raising=False)
    with serving(tmp_path, ["baraha:Unwell"]) as address:
        visitor = Visitor(address).open(game, players=3, bots=["Baraha:Unwell"])
        while game == "1234" and not visitor.until_asked()["trouble"]:
            visitor.move()
        visitor.until(lambda state: state["trouble"] and "failed to move" in state["trouble"]["text"])
        visitor.do("retry")
        visitor.until(lambda state: state["trouble"] and "long time" in state["trouble"]["text"])
        assert Visitor(address).open(game).play_the_hand()["outcome"]
        while visitor.state["trouble"]:
            visitor.do("replace")
            visitor.until(lambda state: not state["trouble"])
        Unwell.let_go.set()
        while not visitor.until(lambda state: state["prompt"] or state["outcome"])["outcome"]:
            visitor.move()
        visitor.do("next", after=1)
        names = [seat["name"] for seat in visitor.until(lambda state: state["number"] == 2)["seats"]]
        assert any(name.startswith("Champion") for name in names)
    assert "a secret path" in capsys.readouterr().err and "secret" not in "".join(visitor.heard)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"sec-fetch-site": "same-origin"}, 200),
        ({"host": "localhost:8123"}, 200),
        ({"host": "localhost:8123", "origin": "http://localhost:8123"}, 200),
        ({"host": "[::1]:8123"}, 200),
        ({"host": "cards.example"}, 400),
        ({"host": "localhost.cards.example"}, 400),
        ({"host": "cards.example@localhost"}, 400),
        ({"host": "192.0.2.7:8123"}, 400),
        ({"origin": "http://cards.example"}, 403),
        ({"origin": "http://127.0.0.1:9"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(visitor, headers, status):
    assert visitor.call("GET", "games", headers=headers).status == status
    assert visitor.call("POST", "matches", {"game": "1234", "key": "k" * 16}, headers).status == status


def test_another_site_cannot_listen_to_a_table(visitor):
    visitor.open().follow(headers={"origin": visitor.address.rstrip("/")})
    with pytest.raises(InvalidStatus, match="403"):
        visitor.follow(headers={"origin": "http://cards.example"})


def test_a_link_from_another_site_may_open_the_page(visitor):
    assert (
        visitor.call("GET", "/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}).status == 200
    )


def test_a_server_open_to_the_network_answers_to_addresses_but_not_to_strange_names(tmp_path):
    with serving(tmp_path, listening="0.0.0.0") as address:
        statuses = [
            Visitor(address).call("GET", "/", headers={"host": host}).status
            for host in ("192.0.2.7:8123", "cards.example")
        ]
    assert statuses == [200, 400]


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(("size", "status"), [(65_536, 200), (65_537, 413)])
def test_bodies_over_64_kb_are_refused(visitor, size, status, declared):
    body = b'{"game": "1234", "bots": ["greedy"], "key": "kkkkkkkkkkkkkkkk"}'.ljust(size)
    assert visitor.call("POST", "matches", body if declared else iter([body[:40_000], body[40_000:]])).status == status


def test_open_matches_are_capped_and_one_that_nobody_has_open_makes_way_and_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr(rooms, "MOST_OPEN", 2)
    with serving(tmp_path) as address:
        first, second, third = (Visitor(address) for _ in range(3))
        before = first.open().move()["table"]
        second.open()
        assert third.ask_for_table().status == 503
        first.hang_up()
        while third.ask_for_table().status == 503:  # until the server has heard of that
            pass
        assert first.follow().state["table"] == before


def test_the_page_names_no_other_host():
    paths = Path(baraha_app.__path__[0]).glob("**/static/**/*.*")
    texts = [path.read_text(encoding="utf-8") for path in paths]
    assert {address for text in texts for address in re.findall(r"\w+://[^\s\"']+", text)} == {
        "http://www.w3.org/2000/svg"  # the name of a namespace, and never fetched
    }


def test_a_port_in_use_is_a_plain_mistake(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(BarahaError, match="try another --port"):
        run_server("127.0.0.1", taken.getsockname()[1], [], None, tmp_path)
