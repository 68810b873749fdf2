"""A bot seated at many tables."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.user_bot import BotFaultError
from baraha.bots.yardstick import YardstickBot
from baraha.engine.chance import derive_seed
from baraha.engine.tables import Decisions, RefusedActionError, Tables
from baraha.errors import BarahaError


class PlayerFaultError(BarahaError):
    """A bot raised or played illegally at one of the tables `rows`."""

    def __init__(self, message: str, rows: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.rows = rows


class Mover(Protocol):
    def move(self, tables: Tables) -> int:
        """Make the decisions that wait on this mover, and return how many there were."""


class Player:
    """Holds the set of seats `held[t]` at table t. A bot with memory gets one copy for each seat and table."""

    def __init__(self, bot: Bot, held: np.ndarray) -> None:
        self.bot = bot
        self.held = held
        self._has_memory = hasattr(bot, "reset")
        self._seed: int | None = None
        self._copies: dict[tuple[int, int], Any] = {}
        self._in_hand: dict[int, set[int]] = {}  # for each table, the seats whose copy has been reset for this hand

    def seed(self, seed: int) -> None:
        """Start the bot's random choices afresh, and those of each copy."""
        self.bot.seed(seed)
        for place, bot in self._copies.items():
            bot.seed(derive_seed(seed, *place))
        self._seed = seed

    def forget(self, rows: np.ndarray) -> None:
        """These tables have been dealt again."""
        if self._has_memory:
            for row in rows.tolist():
                self._in_hand.pop(row, None)

    def move(self, tables: Tables) -> int:
        """Make every decision that waits on this player, and return how many there were."""
        if type(self.bot) is YardstickBot:  # It also makes the decisions that these lead to.
            return self.bot._play_at(tables, self.held)
        decisions = tables.ask(self.held)
        if len(decisions.row):
            try:
                tables.answer(decisions, self._choose(decisions))
            except RefusedActionError as error:
                raise PlayerFaultError(f"bot {self.bot.name!r} played illegally: {error}", (error.row,)) from None
            except BotFaultError as error:
                rows = decisions.row if error.index is None else decisions.row[error.index : error.index + 1]
                raise PlayerFaultError(str(error), tuple(rows.tolist())) from error.__cause__
        return len(decisions.row)

    def _choose(self, decisions: Decisions) -> np.ndarray:
        if not self._has_memory:
            return self.bot.act_batch(decisions.observation, decisions.mask)
        actions = np.empty(len(decisions.row), np.int64)
        for index, (row, seat, observation, mask) in enumerate(zip(*decisions, strict=True)):
            try:
                actions[index] = self._copy_at(int(row), int(seat)).act(
                    {"observation": observation, "action_mask": mask}
                )
            except BotFaultError as error:
                error.index = index
                raise
        return actions

    def _copy_at(self, row: int, seat: int) -> Any:
        if (row, seat) not in self._copies:
            self._copies[row, seat] = copy.deepcopy(self.bot)
            if self._seed is not None:
                self._copies[row, seat].seed(derive_seed(self._seed, row, seat))
        if seat not in self._in_hand.setdefault(row, set()):
            self._in_hand[row].add(seat)
            self._copies[row, seat].reset()
        return self._copies[row, seat]


def play_out(tables: Tables, players: Sequence[Mover]) -> int:
    """Let the players move until no table waits on any of them, and return the number of decisions."""
    if len(players) == 1 and isinstance(players[0], Player) and type(players[0].bot) is YardstickBot:
        return players[0].move(tables)
    total = 0
    while made := sum(player.move(tables) for player in players):
        total += made
    return total
