"""Who sits where, and the bots' turns, states and forfeits: for the arena, training, Gymnasium, matches and search."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from baraha.bots.bot import Bot, Choice, State
from baraha.bots.context import BotFaultError, Context, GaveUpError, History, NoActionError, Stopped, Transcript
from baraha.engine.kernels import ASK_ALWAYS, ASK_IF_FREE
from baraha.engine.tables import Decisions, Tables

CALLER = -1  # in a line-up: a seat for which the caller answers


class Player(ABC):
    """Whatever makes the decisions of some seats in one `Seating`.

    A bot is seated through a `BotPlayer`. Subclass this to see the decisions yourself, as training's recorder does.
    Unless it `sees_forced_moves`, a player is asked only where it has more than one legal action.
    """

    name = "player"
    sees_forced_moves = False

    @abstractmethod
    def decide(self, decisions: Decisions) -> np.ndarray:
        """An action for each decision, as int64 [B]."""

    def forget(self, rows: np.ndarray) -> None:  # noqa: B027 (a player need not remember anything)
        """The hands at these tables are over."""

    def max_states(self) -> int | None:
        """If what it keeps for a seat is large, about how many seats it should play at once."""
        return None


class BotPlayer(Player):
    """A bot at some tables, with its state for each seat. A seat's state is made at its first decision of a hand."""

    def __init__(self, bot: Bot, tables: Tables, context: Context | None = None) -> None:
        self.bot = bot
        self.name = bot.name
        self.sees_forced_moves = bot.sees_forced_moves
        self._context = TableContext(tables) if context is None else context
        shape = (len(tables) if bot.has_memory else 0, tables.max_players)
        self._states = np.zeros(shape, bot.state_dtype)
        self._begun = np.zeros(shape, np.bool_)

    def decide(self, decisions: Decisions) -> np.ndarray:
        return self.step(decisions).actions

    def step(self, decisions: Decisions) -> Choice:
        """The bot's `step` from these seats' states, which move on."""
        try:
            choice = self.bot.step(decisions, self.states_for(decisions), self._context)
        except BotFaultError as fault:
            fault.rows = fault.rows or decisions.row.tolist()
            raise
        if self.bot.has_memory:
            self._states[decisions.row, decisions.seat] = choice.state
        return choice

    def states_for(self, decisions: Decisions) -> State:
        """The states of the seats that face these decisions."""
        if not self.bot.has_memory:
            return self.bot.initial_state(decisions.noise)
        new = ~self._begun[decisions.row, decisions.seat]
        if new.any():
            seats = decisions.row[new], decisions.seat[new]
            self._states[seats] = self.bot.initial_state(decisions.noise[new])
            self._begun[seats] = True
        return self._states[decisions.row, decisions.seat]

    def forget(self, rows: np.ndarray) -> None:
        if self.bot.has_memory:
            self.bot.release_state(self._states[rows][self._begun[rows]])
            self._begun[rows] = False

    def max_states(self) -> int | None:
        return self.bot.max_states()

    def take_states(self, source: "BotPlayer", rows: np.ndarray) -> None:
        """Give table i a fork of the states that the same bot has at the table `rows[i]` of `source`."""
        if self.bot.has_memory:
            self._begun = source._begun[rows]
            self._states[self._begun] = self.bot.fork_state(source._states[rows][self._begun])


class Said(NamedTuple):
    """The transcript of the decision that `seat` made for the hand's move number `move`, counted from 0."""

    seat: int
    move: int
    transcript: Transcript


class TableContext(Context):
    """The context of bots at real tables.

    Args:
        forfeit: An answer that is not an action forfeits the hand, and `forfeits[row, seat]` says why.
        stop: Once this is set, the bots make no further call to a user's code.
        keep_transcripts: Keep the bots' transcripts, as `transcripts[row]`.
        may_give_up: A bot that raises `GaveUpError` forfeits the hand even without `forfeit`.
    """

    def __init__(
        self,
        tables: Tables,
        forfeit: bool = False,
        stop: threading.Event | None = None,
        keep_transcripts: bool = False,
        may_give_up: bool = False,
    ) -> None:
        super().__init__()
        self.forfeit = forfeit
        self.forfeits: dict[tuple[int, int], str] = {}
        self.transcripts: dict[int, list[Said]] = {}
        self._tables = tables
        self._stop = stop
        self._keep_transcripts = keep_transcripts
        self._may_give_up = may_give_up

    def history(self, row: int, seat: int) -> History:
        return self._tables.events(row, seat)

    def transcript(self, row: int, seat: int) -> Transcript:
        transcript = Transcript(self.check_running, seat)
        if self._keep_transcripts:
            self.transcripts.setdefault(row, []).append(Said(seat, int(self._tables.moves_made[row]), transcript))
        return transcript

    def report_no_action(self, row: int, seat: int, error: NoActionError) -> None:
        if (row, seat) in self.forfeits:
            return
        if not (self.forfeit or (self._may_give_up and isinstance(error, GaveUpError))):
            raise error
        self.forfeits[row, seat] = str(error)

    def check_running(self) -> None:
        if self._stop is not None and self._stop.is_set():
            raise Stopped


