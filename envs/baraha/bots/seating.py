"""Who sits where, and the bots' turns, memory and forfeits: for the arena, training, Gymnasium, matches and search."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baraha.bots.bot import Bot, BotFaultError, Player
from baraha.engine.kernels import ASK_ALWAYS, RANDOM
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError

CALLER = -1  # in a line-up: a seat for which the caller answers


class Seating:
    """Bots at tables. `lineup[place]`, or `lineup[row, place]`, is the index of the bot in each place.

    Place 0 is seat 0 until `turn` says otherwise. If `forfeit`, a bot that gives no legal action loses the hand, and
    `forfeits[row, seat]` says why; otherwise it raises `BotFaultError`.
    """

    def __init__(self, tables: Tables, bots: Sequence[Bot], lineup: Any, forfeit: bool = False) -> None:
        self.tables = tables
        self.players = [bot._player(tables, self._refuse) for bot in bots]
        self.forfeits: dict[tuple[int, int], str] = {}
        self._forfeit = forfeit
        self._lineup = np.broadcast_to(np.asarray(lineup, np.int8), (len(tables), tables.max_players))
        self.holders = self._lineup.copy()  # by seat
        self._sizes = tables.sizes
        # The last row is the caller's, as CALLER indexes it.
        self._ways = np.array([*(player.way for player in self.players), (ASK_ALWAYS, False)], np.int64)
        self._asked = [(index, player) for index, player in enumerate(self.players) if player.way[0] < RANDOM]

    def turn(self, rows: np.ndarray, first_seats: Any) -> None:
        """These tables have been dealt: put place 0 in the given seats, and begin the bots' memories afresh."""
        places = (np.arange(self.tables.max_players) - np.reshape(first_seats, (-1, 1))) % self._sizes[rows, None]
        self.holders[rows] = self._lineup[rows[:, None], places]
        self.forget(rows)

    def forget(self, rows: np.ndarray) -> None:
        for player in self.players:
            player.forget(rows)

    def play(self, rows: range | None = None) -> None:
        """Let the bots move until every table is over or waits for the caller."""
        rows = range(len(self.tables)) if rows is None else rows
        moved = True
        while moved:
            self.tables.play_compiled(self.holders, self._ways, rows)
            moved = False
            for index, player in self._asked:
                decisions = self.tables.ask(self.holders, index, rows)
                if len(decisions.row):
                    self._answer(player, decisions, player.decide(decisions))
                    moved = True

    def play_whole_hands(self) -> None:
        """`play` with no caller. A bot that is copied for each seat plays few tables at a time, to bound its copies."""
        at_a_time = min([len(self.tables), *filter(None, (player.most_tables for player in self.players))])
        for first in range(0, len(self.tables), at_a_time):
            rows = range(first, min(first + at_a_time, len(self.tables)))
            self.play(rows)
            self.forget(self.tables.rows[first : rows.stop])

    def choose(self) -> dict[int, int]:
        """At a single table, the legal action of each waiting seat that a bot holds. Nothing is played."""
        chosen: dict[int, int] = {}
        for index, player in enumerate(self.players):
            decisions = self.tables.ask(self.holders, index)
            actions = player.decide(decisions).tolist() if len(decisions.row) else []
            for seat, action, mask in zip(decisions.seat.tolist(), actions, decisions.mask, strict=True):
                if not (0 <= action < len(mask) and mask[action]):
                    raise self._illegal(player, 0, seat, action)
                chosen[seat] = action
        return chosen

    def _answer(self, player: Player, decisions: Decisions, actions: np.ndarray) -> None:
        rows, seats = decisions.row, decisions.seat
        if self._forfeit:
            in_range = (actions >= 0) & (actions < decisions.mask.shape[1])
            for index in np.flatnonzero(~in_range | (decisions.mask[np.arange(len(rows)), actions * in_range] == 0)):
                row, seat = int(rows[index]), int(seats[index])
                self.forfeits.setdefault((row, seat), str(self._illegal(player, row, seat, int(actions[index]))))
        if (fault := self.tables.answer(rows, seats, actions, self._forfeit)) is not None:
            raise self._illegal(player, int(rows[fault]), int(seats[fault]), int(actions[fault]))

    def _illegal(self, player: Player, row: int, seat: int, action: int) -> BarahaError:
        cause = self.tables.illegal_action(row, seat, action)
        return BotFaultError(f"bot {player.bot.name!r} played illegally: {cause}", [row])

    def _refuse(self, row: int, seat: int, fault: BotFaultError) -> None:
        if not self._forfeit:
            raise fault
        self.forfeits[row, seat] = str(fault)
