"""One table, played a move at a time, with a record of the hand from which its history is told."""

import copy
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from baraha.engine.chance import STRIDE, table_keys
from baraha.engine.checks import seed_or_random
from baraha.engine.game import Event
from baraha.engine.kernels import finish_shuffle, kernels_for, states_of
from baraha.engine.setup import Setup, agent_name
from baraha.engine.table import Table
from baraha.errors import BarahaError, IllegalActionError

_ONLY_ROW = np.zeros(1, np.int64)


class Hand:
    """Deals the same hands as table 0 of a batch with the same seed."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.faces = setup.faces
        self.records = setup.blank_tables(1)
        self.moves: list[tuple[int, ...]] = []  # for each move, the actions of the seats that made it
        self.movers = 0  # the set of seats that must act; empty when the hand is over
        self._kernels = kernels_for(setup.game)
        self._actions = np.zeros(setup.seats_at_once, np.int64)
        self._as_dealt = b""
        self._next_seed: int | None = None  # set in a redealt hand, so that it gives no later deal away

    @classmethod
    def from_record(cls, setup: Setup, record: Table) -> "Hand":
        """A copy of a table as it stands, whose history starts here."""
        hand = cls(setup)
        hand.records[0] = record
        hand._begin()
        return hand

    @property
    def table(self) -> Table:
        """The record itself, with its fields as attributes."""
        return self.records.view(np.recarray)[0]

    @property
    def seats_to_move(self) -> list[int]:
        return [seat for seat in range(self.setup.players) if self.movers >> seat & 1]

    @property
    def offenders(self) -> list[int]:
        forfeited = int(self.records["offenders"][0])
        return [seat for seat in range(self.setup.players) if forfeited >> seat & 1]

    def deal(self, seed: int | None = None, deck: object = None, dealer: object = None) -> None:
        """Deal the next hand, or the first under a new seed."""
        dealers = np.array([self.setup.read_dealer(dealer)])
        stacked, faces = (None, self.setup.faces) if deck is None else self.setup.read_deck(deck)
        seed = self._next_seed if seed is None else seed
        if seed is not None or not self._as_dealt:
            self.records["key"] = table_keys(seed_or_random(seed), _ONLY_ROW)
            self._next_seed = None
        else:
            self.records["key"] += STRIDE
        if stacked is not None:
            self.records["deck"][0, : len(stacked)] = stacked
        self._kernels.deal(self.records, _ONLY_ROW, dealers, stacked is not None)
        self.faces = faces
        self._begin()

    def observe(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """A seat's observation and mask, in fresh arrays."""
        self.require_deal()
        game = self.setup.game
        observation, mask = np.empty(game.observation.size, np.int8), np.empty(game.num_actions, np.int8)
        self._kernels.look(self.records, 0, seat, observation, mask)
        return observation, mask

    def is_legal(self, seat: int, action: int) -> bool:
        return self._kernels.is_legal(self.records, 0, seat, action)

    def illegal_action(self, seat: int, action: int) -> IllegalActionError:
        return self.setup.illegal_action(agent_name(seat), action, *self.observe(seat), self.faces)

    def move(self, actions: Sequence[int]) -> None:
        """Play the actions of the seats to move, in seat order. The caller has checked them with `is_legal`."""
        self._actions[:] = actions
        self.movers = self._kernels.move(self.records, 0, self._actions)
        self.moves.append(tuple(actions))

    def forfeit(self, seats: Iterable[int]) -> None:
        self.records["offenders"] = sum(1 << seat for seat in seats)
        self.records["over"] = True
        self.movers = 0

    def rewards(self) -> list[float]:
        rewards = np.zeros((1, self.setup.players), np.float32)
        self._kernels.pay(self.records, rewards)
        return rewards[0].tolist()

    def state(self) -> np.ndarray:
        self.require_deal()
        return states_of(self.setup.game, self.records)[0]

    def deck(self) -> list[int]:
        """Every card, in the order in which this hand deals and draws them."""
        records = self.rewound().records
        finish_shuffle(records)
        return [self.faces[card] for card in records["deck"][0, : len(self.faces)]]

    def rewound(self) -> "Hand":
        """A copy of this hand as it was dealt."""
        self.require_deal()
        hand = copy.copy(self)
        hand.records = np.frombuffer(bytearray(self._as_dealt), self.setup.game.table)
        hand._actions = self._actions.copy()
        hand._begin()
        return hand

    def replayed(self, deck: Sequence[int], moves: Iterable[Sequence[int]], key: np.uint64) -> "Hand":
        """Another hand from the same dealer and cards, after these legal moves. `key` decides any further chance."""
        hand = Hand(self.setup)
        hand.faces = self.faces
        hand.records["key"] = key
        hand.records["deck"][0, : len(deck)] = np.searchsorted(self.faces, deck)
        self._kernels.deal(hand.records, _ONLY_ROW, self.records["dealer"].astype(np.int64), True)
        hand._begin()
        for actions in moves:
            hand.move(actions)
        return hand

    def redealt(self, seat: int, chance: np.random.Generator) -> "Hand":
        """Another hand that the seat cannot tell from this one."""
        self.require_deal()
        game = self.setup.game
        if game.redeal is None:
            raise BarahaError(f"{game.name} cannot be redealt, because its Game has no `redeal` function")
        hand = game.redeal(self, seat, chance)
        hand._next_seed = int(chance.integers(2**63))
        if self.offenders:
            hand.forfeit(self.offenders)
        return hand

    def events(self) -> Iterator[Event]:
        """All that has happened, private events included."""
        words, replay = self.setup.game.words, self.rewound()
        yield from words.deal_events(replay.table, self.faces)
        for actions in self.moves:
            before = replay.records.copy().view(np.recarray)[0]
            replay.move(actions)
            # The last move is told from the table itself, which may hold what no action says: a measured time.
            after = self.table if len(replay.moves) == len(self.moves) and not self.offenders else replay.table
            yield from words.move_events(before, actions, after, self.faces)
        for seat in self.offenders:
            yield Event("forfeit", seat, f"{agent_name(seat)} forfeits the hand with an illegal action")

    def history(self, seat: int) -> list[Event]:
        return [event for event in self.events() if not event.private or event.seat == seat]

    def text(self) -> str:
        self.require_deal()
        forfeits = [f"{agent_name(seat)} forfeits" for seat in self.offenders]
        return "\n".join([self.setup.game.words.table(self.table, self.faces), *forfeits])

    def _begin(self) -> None:
        waiting = np.zeros(1, np.int64)
        self._kernels.find_movers(self.records, _ONLY_ROW, waiting)
        self.movers = int(waiting[0])
        self.moves = []
        self._as_dealt = self.records.tobytes()

    def require_deal(self) -> None:
        if not self._as_dealt:
            raise BarahaError("no hand has been dealt; call reset() first")