class Seating:
    """Players at tables.

    Args:
        players: Bots, or `Player`s of the caller's own.
        lineup: For each place, the index of its player or CALLER: one index for all, [place] or [row, place].
            Place 0 is seat 0 until `turn` says otherwise.
        context: Says what becomes of an answer that is no legal action. By default it raises `BotFaultError`.

    Attributes:
        holders: int8 [row, seat], the index of the player in each seat.
    """

    def __init__(
        self, tables: Tables, players: Sequence[Bot | Player], lineup: Any, context: TableContext | None = None
    ) -> None:
        self.tables = tables
        self.context = TableContext(tables) if context is None else context
        self.players = [
            BotPlayer(player, tables, self.context) if isinstance(player, Bot) else player for player in players
        ]
        self.bots = [player for player in players if isinstance(player, Bot)]
        self._lineup = np.broadcast_to(np.asarray(lineup, np.int8), (len(tables), tables.max_players))
        self.holders = self._lineup.copy()
        self._sizes = tables.sizes
        # The last row is the caller's, since CALLER is -1.
        self._methods = np.array([*map(_compiled_method, players), (ASK_ALWAYS, False)], np.int64)
        self._asked = [index for index in range(len(players)) if self._methods[index, 0] in (ASK_ALWAYS, ASK_IF_FREE)]

    def turn(self, rows: np.ndarray, first_seats: Any) -> None:
        """These tables have been dealt: put place 0 in the given seats, and begin the players' memories afresh."""
        seats = np.arange(self.tables.max_players)
        places = (seats - np.reshape(first_seats, (-1, 1))) % self._sizes[rows, None]
        self.holders[rows] = self._lineup[rows[:, None], places]
        self.forget(rows)

    def forget(self, rows: np.ndarray) -> None:
        """The hands at these tables are over."""
        for player in self.players:
            player.forget(rows)

    def play(self, rows: range | None = None) -> None:
        """Let the players move until every table is over or waits for the caller."""
        rows = range(len(self.tables)) if rows is None else rows
        moved = True
        while moved:
            self.context.check_running()
            self.tables.play_compiled(self.holders, self._methods, rows)
            moved = False
            for index in self._asked:
                decisions = self.tables.ask(self.holders, index, rows)
                if len(decisions.row):
                    player = self.players[index]
                    self._answer(player, decisions, player.decide(decisions))
                    moved = True

    def play_whole_hands(self) -> None:
        """`play` with no caller. A bot whose states are large plays a few tables at a time, to bound its memory."""
        count = len(self.tables)
        limits = [
            limit // self.tables.max_players for player in self.players if (limit := player.max_states()) is not None
        ]
        at_a_time = max(1, min([count, *limits]))
        for first in range(0, count, at_a_time):
            rows = range(first, min(first + at_a_time, count))
            self.play(rows)
            self.forget(self.tables.rows[rows.start : rows.stop])

    def choose(self) -> dict[int, int]:
        """At a single table, the legal action of each waiting seat that a player holds. Nothing is played."""
        chosen: dict[int, int] = {}
        for index, player in enumerate(self.players):
            decisions = self.tables.ask(self.holders, index)
            if not len(decisions.row):
                continue
            actions = player.decide(decisions)
            for decision in np.flatnonzero(~is_legal(actions, decisions.mask)).tolist():
                raise self._illegal(player, decisions, actions, decision)
            chosen.update(zip(decisions.seat.tolist(), actions.tolist(), strict=True))
        return chosen

    def _answer(self, player: Player, decisions: Decisions, actions: np.ndarray) -> None:
        forfeiting = self.context.forfeit or bool(self.context.forfeits)
        if forfeiting:
            for decision in np.flatnonzero(~is_legal(actions, decisions.mask)).tolist():
                row, seat = int(decisions.row[decision]), int(decisions.seat[decision])
                self.context.report_no_action(row, seat, self._illegal(player, decisions, actions, decision))
        fault = self.tables.answer(decisions.row, decisions.seat, actions, forfeiting)
        if fault is not None:
            raise self._illegal(player, decisions, actions, fault)

    def _illegal(self, player: Player, decisions: Decisions, actions: np.ndarray, decision: int) -> NoActionError:
        row, seat = int(decisions.row[decision]), int(decisions.seat[decision])
        cause = self.tables.illegal_action(row, seat, int(actions[decision]))
        return NoActionError(f"bot {player.name!r} played illegally: {cause}", [row])


def is_legal(actions: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Which of the `actions` [B], which may be any integers, their `masks` [B, A] allow."""
    in_range = (actions >= 0) & (actions < masks.shape[1])
    return in_range & (masks[np.arange(len(actions)), actions * in_range] != 0)


def _compiled_method(player: Bot | Player) -> tuple[int, bool]:
    """Which of a player's decisions `Tables.play_compiled` makes itself, and whether deterministically."""
    if isinstance(player, Bot) and player.baseline_number is not None:
        return player.baseline_number, player.deterministic
    return (ASK_ALWAYS if player.sees_forced_moves else ASK_IF_FREE), False
