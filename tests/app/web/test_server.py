import random
import re
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from app.people import any_move
from baraha.errors import BarahaError
from baraha.play.replay import parse_replay
from baraha_app.web.live import LiveMatches
from baraha_app.web.menu import Menu
from baraha_app.web.routes import STATIC, make_app
from baraha_app.web.server import run_server
from baraha_checkpoints import shipped_bots

ORIGIN = "http://127.0.0.1:8123"


def client_of(menu=None, **settings):
    return TestClient(make_app(menu or Menu(), seed=2, **settings), base_url=ORIGIN)


@pytest.fixture(scope="module")
def client():
    with client_of() as client:
        yield client


def open_match(client, game="1234", **table):
    return client.post("/api/matches", json={"game": game, "bots": ["greedy"], **table})


def send(client, state, move):
    return client.post(f"/api/matches/{state['id']}/moves", json={"turn": state["turn"], "move": move})


def resume(client, state):
    return client.get(f"/api/matches/{state['id']}")


def test_a_hand_is_played_saved_and_followed_by_another(client, game):
    state, chance = open_match(client, game).json(), random.Random(0)
    assert client.get(f"/api/matches/{state['id']}/replay").status_code == 422  # It would show every card.
    while state["prompt"]:
        state = send(client, state, any_move(state["prompt"], chance)).json()
        assert resume(client, state).json() == state | {"steps": []}
    replay = parse_replay(client.get(f"/api/matches/{state['id']}/replay").content)
    assert len(list(replay.play(replay.dealt()))) == len(replay.moves)
    assert client.post(f"/api/matches/{state['id']}/deals", json={"turn": state["turn"]}).json()["number"] == 2


def test_a_move_sent_many_times_at_once_is_made_once(client):
    state = open_match(client, "123pass", players=13).json()
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: send(client, state, {"kind": "pass", "slot": 0}), range(6)))
    assert sorted(answer.status_code for answer in answers) == [200, *[409] * 5]
    assert resume(client, state).json()["table"]["passes"] == 1


@pytest.mark.parametrize(
    "move",
    [
        {},
        {"kind": "draw", "count": 1},
        {"kind": "pass", "slot": 4},
        {"kind": "pass", "slot": "0"},
        {"kind": "pass", "slot": 0, "false_starts": -1},
        {"kind": "slap", "seconds": -0.1},
    ],
)
def test_a_malformed_move_changes_nothing(client, move):
    state = open_match(client, "123pass").json()
    answer = send(client, state, move)
    assert answer.status_code == 422 and answer.json()["error"]
    assert resume(client, state).json() == state | {"steps": []}


def test_a_refused_play_is_an_answer_and_uses_up_no_turn(client):
    state = open_match(client).json()
    assert "by choice" in send(client, state, {"kind": "drop"}).json()["refused"]
    assert resume(client, state).json()["turn"] == state["turn"]


@pytest.mark.parametrize(
    "table",
    [
        {"bots": ["bot.onnx"]},
        {"bots": ["this:d"]},
        {"game": "this:d"},
        {"players": 6},
        {"players": True},
        {"speed": "warp"},
        {"bots": ["greedy"] * 4},
        {"seed": 1},
    ],
)
def test_only_what_is_on_the_menu_can_be_asked_for(client, table, capsys):
    assert open_match(client, **table).status_code == 422
    assert capsys.readouterr().out == ""  # Importing `this` would have printed.


