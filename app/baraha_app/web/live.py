"""The matches being played. There are only so many, and idle ones expire."""

import asyncio
import contextlib
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from fastapi import HTTPException

from baraha.display import note
from baraha.errors import BarahaError
from baraha.play.replay import Replay
from baraha_app.hosts.host import Host, RefusedError, View

MOST_MATCHES = 200
IDLE_SECONDS = 2 * 3600
HANDS_KEPT = 50  # of a match, for review
PATIENCE = 3.0  # seconds that a request waits for a bot


async def aside(work: Callable[[], Any], seconds: float | None = None) -> Any:
    """Do it on a thread that holds up nothing else, not even the exit. After `seconds` this raises `TimeoutError`."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, name="baraha-aside", daemon=True).start()
    return await asyncio.wait_for(asyncio.wrap_future(future), seconds)


@dataclass
class LiveMatch:
    """A host that takes one request at a time, and each move once. Its state can be read even while a bot hangs."""

    host: Host
    used: float
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    turn: int = 0  # changes with every move, so that a repeated or stale one can be told
    finished: dict[int, Replay] = field(default_factory=dict)  # by the hand's number
    reviews: dict[int, View] = field(default_factory=dict)
    _state: View = field(default_factory=dict)
    _busy: threading.Lock = field(default_factory=threading.Lock)

    def view(self) -> View:
        thinking = {"thinking": True} if self._busy.locked() else {}
        return {"id": self.id, "turn": self.turn, "steps": [], **(self._state or self.host.view()), **thinking}

    async def change(self, turn: int, make: Callable[[Host], list[View]]) -> View:
        if turn != self.turn or not self._busy.acquire(blocking=False):
            raise HTTPException(409, "that move was meant for an earlier turn")
        if not self.host.may_be_slow:  # Handing quick work to a thread would cost more than the work.
            return self._change(make)
        with contextlib.suppress(TimeoutError):
            return await aside(lambda: self._change(make), PATIENCE)
        return self.view()

    async def hint(self) -> View:
        if self._busy.locked():
            raise RefusedError("There is nothing to choose now.")
        return {"hints": await aside(self.host.hinter())}

    def _change(self, make: Callable[[Host], list[View]]) -> View:
        host, fault = self.host, None
        try:
            try:
                steps = make(host)
            except RefusedError as refusal:  # Part of playing, and no fault of the request.
                return {"refused": str(refusal)}
            except BarahaError as error:  # It may name a path, so only the server's own terminal gets it.
                note(f"In a match of {host.game.name}: {error}")
                steps, fault = [], "A bot failed to move. The server's terminal says why."
            if host.match.over and not fault:
                self.finished[host.match.hands_dealt] = host.replay()
                for kept in (self.finished, self.reviews):
                    kept.pop(host.match.hands_dealt - HANDS_KEPT, None)
            self._state = host.view() | {"fault": fault, "finished": list(self.finished)}
            self.turn += 1
            return {"id": self.id, "turn": self.turn, "steps": steps, **self._state}
        finally:
            self._busy.release()


class LiveMatches:
    def __init__(
        self, most: int = MOST_MATCHES, idle_seconds: float = IDLE_SECONDS, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._most, self._idle_seconds, self._clock = most, idle_seconds, clock
        self._matches: dict[str, LiveMatch] = {}
        self._lock = threading.Lock()

    def open(self, make_host: Callable[[], Host]) -> LiveMatch:
        with self._lock:
            self._require_room()
        match = LiveMatch(make_host(), self._clock())  # Loading bots takes a while, so others may go first.
        with self._lock:
            self._require_room()
            self._matches[match.id] = match
        return match

    def find(self, match_id: str) -> LiveMatch:
        match = self._matches.get(match_id)
        if match is None or self._has_expired(match):
            raise HTTPException(404, "this match has ended or expired")
        match.used = self._clock()
        return match

    def close(self, match_id: str) -> None:
        with self._lock:
            self._matches.pop(match_id, None)

    def _has_expired(self, match: LiveMatch) -> bool:
        return self._clock() - match.used > self._idle_seconds

    def _require_room(self) -> None:
        self._matches = {key: match for key, match in self._matches.items() if not self._has_expired(match)}
        if len(self._matches) >= self._most:
            raise HTTPException(503, f"all {self._most} tables are taken; try again later")
