"""A hand's events, told from its deal and its moves."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from baraha.engine.game import Event
from baraha.engine.kernels import TURN_COLUMNS
from baraha.engine.setup import Setup
from baraha.engine.table import Table


def as_table(records: np.ndarray, row: int = 0) -> Table:
    """A record with its fields as attributes, as a game's functions take it."""
    return records.view(np.recarray)[row]


class History:
    """Follows a hand on a table of its own, so that each move is put into words once, and only if it is asked for."""

    def __init__(self, setup: Setup, dealt: np.ndarray, faces: Sequence[int]) -> None:
        self._setup = setup
        self._faces = faces
        self._records = dealt.copy()
        self.moves_told = 0
        self.events: list[Event] = []
        self.known_to: list[list[Event]] = [[] for _ in range(setup.players)]
        self._add(list(setup.game.words.deal_events(as_table(self._records), faces)))

    def tell(self, actions: Sequence[int], times: Mapping[int, float] | None = None) -> None:
        """Add the events of the next move. `times` are people's measured seconds by seat, if it runs a race."""
        game = self._setup.game
        before = as_table(self._records.copy())
        if times and game.race:
            for seat, seconds in times.items():
                game.race.set_time(as_table(self._records), seat, seconds)
        turns = np.zeros((1, len(TURN_COLUMNS)), np.int64)
        moves = np.zeros((1, 1, len(actions)), np.int64)
        first_seat = 0 if game.simultaneous else int(before.turn)
        for seat, action in enumerate(actions, first_seat):
            self._setup.kernels.answer_once(self._records, turns, moves, seat, action)
        self._add(list(game.words.move_events(before, actions, as_table(self._records), self._faces)))
        self.moves_told += 1

    def _add(self, events: list[Event]) -> None:
        self.events += events
        for event in events:
            for seat, known in enumerate(self.known_to):
                if not event.private or event.seat == seat:
                    known.append(event)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = copy.copy(self)  # Events never change, so they are shared.
        twin._records = self._records.copy()
        twin.events = list(self.events)
        twin.known_to = [list(known) for known in self.known_to]
        return twin