def test_a_bot_file_named_at_the_start_is_offered_for_its_own_game_without_its_path(tmp_path):
    (tmp_path / "my-run").mkdir()
    path = shutil.copy(shipped_bots("123pass-v0")["champion"], tmp_path / "my-run" / "bot.onnx")
    client = client_of(Menu([str(path)]))
    menu = client.get("/api/games")
    assert {game["name"]: "My-run" in game["bots"] for game in menu.json()} == {"1234": False, "123pass": True}
    answer = open_match(client, "123pass", bots=["My-run", "greedy"])
    assert [player["name"] for player in answer.json()["players"]] == ["You", "My-run", "Greedy 1", "Greedy 2"]
    assert tmp_path.name not in menu.text + answer.text
    assert open_match(client, "123pass", bots=[str(path)]).status_code == 422
    with pytest.raises(BarahaError, match="no such file"):
        Menu([str(tmp_path / "missing.onnx")])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": ORIGIN, "sec-fetch-site": "same-origin"}, 200),
        ({"host": "localhost:8123"}, 200),
        ({"host": "[::1]:8123"}, 200),
        ({"host": "cards.example"}, 400),
        ({"host": "localhost.cards.example"}, 400),
        ({"host": "cards.example@localhost"}, 400),
        ({"host": "192.0.2.7:8123"}, 400),
        ({"origin": "http://cards.example"}, 403),
        ({"origin": "http://127.0.0.1:9999"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers, status):
    assert client.get("/api/games", headers=headers).status_code == status
    assert client.post("/api/matches", json={"game": "1234", "bots": ["greedy"]}, headers=headers).status_code == status


def test_a_link_from_another_site_may_open_the_page(client):
    page = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"})
    assert page.status_code == 200 and "default-src 'self'" in page.headers["content-security-policy"]


def test_a_server_open_to_the_network_answers_to_addresses_but_not_to_strange_names():
    client = client_of(address="0.0.0.0")
    assert client.get("/", headers={"host": "192.0.2.7:8123"}).status_code == 200
    assert client.get("/", headers={"host": "cards.example"}).status_code == 400


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(("size", "status"), [(65_536, 200), (65_537, 413)])
def test_bodies_over_64_kb_are_refused(client, size, status, declared):
    body = b'{"game": "1234", "bots": ["greedy"]}'.ljust(size)
    content = body if declared else iter([body[:40_000], body[40_000:]])
    answer = client.post("/api/matches", content=content, headers={"content-type": "application/json"})
    assert answer.status_code == status


def test_matches_are_capped_and_idle_ones_expire():
    now = [0]
    client = client_of(matches=LiveMatches(most=2, idle_seconds=100, clock=lambda: now[0]))
    idle, played = open_match(client).json(), open_match(client).json()
    assert open_match(client).status_code == 503
    now[0] = 60
    assert resume(client, played).status_code == 200
    now[0] = 120
    assert (resume(client, idle).status_code, resume(client, played).status_code) == (404, 200)
    assert (open_match(client).status_code, open_match(client).status_code) == (200, 503)
    client.delete(f"/api/matches/{played['id']}")
    assert (resume(client, played).status_code, open_match(client).status_code) == (404, 200)


def test_the_page_names_no_other_host():
    texts = [path.read_text(encoding="utf-8") for path in STATIC.rglob("*.*")]
    assert {address for text in texts for address in re.findall(r"\w+://[^\s\"']+", text)} == {
        "http://www.w3.org/2000/svg"  # the name of a namespace, and never fetched
    }


def test_a_port_in_use_is_a_plain_mistake():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(BarahaError, match="try another --port"):
        run_server("127.0.0.1", taken.getsockname()[1], [], None)


def test_a_bot_keeps_its_name_from_the_menu_to_the_replay(tmp_path):
    paths = [tmp_path / name for name in ("a/final.onnx", "b/final.onnx", "c/random.onnx")]
    for path in paths:
        path.parent.mkdir()
        shutil.copy(shipped_bots("1234-v0")["champion"], path)
    client, names = client_of(Menu(list(map(str, paths)))), ["Final (b)", "Random (c)", "Random"]
    assert {"Final (a)", *names} <= set(client.get("/api/games").json()[0]["bots"])
    state = open_match(client, bots=names).json()
    while state["prompt"]:
        state = send(client, state, any_move(state["prompt"], random.Random(0))).json()
    assert sorted(client.get(f"/api/matches/{state['id']}/replay").json()["names"]) == sorted(["Human", *names])
