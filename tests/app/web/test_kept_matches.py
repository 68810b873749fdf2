"""Matches outlast the tab and the server, and trouble with the database loses nothing else."""

import asyncio
import contextlib
import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from app.people import BENCHMARK, any_move
from app.web.serving import Visitor, friends, next_to_answer, play_together, serving
from baraha.errors import BarahaError
from baraha_app.web import match, store
from baraha_app.web.store import FILE_NAME, Store
from baraha_checkpoints import shipped_bots

SHOWN = ("question", "table", "prompt", "outcome", "you", "chosen")


def shown(state):
    return [state.get(key) for key in SHOWN] + [(seat["name"], seat["score"]) for seat in state["seats"]]


def back_at(address, visitor):
    return Visitor(address, visitor.cookie).follow(visitor.id)


def test_after_a_restart_friends_go_on_from_the_same_place_with_the_same_score(tmp_path, game):
    with serving(tmp_path) as address:
        everyone = friends(address, game, players=3)
        play_together(everyone)
        for person in everyone:
            person.do("next", after=1)
        for person in everyone:
            person.until(lambda state: state["number"] == 2)
        next_to_answer(everyone).move()  # In 1-2-3 Pass this leaves one choice made, and one to come.
        next_to_answer(everyone)
        before = [shown(person.follow().state) for person in everyone]
    with serving(tmp_path, seed=None) as address:
        everyone = [back_at(address, person) for person in everyone]
        assert [shown(person.state) for person in everyone] == before
        [listed] = everyone[1].matches()
        assert (listed["number"], listed["finished"], listed["seats"][0]["name"]) == (2, False, "Ana")
        play_together(everyone)
        assert [hand["number"] for hand in everyone[0].get("hands").json] == [1, 2]


