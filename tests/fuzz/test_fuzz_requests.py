"""Requests to the browser's table, made in this process with no socket."""

import contextlib
import json
import random
import secrets
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from app.people import any_move
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app
from baraha_app.web.store import Store
from fuzz.inputs import changed, mistyped, saved, texts, values

TABLE = {"game": "123pass", "players": 3, "bots": ["greedy", "random"], "speed": "sharp", "key": "k" * 16}
COMMANDS = [
    {"do": "join", "seat": 1, "name": "Ben"},
    {"do": "rules", "hints": True, "move_seconds": 30},
    {"do": "away", "seat": 0, "away": True},
    {"do": "remove", "seat": 0, "name": "Ana"},
    {"do": "next", "after": 1},
    *({"do": name} for name in ("start", "retry", "replace", "finish")),
]
HEADERS = {
    "host": "localhost:8123",
    "origin": "http://localhost:8123",
    "content-length": "0",
    "sec-fetch-site": "same-origin",
}
MOVE_KEYS = ["cards", "way", "count", "slot", "watch", "seconds", "false_starts"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        contextlib.closing(Store(tmp_path_factory.mktemp("kept"))) as store,
        TestClient(make_app(Menu(), store, seed=2), base_url="http://localhost:8123") as client,
    ):
        client.get("/api/games")  # for its cookie
        yield client


def post(client, path, content):
    return client.post(path, content=content, headers={"content-type": "application/json"})


def is_refusal(answer):
    assert answer.status_code < 500
    assert answer.status_code < 400 or answer.json()["error"].strip()
    return answer.status_code >= 400


@contextlib.contextmanager
def table(client, **asked):
    opened = client.post("/api/matches", json={"bots": ["greedy"], "key": secrets.token_hex(8), **asked})
    match = f"/api/matches/{opened.json()['id']}"
    try:
        yield match
    finally:
        client.delete(match)


def state_of(client, match):
    """Once the person is asked, or the hand is over."""
    with client.websocket_connect(f"ws://localhost:8123{match}/feed") as feed:
        while not ((state := feed.receive_json()).get("prompt") or state.get("outcome")):
            pass
    return {key: state[key] for key in ("question", "number", "table", "prompt")}


@given((changed(TABLE, ["friends", "name", "pace"]) | values).map(json.dumps).flatmap(saved))
def test_any_table_is_opened_or_refused(client, content):
    if not is_refusal(answer := post(client, "/api/matches", content)):
        assert answer.json()["id"] in client.get("/api/matches").text
        client.delete(f"/api/matches/{answer.json()['id']}")


@settings(max_examples=settings().max_examples // 3)
@given(st.sampled_from(["1234", "123pass"]), st.integers(0, 99), st.data())
def test_any_move_is_made_or_changes_nothing(client, game, seed, data):
    rng = random.Random(seed)
    with table(client, game=game) as match:
        for _ in range(data.draw(st.integers(1, 8))):
            state = state_of(client, match)
            body = {"do": "next", "after": state["number"]}
            if state["prompt"]:
                body = {"do": "move", "question": state["question"], "move": any_move(state["prompt"], rng)}
            if is_refusal(post(client, f"{match}/commands", json.dumps(data.draw(changed(body, MOVE_KEYS))))):
                assert state_of(client, match) == state
                assert not is_refusal(post(client, f"{match}/commands", json.dumps(body)))
            assert state_of(client, match)["question"] != state["question"]


@given(st.lists(st.sampled_from(COMMANDS).flatmap(lambda command: st.just(command) | changed(command)), max_size=6))
def test_any_commands_among_friends_are_done_or_refused(client, commands):
    with table(client, game="1234", friends=True, name="Ana") as match:
        for command in commands:
            is_refusal(post(client, f"{match}/commands", json.dumps(command)))


@given(
    st.sampled_from(["GET", "POST", "DELETE", "PUT"]),
    st.sampled_from(["/{}", "/js/{}", "/api/{}", "/api/matches/{}", "/api/matches/{}/hands/1/replay"]),
    texts,
)
def test_any_path_is_answered(client, method, route, name):
    is_refusal(client.request(method, route.format(quote(name, errors="surrogatepass"))))


def test_a_length_of_thousands_of_digits_is_too_large(client):
    assert client.get("/api/games", headers={"content-length": "9" * 5000}).status_code == 413


@given(st.sampled_from(sorted(HEADERS)), st.data())
def test_any_header_is_answered(client, name, data):
    value = data.draw(mistyped(HEADERS[name], texts | st.sampled_from("[]:@#%"))).encode(errors="replace")
    is_refusal(client.get("/api/games", headers=HEADERS | {name: value}))
