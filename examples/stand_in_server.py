"""A stand-in for an OpenAI-compatible chat service, on loopback. Like a real one it delays, fails and answers nonsense.

Its reply depends only on the prompt, as a model's does at temperature 0. Its delays and failures fall by the number of
the request, so a request that is sent again usually succeeds.
"""

import json
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

WRAPPINGS = ("[{}]", "<think>Let me count.</think>\n[{}]", "That seems safest.\n\\boxed{{{}}}", "Final answer: {}")
NONSENSE = ("As a language model, I do not gamble.", "I fold", "[all in]", "")


def reply_to(prompt: str) -> str:
    """A random legal move in one of the usual wrappings, or one time in five nonsense."""
    rng = random.Random(prompt)
    if rng.random() < 0.2:
        return rng.choice(NONSENSE)
    return rng.choice(WRAPPINGS).format(rng.choice(re.findall(r"^\[(.*)\]$", prompt, re.MULTILINE)))


class StandIn(ThreadingHTTPServer):
    """Every tenth request fails. From request number `outage_from` on, if that is set, all of them do."""

    request_queue_size = 256  # Many clients connect at once.

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.outage_from: int | None = None
        self.requests = 0
        self._counting = threading.Lock()

    def delay_or_fail(self) -> bool:
        """Count a request and wait a little. Returns whether it is to fail."""
        with self._counting:
            self.requests += 1
            number = self.requests
        time.sleep(random.Random(number).uniform(0, 0.02))
        return number % 10 == 0 or (self.outage_from is not None and number >= self.outage_from)


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.delay_or_fail():
            self._send(503, {"error": {"message": "The service is overloaded"}})
            return
        message = {"role": "assistant", "content": reply_to(request["messages"][-1]["content"])}
        self._send(200, {"model": request["model"], "choices": [{"index": 0, "message": message}]})

    def _send(self, status: int, body: dict[str, Any]) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "10")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Print nothing for each request."""


@contextmanager
def serving() -> Iterator[StandIn]:
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
