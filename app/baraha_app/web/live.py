"""The matches being played. There are only so many, and idle ones expire."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from fastapi import HTTPException

from baraha_app.hosts.host import Host, RefusedError, View

MOST_MATCHES = 200
IDLE_SECONDS = 2 * 3600


@dataclass
class LiveMatch:
    """A host that takes one request at a time, and each move once."""

    host: Host
    used: float
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    turn: int = 0  # changes with every move, so that a repeated or stale one can be told
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def view(self) -> View:
        with self._lock:
            return self._view([])

    def read(self, look: Callable[[Host], View]) -> View:
        with self._lock:
            return look(self.host)

    def change(self, turn: int, make: Callable[[Host], list[View]]) -> View:
        with self._lock:
            if turn != self.turn:
                raise HTTPException(409, "that move was meant for an earlier turn")
            try:
                steps = make(self.host)
            except RefusedError as refusal:  # Part of playing, and no fault of the request.
                return {"refused": str(refusal)}
            self.turn += 1
            return self._view(steps)

    def _view(self, steps: list[View]) -> View:
        return {"id": self.id, "turn": self.turn, "steps": steps, **self.host.view()}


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
