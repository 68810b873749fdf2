"""A server for a test, and visitors who use its API as the page does."""

import contextlib
import functools
import http.client
import json
import random
import secrets
import socket
import threading
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import uvicorn
from websockets.sync.client import connect

from app.people import any_move
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app
from baraha_app.web.server import server_config
from baraha_app.web.store import Store

SEED = 6  # The person opens in 1234, so the first position does not depend on the bots.
PATIENCE = 60  # seconds; generous, since the machine may be busy
usual_menu = functools.cache(Menu)


@contextlib.contextmanager
def serving(folder, bots=(), port=0, seed=SEED, listening="127.0.0.1", wrap=lambda app: app):
    """A server in this process, so that it starts at once. Gives its address.

    It always listens on loopback. `listening` is only what the app is told.
    """
    menu = Menu(bots) if bots else usual_menu()
    with contextlib.closing(Store(folder)) as store, socket.create_server(("127.0.0.1", port)) as listener:
        server = uvicorn.Server(server_config(wrap(make_app(menu, store, listening, seed))))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while not server.started and thread.is_alive():
                time.sleep(0.005)
            yield address
        finally:
            server.should_exit = True
            thread.join()


class Answer(NamedTuple):
    status: int
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        return self.json["error"]


class Visitor:
    """One browser. `heard` has every text that the server has sent it."""

    def __init__(self, address, cookie=None):
        self.address = address
        self.cookie = cookie or f"baraha={secrets.token_urlsafe(32)}"
        self.heard = []
        self.id = self.feed = self.state = None

    def call(self, method, path, body=None, headers=None):
        content = json.dumps(body) if isinstance(body, dict) else body
        headers = {"cookie": self.cookie, "content-type": "application/json", **(headers or {})}
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE)) as server:
            server.request(method, path if path.startswith("/") else f"/api/{path}", content, headers)
            response = server.getresponse()
            self.heard.append(response.read().decode())
        return Answer(response.status, self.heard[-1])

    def get(self, part):
        return self.call("GET", f"matches/{self.id}/{part}")

    def matches(self):
        return self.call("GET", "matches").json["matches"]

    def ask_for_table(self, game="1234", **table):
        return self.call("POST", "matches", {"game": game, "bots": ["greedy"], "key": secrets.token_hex(8), **table})

    def open(self, game="1234", **table):
        answer = self.ask_for_table(game, **table)
        assert answer.status == 200, answer.text
        return self.follow(answer.json["id"], "?hand=0")

    def follow(self, match_id=None, query="", headers=None):
        self.hang_up()
        self.id = match_id or self.id
        address = f"{self.address.replace('http', 'ws')}api/matches/{self.id}/feed{query}"
        self._closing = contextlib.ExitStack()
        opening = connect(
            address, additional_headers={"cookie": self.cookie, **(headers or {})}, proxy=None, max_queue=None
        )
        self.feed = self._closing.enter_context(opening)
        self.state = None
        self.until(lambda state: True)
        return self

    def hang_up(self):
        if self.feed:
            self._closing.close()
        self.feed = None

    def until(self, wanted):
        """Read the feed until its latest state is `wanted`."""
        deadline = time.monotonic() + PATIENCE
        while self.state is None or not wanted(self.state):
            self.heard.append(self.feed.recv(deadline - time.monotonic()))
            if "heartbeat" not in (message := json.loads(self.heard[-1])):
                self.state = message
        return self.state

    def until_asked(self):
        return self.until(lambda state: state.get("prompt") or state.get("outcome") or state.get("trouble"))

    def do(self, command, **fields):
        return self.call("POST", f"matches/{self.id}/commands", {"do": command, **fields})

    def send(self, move):
        return self.do("move", question=self.state["question"], move=move)

    def move(self, move=None, rng=None):
        """Answer the present question, and read on to the state that shows it."""
        question, prompt = self.state["question"], self.state["prompt"]
        answer = self.send(move or any_move(prompt, rng or random.Random(question)))
        assert answer.status == 200, answer.text
        return self.until(lambda state: state["question"] != question or not state["prompt"])

    def play_the_hand(self):
        while not self.until_asked()["outcome"]:
            self.move()
        return self.state


def friends(address, game="1234", people=2, start=True, **table):
    """People in the first seats. The first of them is the host."""
    host = Visitor(address).open(game, friends=True, name="Ana", **table)
    everyone = [host]
    for seat, name in enumerate(["Ben", "Cai", "Dao"][: people - 1], start=1):
        everyone.append(Visitor(address).follow(host.id))
        assert everyone[-1].do("join", seat=seat, name=name).status == 200
    if start:
        assert host.do("start").status == 200
        for person in everyone:
            person.until(lambda state: state["stage"] == "playing")
    return everyone


def next_to_answer(everyone):
    """Read everyone's feed until somebody is asked for a move, and give them. None once the hand is over."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        for person in everyone:
            with contextlib.suppress(TimeoutError):
                while True:
                    person.heard.append(person.feed.recv(0.001))
                    if "heartbeat" not in (message := json.loads(person.heard[-1])):
                        person.state = message
        if len({person.state["question"] for person in everyone}) > 1:
            continue
        if all(person.state["outcome"] for person in everyone):
            return None
        for person in everyone:
            if person.state["prompt"]:
                return person
    raise AssertionError("nobody was asked")


def play_together(everyone):
    while person := next_to_answer(everyone):
        person.move()
