"""Requests to the browser's table, made in this process with no socket."""

import json
import random
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from app.people import any_move
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app
from fuzz.inputs import changed, mistyped, saved, texts, values

TABLE = {"game": "123pass", "players": 3, "bots": ["greedy", "random"], "speed": "sharp"}
HEADERS = {
    "host": "localhost:8123",
    "origin": "http://localhost:8123",
    "content-length": "0",
    "sec-fetch-site": "same-origin",
}
MOVE_KEYS = ["cards", "way", "count", "slot", "watch", "seconds", "false_starts"]


@pytest.fixture(scope="module")
def client():
    with TestClient(make_app(Menu(), seed=2), base_url="http://localhost:8123") as client:
        yield client


def post(client, path, content):
    return client.post(path, content=content, headers={"content-type": "application/json"})


def is_refusal(answer):
    assert answer.status_code < 500
    assert answer.status_code < 400 or answer.json()["error"].strip()
    return answer.status_code >= 400


@given((changed(TABLE) | values).map(json.dumps).flatmap(saved))
def test_any_table_is_opened_or_refused(client, content):
    if not is_refusal(answer := post(client, "/api/matches", content)):
        assert answer.json()["number"] == 1
        client.delete(f"/api/matches/{answer.json()['id']}")


@settings(max_examples=settings().max_examples // 3)
@given(st.sampled_from(["1234", "123pass"]), st.integers(0, 99), st.data())
def test_any_move_is_made_or_changes_nothing(client, game, seed, data):
    state, chance = (
        post(client, "/api/matches", json.dumps({"game": game, "bots": ["greedy"]})).json(),
        random.Random(seed),
    )
    match = f"/api/matches/{state['id']}"
    try:
        for _ in range(data.draw(st.integers(1, 8))):
            move = {"move": any_move(state["prompt"], chance)} if state["prompt"] else {}
            path, body = f"{match}/{'moves' if move else 'deals'}", {"turn": state["turn"], **move}
            answer = post(client, path, json.dumps(data.draw(changed(body, MOVE_KEYS))))
            if is_refusal(answer) or "refused" in answer.json():
                assert client.get(match).json() == state | {"steps": []}
                answer = post(client, path, json.dumps(body))
            assert answer.json()["turn"] == state["turn"] + 1
            state = answer.json()
    finally:
        client.delete(match)


@given(
    st.sampled_from(["GET", "POST", "DELETE", "PUT"]),
    st.sampled_from(["/{}", "/js/{}", "/api/{}", "/api/matches/{}", "/api/matches/{}/replay"]),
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
