"""How rank 0 tells the other processes what to do, and how they know that it is still there.

Rank 0 alone keeps the budget, so that all take the same updates and stop together. Between updates it may spend any
time on scoring or in a callback. A thread of its own then sends a heartbeat, and the others need never wait for long.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import torch

from baraha_training.parallel.ranks import SECONDS_TO_START, LostRankError, Ranks

# A process that is silent for this long, and for ten times the slowest update, is taken to have hung.
LEAST_PATIENCE = 30.0
_SLOWEST_UPDATES_TO_WAIT = 10
_HEARTBEATS_IN_PATIENCE = 6

Kind = Literal["heartbeat", "start", "update", "finish", "fail"]


class Order(NamedTuple):
    kind: Kind
    content: Any  # Only tensors and plain values, so that a message can never run code.


class Leader:
    """Rank 0's end."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._slowest_update: float | None = None
        self._speaking = threading.Lock()
        self._dismissed = threading.Event()
        self._is_broken = False
        self._heart = threading.Thread(target=self._beat, name="baraha-heartbeat", daemon=True)
        self._heart.start()

    @contextmanager
    def ordering(self, kind: Kind, content: Any = None) -> Iterator[None]:
        """Send an order, and keep the line free for what it asks. If that fails part way, nothing more can be sent."""
        with self._speaking:
            try:
                self._send(kind, content)
                yield
            except BaseException:
                self._is_broken = True
                raise

    def note_update(self, seconds: float) -> None:
        self._slowest_update = max(seconds, self._slowest_update or 0.0)

    def dismiss(self, kind: Kind, content: Any = None) -> None:
        """Stop the heartbeat, and send the last order if the others can still hear it."""
        self._dismissed.set()
        self._heart.join()
        if not self._is_broken:
            self._try_to_send(kind, content)

    def _beat(self) -> None:
        while not self._dismissed.wait(LEAST_PATIENCE / _HEARTBEATS_IN_PATIENCE):
            with self._speaking:
                if self._is_broken or not self._try_to_send("heartbeat", None):
                    return

    def _try_to_send(self, kind: Kind, content: Any) -> bool:
        """A lost process matters only to the next update, which will find the loss by itself."""
        try:
            self._send(kind, content)
        except LostRankError:
            return False
        return True

    def _send(self, kind: Kind, content: Any) -> None:
        patience = SECONDS_TO_START
        if self._slowest_update is not None:
            patience = max(LEAST_PATIENCE, _SLOWEST_UPDATES_TO_WAIT * self._slowest_update)
        message = io.BytesIO()
        torch.save((kind, content, patience), message)
        self._ranks.send(message.getvalue())
        self._ranks.patience = patience


def next_order(ranks: Ranks) -> Order:
    """Wait for rank 0's next order, on any other rank."""
    while True:
        kind, content, ranks.patience = torch.load(io.BytesIO(ranks.receive()), map_location="cpu", weights_only=True)
        if kind != "heartbeat":
            return Order(kind, content)