@contextlib.contextmanager
def command_serving(folder):
    command = [sys.executable, "-m", "baraha_app", "serve", "--port", "0", "--data", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.kill()


def test_the_command_serves_the_benchmark_and_a_kill_loses_no_move_that_was_acknowledged(tmp_path):
    acknowledged, enough = {}, threading.Semaphore(0)

    def play(visitor):
        with contextlib.suppress(Exception):  # The server dies in the middle of something.
            while True:
                if visitor.until_asked()["outcome"]:
                    visitor.do("next", after=(number := visitor.state["number"]))
                    visitor.until(lambda state, number=number: state["number"] > number)
                    continue
                question = visitor.state["question"]
                if visitor.send(any_move(visitor.state["prompt"], random.Random(question))).status == 200:
                    acknowledged[visitor] = question
                    enough.release()
                visitor.until(lambda state, question=question: state["question"] != question or not state["prompt"])

    with command_serving(tmp_path) as (server, address):
        with pytest.raises(BarahaError, match="another baraha serve is using"):
            Store(tmp_path)
        times, _ = asyncio.run(BENCHMARK["measure"](int(address.split(":")[2][:-1]), "123pass", 2, 0.01, 1))
        assert times
        players = [
            threading.Thread(target=play, args=[Visitor(address).open(game)]) for game in ("1234", "123pass") * 2
        ]
        for player in players:
            player.start()
        assert all(enough.acquire(timeout=60) for _ in range(60))
        server.kill()
        for player in players:
            player.join()

    def order(question):
        number, moves, *race = question.split(".")
        return int(number), int(moves), bool(race)

    with serving(tmp_path) as address:
        for visitor, question in acknowledged.items():
            assert order(back_at(address, visitor).until_asked()["question"]) > order(question)


def test_a_browser_sees_only_its_own_matches(address):
    mine, other = Visitor(address).open(), Visitor(address)
    assert [listed["id"] for listed in mine.matches()] == [mine.id] and other.matches() == []
    assert "gone" in other.follow(mine.id).state
    assert other.get("hands").status == other.do("finish").status == 404
    other.call("DELETE", f"matches/{mine.id}")
    assert len(mine.matches()) == 1
    assert Visitor(address, "baraha=short").call("GET", "matches").status == 403


def test_a_finished_match_is_listed_with_its_hands_and_goes_when_its_last_person_deletes_it(tmp_path):
    with serving(tmp_path) as address:
        ana, ben = friends(address, players=2)
        play_together([ana, ben])
        for person in (ana, ben):
            person.do("next", after=1)
        ana.do("finish")
    with serving(tmp_path) as address:
        ana, ben = (back_at(address, person) for person in (ana, ben))
        assert ben.state["stage"] == "finished" and ben.matches()[0]["finished"]
        assert {person.get("hands").json[0]["result"] for person in (ana, ben)} in ({"won", "lost"}, {"shared"})
        assert ben.get("hands/1/review").status == 200 and ben.get("hands/2/replay").status == 422
        for _ in range(2):
            assert ana.call("DELETE", f"matches/{ana.id}").status == 200
        assert ana.matches() == [] and ana.get("hands/1/replay").status == 403
        assert ben.matches()[0]["seats"][0]["name"] == "Ana"
        ben.call("DELETE", f"matches/{ben.id}")
    with contextlib.closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        assert not [
            row for table in ("matches", "members", "hands") for row in database.execute(f"SELECT * FROM {table}")
        ]


def test_a_full_disk_refuses_the_move_in_plain_words_and_the_match_goes_on_once_there_is_room(tmp_path, monkeypatch):
    opened, open_database = [], store._open
    monkeypatch.setattr(store, "_open", lambda path: opened.append(open_database(path)) or opened[-1])
    with serving(tmp_path) as address:
        visitor = Visitor(address).open("123pass", players=13)
        visitor.until_asked()
        visitor.get("hands")
        opened[0].execute("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk.
        refusals = (visitor.ask_for_table() for _ in range(50))
        assert "disk is full" in next(answer for answer in refusals if answer.status == 507).error
        while not (state := visitor.until_asked())["trouble"]:
            if state["outcome"]:
                pytest.fail("the hand ended without needing room")
            if (answer := visitor.send(any_move(state["prompt"], random.Random(0)))).status == 507:
                assert "disk is full" in answer.error
                break
            visitor.until(lambda now, state=state: now["question"] != state["question"] or not now["prompt"])
        assert shown(visitor.follow().state) == shown(state)
        opened[0].execute("PRAGMA max_page_count = 1000000")
        visitor.do("retry")
        visitor.until(lambda state: not state["trouble"])
        visitor.play_the_hand()
        assert visitor.get("hands/1/replay").status == 200


@pytest.fixture(scope="module")
def twenty_matches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    with serving(folder) as address:
        visitor = Visitor(address)
        for _ in range(20):
            visitor.ask_for_table()
    return visitor, (folder / FILE_NAME).read_bytes()


def with_a_page_spoiled(content):
    page = content.rindex(b'"settings"') // 4096 * 4096
    return content[:page] + b"\xff" * 4096 + content[page + 4096 :]


@pytest.mark.parametrize(
    ("damage", "least"),
    [(with_a_page_spoiled, 14), (lambda content: content[:-4096], 14), (lambda content: b"no database" * 999, 0)],
    ids=["a bad page", "cut short", "all lost"],
)
def test_a_damaged_database_is_set_aside_and_what_can_be_read_is_rescued(
    tmp_path, twenty_matches, damage, least, capsys
):
    visitor, content = twenty_matches
    (tmp_path / FILE_NAME).write_bytes(damage(content))
    with serving(tmp_path) as address:
        visitor = Visitor(address, visitor.cookie)
        lobby = visitor.call("GET", "matches").json
        assert least <= len(lobby["matches"]) < 20 and f"damaged. {len(lobby['matches'])} match" in lobby["notice"]
        assert all(visitor.follow(listed["id"]).state["prompt"] for listed in lobby["matches"][:2])
        assert visitor.ask_for_table().status == 200
    assert (tmp_path / "matches-damaged-1.sqlite3").read_bytes() == damage(content)
    assert "matches-damaged-1" in capsys.readouterr().err


def test_one_damaged_match_is_named_and_can_be_deleted_and_the_others_open(tmp_path, twenty_matches):
    visitor, content = twenty_matches
    (tmp_path / FILE_NAME).write_bytes(content)
    with contextlib.closing(sqlite3.connect(tmp_path / FILE_NAME)) as database, database:
        database.execute("UPDATE matches SET record = substr(record, 50) WHERE rowid = 20")
    with serving(tmp_path) as address:
        visitor = Visitor(address, visitor.cookie)
        damaged, whole, *_ = visitor.matches()
        assert damaged["damaged"] and "damaged" in visitor.follow(damaged["id"]).state["gone"]
        assert visitor.follow(whole["id"]).state["prompt"]
        visitor.call("DELETE", f"matches/{damaged['id']}")
        assert len(visitor.matches()) == 19


@pytest.mark.parametrize(
    ("pragma", "cause"), [("user_version = 2", "version 2.*upgrade"), ("application_id = 7", "other program")]
)
def test_a_database_that_is_not_this_releases_is_refused_and_left_alone(tmp_path, twenty_matches, pragma, cause):
    (tmp_path / FILE_NAME).write_bytes(twenty_matches[1])
    with contextlib.closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        database.execute(f"PRAGMA {pragma}")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(BarahaError, match=cause):
        Store(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_match_whose_bot_file_has_gone_says_so_and_goes_on_with_that_file_or_another_bot(tmp_path):
    path = str(shutil.copy(shipped_bots("123pass-v0")["champion"], tmp_path / "mine.onnx"))
    with serving(tmp_path, [path]) as address:
        visitor = Visitor(address).open("123pass", players=13, bots=["Mine"])
        visitor.hang_up()
    (tmp_path / "elsewhere").mkdir()
    moved = shutil.move(path, tmp_path / "elsewhere")

    def one_pass(address):
        again = back_at(address, visitor)
        passes = again.state["table"]["passes"]
        again.move()
        again.until(lambda state: state["table"]["passes"] > passes or state["trouble"])
        return again

    with serving(tmp_path, [moved]) as address:
        assert not one_pass(address).state["trouble"]
    with serving(tmp_path) as address:
        again = back_at(address, visitor)
        again.send({"kind": "pass", "slot": 0})
        assert "The bot Mine is not on this server" in again.until(lambda state: state["trouble"])["trouble"]["text"]
        again.do("replace")
        assert again.until(lambda state: not state["trouble"] and state["prompt"])["table"]["passes"] >= 2


def test_past_a_limit_nothing_is_thrown_away_and_the_new_thing_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_MATCHES_A_BROWSER", 1)
    monkeypatch.setattr(store, "MOST_MATCHES", 2)
    monkeypatch.setattr(match, "MOST_HANDS", 1)
    with serving(tmp_path) as address:
        first, second = Visitor(address).open(players=2), Visitor(address)
        assert "You have 1 matches kept" in first.ask_for_table().error
        assert second.ask_for_table().status == 200 and "This server keeps" in Visitor(address).ask_for_table().error
        first.play_the_hand()
        assert "End this one" in first.do("next", after=1).error and len(first.matches()) == 1


def test_the_example_of_version_1_opens_as_it_did(tmp_path):
    stored = Path(__file__).parents[2] / "promises" / "stored" / "matches-1"
    shutil.copy(stored / FILE_NAME, tmp_path)
    with serving(tmp_path, seed=None) as address:
        for example in json.loads((stored / "shown.json").read_text(encoding="utf-8")):
            visitor = Visitor(address, example["cookie"]).follow(example["id"])
            for table in filter(None, [visitor.state.get("table"), example["shown"][1]]):
                table.pop("shout", None)  # It is not stored, and other tests shorten it.
            assert json.loads(json.dumps(shown(visitor.state))) == example["shown"]
            assert visitor.get("hands").json == example["hands"] and visitor.get("hands/1/review").status == 200
