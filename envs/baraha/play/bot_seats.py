"""The bots at a table where people play too."""

from collections.abc import Sequence
from typing import NamedTuple

from baraha.bots.bot import Bot
from baraha.bots.seating import CALLER, Seating
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup


class Position(NamedTuple):
    """A hand in play, as a value that another thread can be given."""

    seed: int
    dealer: int | None  # None if the seed decides
    deck: tuple[int, ...] | None  # the same
    moves: tuple[tuple[int, ...], ...]  # for each move so far, the actions of the seats that made it

    def follows(self, earlier: "Position") -> bool:
        """Whether this is the same hand, with no fewer moves made."""
        return self._replace(moves=self.moves[: len(earlier.moves)]) == earlier


class BotSeats:
    """Chooses for the seats that bots hold. `bots[seat]` is None where a person plays.

    The bots follow the hand on a table of their own. So they can think on another thread without touching the real
    one, and can sit down in the middle of a hand.
    """

    def __init__(self, setup: Setup, bots: Sequence[Bot | None]) -> None:
        distinct = list(dict.fromkeys(bot for bot in bots if bot is not None))
        lineup = [CALLER if bot is None else distinct.index(bot) for bot in bots]
        self._hand = Hand(setup)
        self._seating = Seating(self._hand.tables, distinct, lineup)
        self._have_memory = any(bot.has_memory for bot in distinct)
        self._position: Position | None = None
        self._choices: dict[int, int] | None = None  # at that position, once the bots have been asked

    def choose(self, position: Position) -> dict[int, int]:
        """The legal action of each bot that is to move, by seat. Asking again gives the same answer."""
        if self._position is None or not position.follows(self._position):
            self._hand.deal(position.seed, position.deck, position.dealer)
            self._seating.forget(self._hand.tables.rows)
            self._position = position._replace(moves=())
            self._choices = None
        for made in range(len(self._position.moves), len(position.moves)):
            if self._have_memory:
                self._ask()  # A memory is built from every decision of the seat, so none may be skipped.
            self._hand.move(position.moves[made])
            self._position = position._replace(moves=position.moves[: made + 1])
            self._choices = None
        return self._ask()

    def _ask(self) -> dict[int, int]:
        if self._choices is None:
            self._choices = self._seating.choose()
        return self._choices
