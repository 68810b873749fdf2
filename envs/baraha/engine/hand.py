"""One recorded table, played a seat at a time."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from baraha.arguments import seed_or_random
from baraha.engine.chance import table_keys
from baraha.engine.game import Event
from baraha.engine.history import as_table
from baraha.engine.kernels import ILLEGAL, NO_ROOM
from baraha.engine.setup import Setup
from baraha.engine.table import Table
from baraha.engine.tables import PLAYED, Tables
from baraha.errors import BarahaError

_INT8 = np.dtype(np.int8)  # NumPy would look this up for each array.


class Hand:
    """A view of `Tables` for one table. It deals the same hands as table 0 of a batch with the same seed."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.tables = Tables([setup], [1], recorded=True)
        self.waiting = 0  # the set of seats that have yet to choose; empty when the hand is over
        self._sizes = (setup.game.observation.size, setup.game.num_actions)
        self._dealt = False
        self._next_seed: int | None = None  # set in a redealt hand, so that it gives no later deal away

    @property
    def table(self) -> Table:
        """The record itself, for the game's own functions."""
        return as_table(self.tables.records)

    @property
    def faces(self) -> Sequence[int]:
        return self.tables.faces_at(0)

    @property
    def dealer(self) -> int:
        return self.tables.dealer_at(0)

    @property
    def moves(self) -> list[tuple[int, ...]]:
        return self.tables.moves_at(0)

    @property
    def seats_to_move(self) -> list[int]:
        return [seat for seat in range(self.setup.players) if self.waiting >> seat & 1]

    @property
    def is_unplayed(self) -> bool:
        """Whether the hand has been dealt, and no move has yet been made in it."""
        return bool(self.waiting) and not self.tables.moves_made[0]

    @property
    def offenders(self) -> list[int]:
        return self.tables.offenders_at(0)

    def deal(self, seed: int | None = None, deck: object = None, dealer: object = None) -> None:
        """Deal the next hand, or the first under a new seed."""
        dealer_seat = self.setup.read_dealer(dealer)
        cards = None if deck is None else self.setup.read_deck(deck)
        self.deal_key(self.next_key(seed), dealer_seat, cards)

    def next_key(self, seed: int | None = None) -> np.ndarray:
        """The key of the next hand in this table's series, or of the first under a new seed."""
        if seed is None:
            seed = self._next_seed
        if seed is None and self._dealt:
            return self.tables.next_keys
        return table_keys(seed_or_random(seed), self.tables.rows)

    def deal_key(self, key: object, dealer: int, deck: Sequence[int] | None) -> None:
        """Deal the hand that a key names. The dealer and the deck are as `Setup` reads them."""
        self.tables.deal(key, None, dealer, deck)
        self._dealt = True
        self._next_seed = None
        self.refresh()

    def refresh(self) -> None:
        """Follow moves that were made through `tables`."""
        self.waiting = self.tables.waiting_at(0)

    def observe(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """A seat's observation and mask, in fresh arrays."""
        if not self._dealt:
            self.require_deal()
        observation, mask = np.empty(self._sizes[0], _INT8), np.empty(self._sizes[1], _INT8)
        self.setup.kernels.look_once(self.tables.records, seat, observation, mask)
        return observation, mask

    def is_legal(self, seat: int, action: int) -> bool:
        return 0 <= action < self._sizes[1] and bool(self.observe(seat)[1][action])

    def answer(self, seat: int, action: int) -> bool:
        """Give a waiting seat's action. An illegal one changes nothing and gives False."""
        tables = self.tables
        waiting = self.setup.kernels.answer_once(tables.records, tables.turns, tables.moves, seat, action)
        if waiting == NO_ROOM:
            tables.make_room()
            return self.answer(seat, action)
        if waiting != ILLEGAL:
            self.waiting = waiting
            PLAYED.decisions += 1
        return waiting != ILLEGAL

    def move(self, actions: Sequence[int], times: Mapping[int, float] | None = None) -> None:
        """Play the legal actions of the seats to move, in seat order. `times` are measured seconds by seat."""
        for seat, seconds in (times or {}).items():
            self.tables.set_time(0, seat, seconds)
        for seat, action in zip(self.seats_to_move, actions, strict=True):
            if not self.answer(seat, action):
                raise self.tables.illegal_action(0, seat, action)

    def forfeit(self, seats: Iterable[int]) -> None:
        self.tables.forfeit(0, sum(1 << seat for seat in seats))
        self.waiting = 0

    def rewind(self) -> None:
        """Go back to the deal."""
        self.tables.rewind(0)
        self.refresh()

    def rewards(self) -> list[float]:
        return self.tables.rewards()[0].tolist()

    def deck(self) -> list[int]:
        return self.tables.deck_at(0)

    def history(self, seat: int | None = None) -> list[Event]:
        """What the seat knows to have happened, or with no seat all that has."""
        self.require_deal()
        return self.tables.events(0, seat)

    def replayed(self, deck: Sequence[int], moves: Iterable[Sequence[int]], key: np.uint64) -> "Hand":
        """Another hand from the same dealer, after these legal moves. `key` decides any further chance."""
        hand = Hand(self.setup)
        hand.deal_key(key, self.dealer, deck)
        for actions in moves:
            hand.move(actions)
        return hand

    def redealt(self, seat: int, rng: np.random.Generator) -> "Hand":
        """Another hand that the seat cannot tell from this one. No seat has yet chosen in its next move."""
        self.require_deal()
        game = self.setup.game
        if game.search is None or game.search.redeal_hand is None:
            advice = "use `redealt` of a batch" if game.search else "a batch can be, if its Game has `search`"
            raise BarahaError(f"one table of {game.name} cannot be redealt to fit a whole history; {advice}")
        hand = game.search.redeal_hand(self, seat, rng)
        hand._next_seed = int(rng.integers(2**63))
        if self.offenders:
            hand.forfeit(self.offenders)
        return hand

    def require_deal(self) -> None:
        if not self._dealt:
            raise BarahaError("no hand has been dealt; call reset() first")
