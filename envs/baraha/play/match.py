"""A match: one person and some bots play hand after hand, and a score is kept."""

from collections.abc import Sequence

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.seating import CALLER, Seating
from baraha.engine.chance import derive_seed
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.engine.history import Timing
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.play.replay import Replay, record

_JSON_SAFE = 2**53  # Larger integers do not survive every JSON reader.


class Match:
    """`bots[seat]` is None for the person's seat. Only events that the person knows of come out."""

    def __init__(self, setup: Setup, bots: Sequence[Bot | None], seed: int) -> None:
        self.setup = setup
        self.person = bots.index(None)
        self.hand = Hand(setup)
        self.hands_dealt = 0
        self.scores = [0.0] * setup.players  # each seat's wins or losses, as the game's `share` counts them
        distinct = list(dict.fromkeys(filter(None, bots)))
        self._seating = Seating(
            self.hand.tables, distinct, [CALLER if bot is None else distinct.index(bot) for bot in bots]
        )
        self._seed = seed
        self._events_told = 0

    @property
    def over(self) -> bool:
        """Whether the hand has ended."""
        return not self.hand.waiting

    @property
    def persons_turn(self) -> bool:
        return bool(self.hand.waiting >> self.person & 1)

    def deal(self, dealer: int | None = None, deck: Sequence[int] | None = None) -> list[Event]:
        self.hands_dealt += 1
        self.hand.deal(self._hand_seed(), deck, dealer)
        self._seating.forget(self.hand.tables.rows)
        self._events_told = 0
        return self._new_events()

    def choose(self, persons_action: int | None = None) -> list[int]:
        """The actions of the seats to move. Nothing is played yet."""
        chosen = self._seating.choose() | ({} if persons_action is None else {self.person: persons_action})
        return [chosen[seat] for seat in self.hand.seats_to_move]

    def move(self, actions: Sequence[int], seconds: float | None = None) -> list[Event]:
        """Play what `choose` gave. In a race, `seconds` is the person's measured time."""
        self.hand.move(actions, None if seconds is None else Timing(self.person, seconds))
        if self.over:
            shares = self.setup.game.share.of(np.array([self.hand.rewards()]))[0]
            self.scores = [score + float(share) for score, share in zip(self.scores, shares, strict=True)]
        return self._new_events()

    def replay(self, names: Sequence[str]) -> Replay:
        """The finished hand. It holds every card, so an unfinished one is refused."""
        if not self.over:
            raise BarahaError("a hand can be saved once it is over")
        return record(self.hand.tables, 0, names, self._hand_seed())

    def _hand_seed(self) -> int:
        # Derived one way, so that a saved hand tells nothing of the next.
        return derive_seed(self._seed, "match", self.hands_dealt) % _JSON_SAFE

    def _new_events(self) -> list[Event]:
        events = self.hand.history(self.person)[self._events_told :]
        self._events_told += len(events)
        return events
