"""A bad network between the pages and a test's server. It wraps the server's app, so it serves for any browser."""

import asyncio
import itertools
import json
import re
from collections import defaultdict

FAULTS = ("drop", "late", "twice")


def with_faulty_requests(choose_fault, seconds_late=0.1):
    """A `wrap` for `serving`. `choose_fault(kind, body)` says what befalls each request that a page makes to the API.

    One that is dropped never arrives. One that arrives twice gets no reply, so the page sends it a third time.
    """

    def wrap(app):
        async def wrapped(scope, receive, send):
            is_a_pages = b"user-agent" in dict(scope["headers"])
            if not (scope["type"] == "http" and scope["path"].startswith("/api/") and is_a_pages):
                return await app(scope, receive, send)
            content = await _whole_body(receive)

            async def deliver(reply):
                unread = [{"type": "http.request", "body": content}]

                async def read():
                    return unread.pop() if unread else await receive()

                await app(scope, read, reply)

            path = re.sub(r"matches/[^/]+", "ID", scope["path"].removeprefix("/api/"))
            body = json.loads(content) if path == "ID/commands" else {}
            fault = choose_fault(body.get("do", f"{scope['method']} {path}"), body)
            if fault == "twice":
                await deliver(_lose)
                await deliver(_lose)
            if fault in ("drop", "twice"):  # A reply that is begun and never finished makes the server hang up.
                return await send(
                    {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"9")]}
                )
            await asyncio.sleep(seconds_late if fault == "late" else 0)
            return await deliver(send)

        return wrapped

    return wrap


async def _whole_body(receive):
    content, more = b"", True
    while more:
        message = await receive()
        content, more = content + message.get("body", b""), message.get("more_body")
    return content


async def _lose(message):
    pass


class Unreliable:
    """Each kind of request and of push meets every fault in its first three, and now and then another.

    `seen` has the pairs of a kind and a fault that there have been.
    """

    def __init__(self):
        self.seen = set()
        self._pushes = defaultdict(lambda: _faults(FAULTS, ["", "", "twice", "", "", "", "late"]))
        self._requests = defaultdict(lambda: _faults(["drop", "twice", "late"], ["", "", "twice"]))

    def wrap(self, app):
        return with_faulty_requests(self._fault_of_request)(self._with_faulty_pushes(app))

    def _fault_of_request(self, kind, body):
        fault = next(self._requests[kind])
        self.seen.add((kind, fault))
        return fault

    def _with_faulty_pushes(self, app):
        """A push that is late comes after the next one."""

        async def wrapped(scope, receive, send):
            held = []

            async def unreliably(event):
                if event["type"] != "websocket.send":
                    return await send(event)
                kind = _kind_of(json.loads(event["text"]))
                fault = next(self._pushes[kind, dict(scope["headers"])[b"cookie"]])
                self.seen.add((kind, fault))
                if fault == "late":
                    held.append(event)
                elif fault != "drop":
                    for message in [event] * (2 if fault == "twice" else 1) + held:
                        await send(message)
                    held.clear()
                return None

            is_a_pages = scope["type"] == "websocket" and b"apart" not in scope["query_string"]
            await app(scope, receive, unreliably if is_a_pages else send)

        return wrapped


def _faults(first, afterwards):
    return itertools.chain(first, itertools.cycle(afterwards))


def _kind_of(push):
    if push.get("stage") != "playing":
        return push.get("stage", "gone" if "gone" in push else "heartbeat")
    if push["trouble"]:
        return "trouble"
    if push["outcome"]:
        return "outcome"
    if push["prompt"]:
        return "race" if push["prompt"].get("race") else "prompt"
    return "waiting"
